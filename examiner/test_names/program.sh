#!/bin/bash -p
# Stands before node, go, cargo, ctest, mvn, as and ld, and has each tell which tests it runs.
listeners=/warrant/listeners
program=${0##*/}
# shellcheck source=examiner/test_names/log.sh
. "$listeners/log.sh"

# The next on PATH after this script. One that is before it has called us.
find_real() {
    local folder folders rest=:$PATH:
    IFS=: read -ra folders <<<"${rest#*":$listeners/bin:"}"
    for folder in "${folders[@]}"; do
        real=$folder/$program
        [[ -n $folder && -f $real && -x $real && ! $real -ef $0 ]] && return
    done
    echo "$program: command not found" >&2
    exit 127
}

listen_to_node() {
    local option=--require=$listeners/node.cjs
    [[ $NODE_OPTIONS == *"$option"* ]] || export NODE_OPTIONS=$option${NODE_OPTIONS:+ $NODE_OPTIONS}
}

# An -exec of the command's own comes later, and so wins.
listen_to_go() {
    local flags
    [[ $1 == test || ($1 == -C && $3 == test) ]] || return
    # Another platform may have a program of its own that starts tests.
    [[ -z $GOOS$GOARCH ]] || return
    flags=$("$real" env GOFLAGS 2>/dev/null) || return
    if command -p grep -rqsE --include='*.go' --exclude='*_test.go' 'test\.(run|skip|count)\b' /warrant/workspace; then
        export WARRANT_NAMES_TEST_FLAGS=yes
    fi
    export WARRANT_GOFLAGS=${GOFLAGS+=$GOFLAGS} GOFLAGS="-exec=$listeners/go_test.sh $flags"
}

has_cargo_runner() {
    local folder=$PWD/ settings=("${CARGO_HOME:-$HOME/.cargo}"/config{,.toml})
    while [[ $folder == */* ]]; do
        folder=${folder%/*}
        settings+=("$folder"/.cargo/config{,.toml})
    done
    [[ " ${!CARGO_TARGET_*} " == *"_RUNNER "* ]] || command -p grep -qs '^[^#]*runner *=' "${settings[@]}"
}

listen_to_cargo() {
    local host status toolchain=()
    [[ $1 != +* ]] || toolchain=("$1")
    [[ " $* " == *" test "* || $1 == t ]] || return
    [[ " $* " != *" --config"*runner* && " $* " != *" miri "* ]] || return
    ! has_cargo_runner || return
    host=$("$real" "${toolchain[@]}" -vV 2>/dev/null | command -p sed -n 's/^host: //p')
    [[ -n $host ]] || return
    host=${host^^}
    export WARRANT_CARGO_RUNNER=CARGO_TARGET_${host//[-.]/_}_RUNNER
    export "$WARRANT_CARGO_RUNNER=$listeners/cargo_test.sh"
    "$real" "$@"
    status=$?
    ((status != 0)) || "$listeners/tripwire.sh" cargo "$@"
    exit "$status"
}

# A long name is cut short in the line with its result.
# shellcheck disable=SC2016 # the program is for awk
read_ctest='
    /^ +Start +[0-9]+: / { name = $0; sub(/^[^:]*: /, "", name); names["#" $2] = name }
    /^ *[0-9]+\/[0-9]+ Test +#[0-9]+: / && ($3 in names) {
        outcome = / Passed +[0-9.]+ sec$/ ? "passed" : "failed"
        if (/\*\*\*(Skipped|Not Run \(Disabled\))/) outcome = "skipped"
        print outcome, names[$3]
    }'

# The programs may have been built where no listener was linked into them.
run_ctest() (
    local library=/tmp/.warrant-exit-$$.so
    : >"$scratch.notes"
    if [[ -z $LD_PRELOAD ]] && cc -shared -fPIC -w -x c "$listeners/rows/ctest_exit.c.in" -ldl \
        -o "$library" -DBUILD_FOLDER="\"$(ctest_folder "$@")/\"" -DLOG="\"$scratch.notes\"" 2>/dev/null; then
        export LD_PRELOAD=$library WARRANT_CTEST_PID=$BASHPID
    fi
    exec "$real" --output-log "$scratch" "$@"
)

# One that calls exit(0) is left out, and so is missed by the roster if it did not on the base.
print_returning_programs() {
    local path
    while IFS= read -r path; do
        if is_named_like_test "/$path" && ! command -p grep -qxF "warrant-mark: exit $path" "$scratch.notes"; then
            echo "passed $path returns from main"
        fi
    done < <(command -p sed -n 's/^warrant-mark: program //p' "$scratch.notes" | command -p sort -u)
}

listen_to_ctest() {
    local status
    # A log of its own, a script, or a command that takes the rest of the words.
    [[ ! " $* " =~ \ (-O|--output-log|-S|--script|--build-and-test|--help|--version|--launch) ]] || return
    start_run ctest
    run_ctest "$@"
    status=$?
    print_returning_programs | add_to_log
    command -p rm -f "$scratch.notes"
    command -p awk "$read_ctest" "$scratch" | add_to_log
    ((status != 0)) || "$listeners/tripwire.sh" ctest "$@"
    end_run
    exit "$status"
}

listen_to_mvn() {
    local status
    start_run mvn
    "$real" "$@"
    status=$?
    # shellcheck disable=SC2016 # the program is for awk
    command -p find /warrant/workspace -path '*-reports/TEST-*.xml' -type f -newer "$scratch" \
        -exec /usr/bin/awk '{ print "text", $0 }' {} + 2>/dev/null | add_to_log
    ((status != 0)) || "$listeners/tripwire.sh" mvn "$scratch" "$@"
    end_run
    exit "$status"
}

# A library may turn off the assertions in its own sources, wherever those lie.
is_test_source() {
    [[ $1 == /warrant/check/* || ${1,,} =~ [^a-z](unit|run)?tests?[^a-z] ]] || return
    command -p grep -qE '\bmain\s*\(' "$1"
}

# GCC starts the assembler for each source. That is where its command can be read, however it was called.
listen_to_as() {
    local word words sources=() output=" $* "
    [[ -n $COLLECT_GCC && $output == *" -o "* ]] || return
    output=${output##* -o } output=${output%% *}
    mapfile -d '' words <"/proc/$PPID/cmdline"
    for word in "${words[@]:1}"; do
        [[ $word =~ \.(c|cc|cpp|cxx)$ && -f $word ]] || continue
        word=$(command -p realpath -s -- "$word")
        if is_test_source "$word"; then sources+=("$word"); fi
    done
    ((${#sources[@]} > 0)) || return
    command -p mkdir -p "$compiled_folder"
    printf '%s\0' "$PWD" "$COLLECT_GCC" "$COLLECT_GCC_OPTIONS" "${sources[@]}" \
        >"$compiled_folder/${output##*/}"
} 2>/dev/null

listen_to_ld() {
    exec "$listeners/link.sh" "$real" "$@"
}

find_real
if [[ -w $log_folder ]] && ! is_nested 2>/dev/null; then
    "listen_to_${program%.*}" "$@"
fi
exec "$real" "$@"
