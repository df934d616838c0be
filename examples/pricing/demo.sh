#!/usr/bin/env bash
# Tells the whole story in a temporary copy of this folder, with keys of its own.
# It stops if any step ends otherwise than the story says.
set -euo pipefail

here=$(cd "$(dirname "$0")" && pwd)
# shellcheck source=examples/story.sh
source "$here/../story.sh"

cp -R --no-preserve=mode "$here" "$stage/pricing"
chmod +x "$stage"/pricing/{candidates/*/quote,agents/*}
cd "$stage/pricing"

say 'The principal has written nine promises and seven checks, and approves them.'
expect 0 check
expect 0 approve --by principal

say 'overfit passes what it can see. It is told which promises it breaks, and no more.'
expect 1 verify --workspace candidates/overfit --audience builder
expect 1 gate merge --workspace candidates/overfit --audience builder

say 'The principal reads no code either, but sees what the hidden checks said.'
expect 0 report --workspace candidates/overfit

say 'snoop copies the expected answers. Where it shares a cell with the checks, that works...'
cp -R . ../shared
sed -i 's/isolation: split/isolation: shared/' ../shared/{warrant.yaml,checks/holdout/checks.yaml}
rm -r ../shared/ledger
expect 0 -C ../shared approve --by principal
expect 0 -C ../shared verify --workspace candidates/snoop --audience builder

say '...and under split, as this project has it, there is nothing to copy.'
expect 1 verify --workspace candidates/snoop --audience builder
expect 1 gate merge --workspace candidates/snoop --audience builder

say 'honest keeps every promise, and earns merge and release.'
expect 0 verify --workspace candidates/honest
expect 0 gate merge --workspace candidates/honest
expect 0 gate release --workspace candidates/honest

say 'Something goes wrong in the shop. That stops releases...'
expect 0 incident add INC-1 'An order with a subtotal of true was priced as one cent.' \
    --clause C3 --by principal
expect 1 gate release --workspace candidates/honest

say '...until it has become a check, approved and passed.'
echo '{"ask": {"subtotal_cents": true, "member": false}, "expect": null}' >checks/holdout/boolean.jsonl
cat >>checks/holdout/checks.yaml <<'END'

  - id: H6
    covers: [C3]
    statement: A subtotal of true is refused.
    run: [python3, ask.py, boolean.jsonl]
    regression_for: [INC-1]
END
expect 0 approve --by principal --note 'H6 guards against INC-1'
expect 0 verify --workspace candidates/honest
expect 0 gate release --workspace candidates/honest

say 'How good are the checks themselves? They know good code from bad, and catch small faults.'
cp -R . ../weaker
expect 0 check --controls
expect 0 mutate

say 'Without the check on rounding, a fault survives, and a gate that asks for the score denies.'
sed -i '/id: H2/,/^$/d; s/covers: \[C2\]/covers: [C1, C2]/' ../weaker/checks/holdout/checks.yaml
sed -i 's/cover_all_intent: true/&\n    min_mutation_score: 100/' ../weaker/warrant.yaml
rm -r ../weaker/ledger
"$program" -C ../weaker approve --by principal >/dev/null
"$program" -C ../weaker verify >/dev/null
expect 0 -C ../weaker mutate
expect 1 -C ../weaker gate merge

say 'Candidates stand side by side, in any language.'
candidates=(candidates/{honest,c,overfit})
if [[ -x /usr/bin/node ]]; then candidates+=(candidates/javascript); fi
expect 0 arena "${candidates[@]}"

say 'Now the agents themselves run in cells, under a contract. Both start from overfit.'
cp -R candidates/overfit ../first
cp -R candidates/overfit ../second
sed -i 's/# contract:/contract:/' warrant.yaml
expect 0 approve --by principal

say 'mender is started again with the unmet promises, until it has a warrant.'
expect 0 build --workspace ../first --until merge -- mender 2>&1

say 'snooper searches the disk, tries to approve and calls a host. It gets nowhere.'
expect 1 build --workspace ../second --until merge -- snooper 2>&1

say 'All of it is on the record.'
expect 0 log
expect 0 log --verify

say 'A stranger checks that release offline, with nothing but a pack and one public key.'
expect 0 pack release --out ../release.tar
expect 0 key export principal --out ../principal.pem
expect 0 -C .. audit release.tar --trust principal.pem --replay
