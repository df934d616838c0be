# shellcheck shell=bash disable=SC2154
# Calls `go test`. Set before this: `packages`, unless the arguments or the folder are to name them,
# and `last_flags`, which override the arguments.

# Else go.mod could ask for a download, even of another compiler.
export GOTOOLCHAIN=${GOTOOLCHAIN:-local} GOPROXY=${GOPROXY:-off}

flags=()
named=()
while [ $# -gt 0 ] && [ "$1" != -args ]; do
    case $1 in
    -coverpkg | -coverprofile | -o | -run | -skip | -modfile) flags+=("$1" "${2-}") && shift ;;
    . | ./* | */...) named+=("$1") ;;
    *) flags+=("$1") ;;
    esac
    shift
done
[ ${#packages[@]} -gt 0 ] || packages=("${named[@]}")
if [ ${#packages[@]} -eq 0 ] && [ -f go.work ]; then
    mapfile -t packages < <(go list -m -f '{{.Dir}}/...')
fi
[ ${#packages[@]} -gt 0 ] || packages=(./...)

# Prints about what `go test` would have: each package's line, and the output of tests that fail.
show_failures() {
    awk '
        !/^\{/ { print; next }
        {
            subject = match($0, /"Package":"[^"]*","Test":"([^"\\]|\\.)*"/) ? substr($0, RSTART, RLENGTH) : ""
            if (match($0, /"Output":"([^"\\]|\\.)*"/)) {
                text = substr($0, RSTART + 10, RLENGTH - 11)
                gsub(/\\\\/, "\001", text)
                gsub(/\\n/, "\n", text); gsub(/\\t/, "\t", text); gsub(/\\"/, "\"", text)
                gsub(/\\u003c/, "<", text); gsub(/\\u003e/, ">", text); gsub(/\\u0026/, "\\&", text)
                gsub(/\\u001b/, "\033", text); gsub(/\001/, "\\", text)
                if (subject == "" && text != "PASS\n") printf "%s", text
                else if (subject != "" && text !~ /^=== /) held[subject] = held[subject] text
            } else if (/"Action":"(pass|skip|fail)"/) {
                if (/"Action":"fail"/) printf "%s", held[subject]
                delete held[subject]
            }
        }
        END { for (subject in held) printf "%s", held[subject] }'
}

run_tests() {
    go test -json -count=1 "$@" | tee -a "$WARRANT_REPORT" | show_failures
    return "${PIPESTATUS[0]}"
}

failed_packages() {
    sed -n 's/.*"Action":"fail","Package":"\([^"]*\)","Elapsed".*/\1/p' "$WARRANT_REPORT"
}

started_tests() {
    grep -F "\"Action\":\"run\",\"Package\":\"$1\"," "$WARRANT_REPORT" |
        sed 's/.*"Test":"\([^"]*\)".*/\1/'
}

# A panic ends all of a package's tests. If that test fails on the base too, it is excused, and
# nothing would hold the code to the tests after it. So those get another run.
run_unstarted() {
    local package=$1 all left earlier=
    shift
    all=$(go test "$package" "${flags[@]}" -list . "$@" 2>/dev/null | grep -E '^(Test|Example|Fuzz)\S*$')
    while true; do
        left=$(grep -vxFf <(started_tests "$package") <<<"$all" | paste -sd '|')
        [[ -n $left && $left != "$earlier" ]] || return 0
        run_tests "$package" "${flags[@]}" -failfast=false -run "^($left)\$" "$@"
        earlier=$left
    done
}

run_tests "${packages[@]}" "${flags[@]}" -failfast=false "${last_flags[@]}" "$@"
status=$?
# The list of a package's tests knows nothing of -run.
if [[ " ${flags[*]} ${last_flags[*]} $* ${GOFLAGS-}" != *[-.]run[\ =]* ]]; then
    for package in $(failed_packages); do run_unstarted "$package" "$@"; done
fi
exit "$status"
