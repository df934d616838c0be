#!/bin/bash -p
# `go test` starts each package's test program through this. Only -test.v makes that name its tests,
# so this adds the flag, and takes what it adds out of the output again.
# shellcheck source=examiner/test_names/log.sh
. /warrant/listeners/log.sh

if [[ -n $WARRANT_GOFLAGS ]]; then export GOFLAGS=${WARRANT_GOFLAGS#=}; else unset GOFLAGS; fi
names_test_flags=$WARRANT_NAMES_TEST_FLAGS
unset WARRANT_GOFLAGS WARRANT_NAMES_TEST_FLAGS
[[ ! " $* " =~ \ -test\.(bench|fuzz|list)= ]] || exec "$@"
! is_nested || exec "$@"

# shellcheck disable=SC2016 # these programs are for awk
read_names='
    { sub(/^\026/, "") }
    /^=== RUN  / { running[$3]++ }
    match($0, /--- (PASS|SKIP|FAIL): [^ ]+ \([0-9.]+s\)$/) {
        split(substr($0, RSTART), words, " ")
        outcome = words[2] == "PASS:" ? "passed" : words[2] == "SKIP:" ? "skipped" : "failed"
        if (running[words[3]]-- > 0) print outcome, ENVIRON["package"] ": " words[3]
    }'
# Without the flag, what a test logs comes after its result, and only if it has failed.
# shellcheck disable=SC2016
hide_passes='
    match($0, /=== (RUN|PAUSE|CONT|NAME) +[^ ]*$/) {
        printf "%s", substr($0, 1, RSTART - 1)
        test = $NF; is_log = 0; next
    }
    match($0, / *--- (PASS|SKIP): [^ ]+ \([0-9.]+s\)$/) { printf "%s", substr($0, 1, RSTART - 1); next }
    /^ *--- FAIL: / {
        print
        indent = substr($0, 1, index($0, "-") - 1)
        for (i = 1; i <= count[$3]; i++) print indent logged[$3, i]
        count[$3] = is_log = 0; next
    }
    { is_log = test != "" && (/^    [^ ]+\.go:[0-9]+: / || (is_log && /^        /)) }
    is_log { logged[test, ++count[test]] = $0; next }
    { print }'

# A TestMain may choose to run no test. Otherwise a program that passes says so at its end.
has_come_to_its_end() {
    command -p grep -aq 'PASS$' <(command -p grep -av '^ *--- ' "$scratch") && return
    ! command -p grep -aq '=== RUN  ' "$scratch" && command -p grep -qs 'func TestMain(' ./*_test.go
}

# Go has no assertion to patch, but an init() can give the program a flag that leaves tests out.
# Listing them runs TestMain again, so it is done only if code outside the tests names such a flag.
has_left_tests_out() {
    local word pattern=.
    [[ -n $names_test_flags ]] || return
    for word; do
        case $word in
        -test.skip* | -test.count=0 | -test.run | -test.run=*/*) return 1 ;;
        -test.run=?*) pattern=${word#*=} ;;
        esac
    done
    "$@" -test.list="$pattern" </dev/null 2>/dev/null | command -p grep -aE '^(Test|Example)\S*$' |
        command -p grep -qvxFf <(command -p sed -n 's/.*=== RUN  *//p' "$scratch")
}

package=${1##*/}
[[ $PWD/ != /warrant/workspace/* ]] || package=.${PWD#/warrant/workspace}
start_run 'go test'
if [[ " $* " =~ \ -test\.v(=true|=test2json)?\  ]]; then
    "$@" >"$scratch" 2>&1
    status=$?
    command -p cat "$scratch"
else
    "$1" -test.v=true "${@:2}" >"$scratch" 2>&1
    status=$?
    command -p awk "$hide_passes" "$scratch"
fi
package=$package command -p awk "$read_names" "$scratch" | add_to_log
if ((status != 0)) || { has_come_to_its_end && ! has_left_tests_out "$@"; }; then end_run; fi
exit "$status"
