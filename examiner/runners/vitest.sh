#!/bin/bash
# Calls vitest. It follows javascript.sh.
: "${tools:?}" "${scratch:?}"
declare -a files options

# Vite writes into node_modules, which may be a link to a folder that is mounted read-only.
make_modules_writable() {
    local real
    [[ -L node_modules && ! -w node_modules ]] || return 0
    real=$(realpath node_modules) && rm node_modules && mkdir node_modules || return
    ln -s "$real"/* node_modules
}

# The bridge's settings load the project's. Vite writes beside them, so they are copied.
add_bridge() {
    local i
    WARRANT_RUNNER=$(realpath "$1")
    WARRANT_VITEST_CONFIG=
    export WARRANT_RUNNER WARRANT_VITEST_CONFIG
    for i in "${!options[@]}"; do
        case ${options[i]} in
        -c | --config) WARRANT_VITEST_CONFIG=${options[i + 1]} ;;
        -c=* | --config=*) WARRANT_VITEST_CONFIG=${options[i]#*=} ;;
        esac
    done
    drop_options '-c|--config' '--coverage(\..*)?|--typecheck(\..*)?|--no-isolate' "${options[@]}"
    options+=(--config="$scratch/vitest_config.mjs" --coverage.enabled=false --typecheck.enabled=false)
    cp -f "$WARRANT_BRIDGE/node/vitest_config.mjs" "$scratch" || return
    warrant-run bash -c "$(declare -f make_modules_writable); make_modules_writable" </dev/null
}

run_vitest() {
    local program
    make_modules_writable
    program=$(find_runner vitest vitest/vitest.mjs) || return
    [[ ${1-} != run ]] || shift
    drop_options '--bail' '-u|--update|-w|--watch|--run|--allowOnly|--passWithNoTests' "$@"
    if is_bridged; then add_bridge "$program" || return; fi
    node "$program" run "${files[@]}" "${options[@]}" --reporter=default \
        --reporter="$tools/vitest_reporter.mjs" --bail=0 --no-update --no-allowOnly --passWithNoTests
}

has_type_tests() {
    [[ ${files[*]} =~ \.(test|spec)-d\. ]]
}

# A few files cannot meet a limit on the whole suite's coverage.
run_some() {
    local types=false
    if has_type_tests; then types=true; fi
    drop_options '' '--coverage(\..*)?|--typecheck(\.enabled|\.only)?' "$@"
    run_vitest "${options[@]}" --coverage.enabled=false --typecheck.enabled="$types"
}

suite() {
    read_files "$tools/given"
    if ((${#files[@]} > 0)); then run_some "$@"; else run_vitest "$@"; fi
}

tripwire() {
    local name=$1 body
    shift
    read_files "$scratch/tripwire-files"
    ((${#files[@]} > 0)) || return
    body=$(expectations "$name.expect")
    if has_type_tests; then
        append_to_files "import * as $name from 'vitest';
            test('$name', () => { $name.expectTypeOf(1).toBeString(); });"
    else
        append_to_files "import * as $name from 'vitest'; $name.test('$name', () => { $body });"
    fi
    drop_options '-t|--testNamePattern|--shard' '' "$@"
    run_some "${options[@]}" --testNamePattern="$name"
}
