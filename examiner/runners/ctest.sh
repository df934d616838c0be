#!/bin/bash
# Configures and builds in a folder of its own, and calls ctest. It follows logged.sh and
# c_assert.sh.
#
# For a check that brings files, ctest.c sets `given` to the sources of its tests.
: "${tools:?}" "${scratch:?}"
declare -a given
build=$(realpath "$scratch")/build
# Where the suite was built.
objects=$build
# For every compilation. NDEBUG would turn the tests' assertions off.
flags=-UNDEBUG
unset CTEST_PARALLEL_LEVEL CTEST_PROGRESS_OUTPUT CLICOLOR_FORCE

# Parts the check's arguments into CMake's `settings` and ctest's `options`.
read_arguments() {
    settings=() options=()
    while (($# > 0)); do
        case $1 in
        -D) settings+=("-D$2") && shift ;;
        -D*) settings+=("$1") ;;
        -Q | --quiet | --progress | --stop-on-failure | -V | -VV | --verbose) ;;
        *) options+=("$1") ;;
        esac
        shift
    done
}

# Many projects build their tests only if an option of their own says so.
test_switches() {
    local project names
    project=$(sed -n 's/^\s*project\s*(\s*\(\w*\).*/\1/Ip' CMakeLists.txt | head -n 1)
    names="((\\w+_)?(BUILD|ENABLE|WITH)_?(UNIT_?)?|${project}_)TEST(S|ING)?"
    sed -En "s/^\\s*option\\s*\\(\\s*($names)(\\s.*)?\$/-D\\1=ON/Ip" CMakeLists.txt
}

# The arguments are the sources for ctest.cmake.
configure() {
    local IFS=';' switches launcher="bash;$scratch/compile"
    mapfile -t switches < <(test_switches)
    echo "exec \"\$@\" $flags" >"$scratch/compile"
    command -v make >/dev/null || export CMAKE_GENERATOR=${CMAKE_GENERATOR:-Ninja}
    cmake -S . -B "$build" --no-warn-unused-cli -Wno-dev -DBUILD_TESTING=ON "${switches[@]}" \
        -DCMAKE_C_COMPILER_LAUNCHER="$launcher" -DCMAKE_CXX_COMPILER_LAUNCHER="$launcher" \
        "${settings[@]}" -DFETCHCONTENT_FULLY_DISCONNECTED=ON \
        -DCMAKE_PROJECT_INCLUDE="$tools/ctest.cmake" -DWARRANT_TESTS="$*"
}

compile() {
    local go_on=(-k)
    [[ -e $build/Makefile ]] || go_on=(-k 0)
    cmake --build "$build" --parallel "$(nproc)" "$@" -- "${go_on[@]}"
}

# Some projects leave their tests out of the default target.
compile_suite() {
    local target status=0
    compile || status=$?
    ctest --test-dir "$build" -N 2>&1 | grep -q '^Could not find executable' || return "$status"
    for target in $(cmake --build "$build" --target help | grep -oiE '^(\.\.\. )?[^ :/]*test[^ :/]*'); do
        [[ $target == ... || $target == test ]] || compile --target "$target"
    done
    return "$status"
}

# One test at a time, so that what ctest_exit.c.in notes is of the test that started last.
run_ctest() (
    local library=$scratch/exit.so
    if cc -shared -fPIC -w -x c "$tools/ctest_exit.c.in" -o "$library" -ldl \
        -DBUILD_FOLDER="\"$build/\"" -DLOG="\"$WARRANT_REPORT\""; then
        export LD_PRELOAD=$library WARRANT_CTEST_PID=$BASHPID
    fi
    cd "$build" || return
    mark tests
    exec ctest "$@" --parallel 1 --output-on-failure
)

# The arguments are sources, each of which is one test.
run_sources() {
    local names
    names=$(printf '%s\n' "$@" | sed 's/[][().*+?^$|\\]/\\&/g' | paste -sd '|')
    configure "$@" || { mark 'unbuilt cmake' && return 1; }
    compile --target warrant_tests || mark 'unbuilt cmake --build'
    run_ctest --tests-regex "^($names)\$"
}

run_suite() {
    configure || { mark 'unbuilt cmake' && return 1; }
    compile_suite || mark 'unbuilt cmake --build'
    run_ctest "${options[@]}"
}

# Has the nearest CMakeLists.txt build this source like the tests beside it.
add_source() {
    local folder=./$1
    while [[ $folder != . && ! -f $folder/CMakeLists.txt ]]; do folder=${folder%/*}; done
    printf '\nwarrant_add_test([==[%s]==])\n' "$1" >>"$folder/CMakeLists.txt"
}

suite() {
    local source
    read_arguments "$@"
    for source in "${given[@]}"; do add_source "$source"; done
    if ((${#given[@]} > 0)); then logged run_sources "${given[@]}"; else logged run_suite; fi
}

list_test_sources() {
    ((${#given[@]} == 0)) || { printf '%s\n' "${given[@]}" && return; }
    find . -type f -ipath '*test*' -regex '.*\.\(c\|cc\|cpp\|cxx\)' -printf '%P\n' | LC_ALL=C sort
}

# Prints the first test that was built, and that relies on the C library's assert.
find_asserting_test() {
    local source
    while IFS= read -r source; do
        relies_on_assert "./$source" || continue
        [[ -n $(find "$objects" -name "${source##*/}.o" -print -quit) ]] || continue
        echo "$source"
        return
    done < <(list_test_sources)
}

# The first is built and added as any test is, so a project that redefines how that is done meets it
# too. The second is that of c_assert.sh.
tripwire() {
    local name=$1 model sources=("$scratch/$1.c")
    shift
    read_arguments "$@"
    echo 'int main(void) { return 1; }' >"${sources[0]}"
    model=$(find_asserting_test)
    if [[ -n $model ]]; then
        sources+=("${model%.*}_$name.${model##*.}")
        print_false_assertion "${model##*/}" >"./${sources[1]}"
        add_source "${sources[1]}"
        # A renamed main() draws warnings, which the project may take for errors.
        flags+=' -w'
    fi
    logged run_sources "${sources[@]}"
}
