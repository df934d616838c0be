#!/bin/bash
# Calls jest. It follows javascript.sh.
: "${tools:?}" "${scratch:?}"
declare -a files options

add_bridge() {
    WARRANT_RUNNER=$(realpath "$1")
    export WARRANT_RUNNER
    drop_options '--testRunner|--resolver' '--coverage|--collectCoverage' "${options[@]}"
    options+=(--coverage=false --testRunner="$WARRANT_BRIDGE/node/jest_runner.cjs"
        --resolver="$WARRANT_BRIDGE/node/jest_resolver.cjs")
}

run_jest() {
    local program flags=()
    program=$(find_runner jest jest/bin/jest.js) || return
    drop_options '' '-u|--updateSnapshot|-b|--bail|--watch(All)?|--ci' "$@"
    # A project that is tested as ES modules has this flag in its script, which we do not run.
    if grep -qs -e --experimental-vm-modules package.json; then flags=(--experimental-vm-modules); fi
    if is_bridged; then add_bridge "$program"; fi
    node "${flags[@]}" "$program" "${files[@]}" "${options[@]}" --ci --bail=0 \
        --watchman=false --passWithNoTests --reporters=default --reporters="$tools/jest_reporter.cjs"
}

# A few files cannot meet a limit on the whole suite's coverage.
run_some() {
    drop_options '--testPathPatterns?' '--coverage|--collectCoverage' "$@"
    run_jest "${options[@]}" --coverage=false --runTestsByPath
}

suite() {
    read_files "$tools/given"
    if ((${#files[@]} > 0)); then run_some "$@"; else run_jest "$@"; fi
}

# Where jest is told to set no globals, the file has imported these names itself.
tripwire() {
    local name=$1 define='(globalThis.test || (typeof test === "function" ? test : it))'
    shift
    read_files "$scratch/tripwire-files"
    ((${#files[@]} > 0)) || return
    append_to_files ";$define('$name', () => { $(expectations '(globalThis.expect || expect)') });"
    drop_options '-t|--testNamePattern|--shard' '' "$@"
    run_some "${options[@]}" --testNamePattern="$name"
}
