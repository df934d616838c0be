#!/bin/bash -p
# Takes `cargo`, `mvn`, `ctest` or `ld`, and the words of a call of it. Builds the tripwire of the
# runner's row as that call builds the tests, and logs it if it passes.
#
# A second build takes time that the check may not have, so it is made only if the workspace has
# something with the name of an assertion. It is made elsewhere, since the command may go on. One that
# fails shows nothing: the command is not ours, and may need what we cannot repeat.
# shellcheck source=examiner/test_names/log.sh
. /warrant/listeners/log.sh
tools=/warrant/listeners/rows
workspace=/warrant/workspace
name=w$RANDOM$RANDOM

# Sets `scratch` to a folder, as the rows' scripts expect. Runners that start later are not logged.
start_tripwire() {
    start_run "$1"
    scratch=$(mktemp -d -p /tmp)
    trap 'rm -rf "$scratch"; end_run' EXIT
    [[ -n $scratch ]] || exit
    export WARRANT_REPORT=$scratch/report
}

trip() {
    add_to_log <<<tripwire
}

# Goes to this folder's place in a copy, and sets `words` to the arguments with their paths in that.
enter_copy() {
    local top=$PWD
    [[ $PWD/ != "$workspace"/* ]] || top=$workspace
    cp -a "$top/." "$scratch/copy"
    cd "$scratch/copy${PWD#"$top"}" || exit
    words=("${@//"$top"/$scratch/copy}")
}

try_cargo() {
    local options=() manifest
    # shellcheck source=examiner/runners/cargo_assert.sh
    . "$tools/cargo_assert.sh"
    has_own_assertions "$workspace" || return
    start_tripwire 'cargo test'
    unset "$WARRANT_CARGO_RUNNER"
    enter_copy "$@"
    set -- "${words[@]}"
    while (($# > 0)) && [[ $1 != -- ]]; do
        case $1 in
        -q | --quiet | --no-fail-fast | --target-dir=*) ;;
        --target-dir) shift ;;
        *) options+=("$1") ;;
        esac
        shift
    done
    add_to_all_tests "$name" "$scratch/copy"
    manifest=$(cargo locate-project --workspace --message-format plain) || manifest=$PWD/
    CARGO_TARGET_DIR=${manifest%/*}/target CARGO_TERM_QUIET=false \
        cargo "${options[@]}" --no-fail-fast -- "$name" >"$WARRANT_REPORT"
    if grep -aqE "^test \S*$name\S* \.\.\. ok" "$WARRANT_REPORT"; then trip; fi
}

# Many projects have an Assert of their own. It takes the place of the framework's only if it has that
# one's package, or the package of a test that imports the framework with a star.
has_shadow_in_java() {
    local class tests
    while IFS= read -rd '' class; do
        [[ ! $class =~ /target/classes/(org/junit|junit|org/testng)/ ]] || return 0
        tests=${class/\/target\/classes\//\/src\/test\/java\/}
        if grep -qsE '^import (org\.)?(junit|testng)[a-z.]*\*' "${tests%/*}"/*.java; then return 0; fi
    done < <(find "$workspace" -path '*/target/classes/*' \
        \( -name Assert.class -o -name Assertions.class \) -print0)
    return 1
}

# The first argument is a file that is as old as the call. The call's goals are left out.
try_mvn() {
    local started=$1 word last='' kept=()
    local takes_value='^-(pl|P|D|s|gs|f|t|T|-projects|-activate-profiles|-define|-settings|-file|-threads)$'
    has_shadow_in_java || return
    start_tripwire Maven
    touch -r "$started" "$scratch/start"
    enter_copy "${@:2}"
    for word in "${words[@]}"; do
        if [[ $word == -* || $last =~ $takes_value ]]; then kept+=("$word"); fi
        last=$word
    done
    # shellcheck source=examiner/runners/maven.sh
    . "$tools/maven.sh"
    tripwire "$name" "${kept[@]}"
    if awk -v RS='<testcase ' -v name="$name" '
        /^[^>]*name="test(Equals|True)"/ && index($0, name) && !/<(failure|error|skipped)/ { passes++ }
        END { exit !passes }' "$WARRANT_REPORT"; then trip; fi
}

has_own_assert_in_c() {
    grep -rqIE '^\s*#\s*((define|undef)\s+assert|define\s+NDEBUG)\b' --exclude-dir=node_modules "$workspace"
}

# The tests may have been built by setup, or by a compiler that is not listened to.
try_ctest() {
    local cache source chosen
    cd "$(ctest_folder "$@")" || return
    cache=$PWD/CMakeCache.txt
    source=$(sed -n 's/^CMAKE_HOME_DIRECTORY:INTERNAL=//p' "$cache")
    [[ -n $source ]] && has_own_assert_in_c || return
    mapfile -t chosen < <(sed -En 's/^[A-Za-z_][^:]*:(BOOL|STRING|UNINITIALIZED)=/-D&/p' "$cache")
    start_tripwire ctest
    # shellcheck source=/dev/null
    . <(cat "$tools"/{logged,c_assert,ctest}.sh)
    # shellcheck disable=SC2034 # for ctest.sh
    objects=$PWD
    cd "$source" && [[ -n $(find_asserting_test) ]] || return
    enter_copy
    # The copy may have the build folder in it, which CMake would take for its own.
    rm -f CMakeCache.txt
    tripwire "$name" "${chosen[@]}"
    if grep -aqE ' Test +#[0-9]+: .* Passed +[0-9.]+ sec$' "$WARRANT_REPORT"; then trip; fi
}

# Takes the folder, the compiler and the options that gave a test's object, and that test's source.
compile_false_assertion() {
    local folder=$1 compiler=$2 source=$4 options=()
    # GCC has quoted each of its options for a shell.
    eval "set -- $3"
    while (($# > 0)); do
        case $1 in
        -o | -M[FTQ] | -dumpdir | -dumpbase*) shift ;;
        -M* | -save-temps*) ;;
        *) options+=("$1") ;;
        esac
        shift
    done
    print_false_assertion "$source" >"$scratch/tripwire.${source##*.}"
    # A command that turns assertions off is the principal's choice.
    (cd "$folder" && "$compiler" "${options[@]}" -UNDEBUG -w -c "$scratch/tripwire.${source##*.}" \
        -o "$scratch/tripwire.o")
}

# The arguments are ld's command. The tripwire's object comes first, and so takes the place of all
# that the test's own defines.
passes_when_linked() {
    local word libraries=''
    for word; do
        [[ $word != -L?* ]] || libraries+=${word#-L}:
    done
    "$1" --allow-multiple-definition "$scratch/tripwire.o" "${@:2}" -o "$scratch/program" \
        -Map=/dev/null || return
    # It is meant to abort.
    ulimit -c 0
    LD_LIBRARY_PATH=$libraries$LD_LIBRARY_PATH timeout 10 "$scratch/program"
}

try_ld() {
    local word how source
    local -A records=()
    # shellcheck source=examiner/runners/c_assert.sh
    . "$tools/c_assert.sh"
    for word; do
        [[ $word == *.o && -f $compiled_folder/${word##*/} ]] || continue
        mapfile -d '' how <"$compiled_folder/${word##*/}"
        for source in "${how[@]:3}"; do
            if relies_on_assert "$source"; then records[$source]=$compiled_folder/${word##*/}; fi
        done
    done
    ((${#records[@]} > 0)) && has_own_assert_in_c || return
    for source in "${!records[@]}"; do (
        mapfile -d '' how <"${records[$source]}"
        start_tripwire "the assert() of ${source#"$workspace"/}"
        compile_false_assertion "${how[@]:0:3}" "$source" && passes_when_linked "$@" && trip
    ); done
}

"try_$1" "${@:2}" </dev/null &>/dev/null
