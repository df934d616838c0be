#!/bin/bash
# Cargo starts each test program through this, which marks in the output which crate it is and how
# it ends. Cargo's own lines name no package, and it takes any status of 0 for a pass.
artifact=$(grep -sF "\"executable\":\"$1\"" "$WARRANT_ARTIFACTS" | head -n 1)
folder=$WARRANT_FOLDER

# A test that runs cargo itself must not meet this script. None may update what it compares with.
unset "$WARRANT_RUNNER" UPDATE_EXPECT UPDATE_SNAPSHOTS SNAPSHOTS TRYBUILD TRYCMD BLESS INSTA_FORCE_PASS
export INSTA_UPDATE=no

target='"target":\{"kind":\["([^"]*)"[^}]*"name":"([^"]*)","src_path":"([^"]*)"'
# A documentation test is not among the artifacts.
[[ $artifact =~ $target ]] || exec "$@"
case ${BASH_REMATCH[1]} in
test | bin | example | bench) option=--${BASH_REMATCH[1]}=${BASH_REMATCH[2]} ;;
*) option=--lib ;;
esac
source=$(realpath -ms --relative-to="$folder" "${BASH_REMATCH[3]}")

run_marked() {
    local status
    printf 'warrant-mark: start %s %s\n' "$option" "$source"
    "$@"
    status=$?
    printf '\nwarrant-mark: status %d\n' "$status"
    return "$status"
}

print_output() {
    tail -c "+$((start + 1))" "$WARRANT_REPORT"
}

# An abort ends all of a program's tests. If it does so on the base too, it is excused, and nothing
# would hold the code to the tests after it. So each of those gets a run of its own.
run_unreported() {
    local word test tests flags=()
    for word; do
        case $word in --ignored | --include-ignored) flags+=("$word") ;; esac
    done
    mapfile -t tests < <("$@" --list --format=terse | sed -n 's/: test$//p' |
        grep -vxFf <(print_output | sed -n 's/^test \([^ ]*\) .*\.\.\. .*/\1/p'))
    for test in "${tests[@]}"; do
        RUST_TEST_THREADS=1 run_marked "$1" "${flags[@]}" --exact "$test"
    done
}

start=$(wc -c <"$WARRANT_REPORT")
run_marked "$@"
status=$?
if ((status != 0)) && print_output | grep -aqE '^running [0-9]+ tests$'; then
    print_output | grep -aq '^test result: ' || run_unreported "$@"
fi
exit "$status"
