#!/bin/bash
# Calls `node --test`. It follows javascript.sh.
: "${tools:?}" "${scratch:?}"

# Parts the check's arguments into `options` and `named`, the files, with patterns expanded.
read_arguments() {
    local valued='^(-r|-C|--(require|import|(experimental-)?loader|conditions|env-file'
    valued+='|test-(name-pattern|skip-pattern|concurrency|timeout|isolation|coverage-.*)))$'
    local IFS=
    drop_options '--test-reporter|--test-reporter-destination' \
        '--test|--watch|--test-only|--test-update-snapshots' "$@"
    set -- "${options[@]}"
    options=()
    named=()
    shopt -s globstar
    while (($# > 0)); do
        if [[ $1 =~ $valued ]]; then
            options+=("$1" "$2")
            shift
        elif [[ $1 == -* ]]; then
            options+=("$1")
        else
            # shellcheck disable=SC2206 # it is a pattern
            named+=($1)
        fi
        shift
    done
}

# From version 21, Node takes each file's name for a pattern, and says nothing if one such as
# "[id]/a.test.js" matches no file. It has no way to quote a sign, but "?" matches any.
turn_files_into_patterns() {
    local i signs='[][(){}*\\]'
    [[ ${files[*]} == *$signs* ]] || return 0
    (($(node -p 'parseInt(process.versions.node)') >= 21)) || return 0
    for i in "${!files[@]}"; do
        [[ ! -f ${files[i]} ]] || files[i]=${files[i]//$signs/?}
    done
}

# It comes after the project's own loaders, so that it gets only the imports that they cannot find.
add_bridge() {
    is_bridged || return 0
    drop_options '--test-coverage-.*|--(experimental-)?test-isolation' '--experimental-test-coverage' "${options[@]}"
    options+=(--import "$WARRANT_BRIDGE/node/node_setup.mjs")
}

run_node() (
    : >"$scratch/endings"
    export WARRANT_NODE_PID=$BASHPID
    exec node --require "$tools/node_endings.cjs" --test \
        --test-reporter=spec --test-reporter-destination=stdout \
        --test-reporter="$tools/node_reporter.cjs" --test-reporter-destination=stderr "$@"
)

suite() {
    read_arguments "$@"
    read_files "$tools/given"
    ((${#files[@]} > 0)) || files=("${named[@]}")
    ((${#files[@]} > 0)) || read_files "$tools/found"
    turn_files_into_patterns
    add_bridge
    run_node "${options[@]}" "${files[@]}"
}

import_for_tripwire() {
    local file=$1
    file=${file//%/%25} file=${file//\#/%23} file=${file//\?/%3F} file=${file//\"/%22}
    cat <<END
import "$file";
import assert from "node:assert";
import { test } from "node:test";
END
}

# The `require` of the package `esm` knows no name that starts with "node:".
require_for_tripwire() {
    local file=$1
    file=${file//\\/\\\\} file=${file//\"/\\\"}
    [[ $file == node:* ]] || echo "require(\"$file\");"
    cat <<END
const assert = require("assert");
const { test } = require("module").createRequire(__filename)("node:test");
END
}

# Each tripwire is a file of its own that first imports a test file, and with it the code under test.
tripwire() {
    local name=$1 file wires=()
    shift
    read_arguments "$@"
    drop_options '--test-(name-pattern|skip-pattern|coverage-.*)' \
        '--experimental-test-coverage|--test-force-exit' "${options[@]}"
    read_files "$scratch/tripwire-files"
    ((${#files[@]} > 0)) || files=(node:test)
    for file in "${files[@]}"; do
        # The package `esm` turns modules into scripts, and works only on what is required.
        if [[ " ${options[*]} " =~ \ (-r|--require)[\ =]esm\  ]]; then
            wires+=("$scratch/${#wires[@]}.test.js")
            require_for_tripwire "$file" >"${wires[-1]}"
        else
            wires+=("$scratch/${#wires[@]}.test.mjs")
            import_for_tripwire "$file" >"${wires[-1]}"
        fi
        cat >>"${wires[-1]}" <<END
test("$name", () => {
    for (const claim of ["ok", "equal", "deepEqual", "deepStrictEqual"])
        try { return assert[claim](0, 1); } catch {}
    assert.strictEqual(0, 1);
});
END
    done
    add_bridge
    run_node "${options[@]}" --test-name-pattern="$name" "${wires[@]}"
}
