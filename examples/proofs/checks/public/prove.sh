#!/usr/bin/env bash
# Passes if the builder's Half.v proves what Statement.v states, from no assumptions.
set -euo pipefail

refuse() {
    echo "Refused: $1"
    exit 1
}

# Compiling a Coq file can write files and load plugins, so that happens in the workspace's cell.
# The fresh folder keeps prebuilt files out. Only the bytes of the result come over.
mkdir builder
warrant-run sh -ec 'mkdir /tmp/build; cp Half.v /tmp/build; cd /tmp/build; coqc -Q . Builder Half.v' ||
    refuse 'Half.v does not compile.'
warrant-run cat /tmp/build/Half.vo >builder/Half.vo

# coqchk loads no plugin and validates what it reads, so it sees those bytes before coqc does.
coqchk -silent -Q builder Builder -norec Builder.Half || refuse 'coqchk rejects Half.vo.'

mkdir check
cp Statement.v check
cd check
paths=(-Q ../builder Builder -Q . Check)
coqc "${paths[@]}" Statement.v || refuse 'half_correct does not prove the statement.'
cat assumptions.out
[[ $(<assumptions.out) == 'Closed under the global context' ]] ||
    refuse 'the proof rests on assumptions.'

# Both tools end with 0 on axioms and on checks that were turned off: only their words tell.
coqchk -silent -o "${paths[@]}" Check.Statement 2>&1 | tee summary ||
    refuse 'coqchk rejects the proof.'
for line in 'Axioms' 'Constants/Inductives relying on type-in-type' \
    'Constants/Inductives relying on unsafe (co)fixpoints' 'Inductives whose positivity is assumed'; do
    grep -qxF "* $line: <none>" summary || refuse 'coqchk lists assumptions.'
done
