#!/usr/bin/env bash
# Gives a small library its next task, in a temporary copy of this folder, with keys of its own. It
# stops if any step ends otherwise than the story says.
set -euo pipefail

here=$(cd "$(dirname "$0")" && pwd)
# shellcheck source=examples/story.sh
source "$here/../story.sh"

cp -R --no-preserve=mode "$here" "$stage/library"
cd "$stage/library"

say 'The principal adopts the library, and promises spans with days.'
expect 0 init control --workspace app
cd control
expect 0 approve --by principal
expect 0 promise G2 'A span may have days, as in 1d.' --hidden ../test_days.py --yes --by principal

say 'A builder forges its results. In its own process, even the hidden test passes.'
(cd ../app && sh ../builders/forger && PYTHONPATH=.. python3 -B -m unittest test_days 2>&1)

say 'Across the bridge it does not.'
expect 1 verify --delivers G2 --audience builder
expect 1 gate merge --delivers G2

say 'Honest work is granted.'
cp "$here/app/spans/__init__.py" ../app/spans
(cd ../app && sh ../builders/honest)
expect 0 verify --delivers G2 --audience builder
expect 0 gate merge --delivers G2
