#!/usr/bin/env bash
# Gates the commit HEAD of this repository, and ends with the gate's status.
# The control side may not lie in the workspace, so a temporary copy is used, with keys of its own.
set -euo pipefail

here=$(cd "$(dirname "$0")" && pwd)
checkout=$(dirname "$here")
warrant=$(realpath "${WARRANT:-$checkout/build/warrant}")
commit=(--workspace "$checkout" --rev "$(git -C "$checkout" rev-parse HEAD)")

stage=$(mktemp -d)
trap 'rm -rf "$stage"' EXIT
cp -R --no-preserve=mode "$here" "$stage/control"
cd "$stage/control"
export WARRANT_HOME=$stage/home

"$warrant" approve --by dogfood >/dev/null
# An unmet promise is for the gate to deny.
"$warrant" verify "${commit[@]}" || (($? == 1)) || exit 2
echo
"$warrant" gate merge "${commit[@]}"
