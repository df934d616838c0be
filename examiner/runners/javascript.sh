#!/bin/bash
# What the scripts for node, vitest and jest share. Each of those has a function for either call.
: "${tools:?}" "${scratch:?}"
# With CI set, vitest and jest write no snapshot that is missing.
export CI=true NO_COLOR=1 WARRANT_TOOLS=$tools WARRANT_SCRATCH=$scratch
unset UPDATE_SNAPSHOT TAP_SNAPSHOT
# As under `npm test`, a runner finds the project's programs, such as tsc. They come last, so that no
# dependency can take the place of node.
PATH=$PATH:$PWD/node_modules/.bin:$WARRANT_WORKSPACE/node_modules/.bin

is_bridged() {
    [[ -f $tools/imports ]]
}

# Prints the path of a package's file, as Node would find it; or else of the program on PATH.
find_runner() {
    local folder=$PWD
    while [[ -n $folder && ! -e $folder/node_modules/$2 ]]; do folder=${folder%/*}; done
    if [[ -n $folder ]]; then
        echo "$folder/node_modules/$2"
    elif ! command -v "$1"; then
        echo "warrant: $1 is neither in node_modules nor on PATH: a step of setup must install it" >&2
        return 127
    fi
}

# Sets `options` to the words after the first two, less the options that those two patterns match.
# The options of the first have a value, which may be the next word.
drop_options() {
    local valued="^($1)(=|$)" plain="^($2)(=|$)"
    shift 2
    options=()
    while (($# > 0)); do
        if [[ $1 =~ $valued ]]; then
            [[ $1 == *=* ]] || shift
        elif [[ ! $1 =~ $plain ]]; then
            options+=("$1")
        fi
        shift
    done
}

# Sets `files` to the names in a file, each of which ends with a NUL.
read_files() {
    files=()
    [[ ! -f $1 ]] || mapfile -d '' files <"$1"
}

# Prints the body of a test that fails only if every assertion does. The argument names `expect`.
expectations() {
    echo "for (const claim of [() => $1(1).toEqual(2), () => $1(1).toStrictEqual(2)," \
        "() => $1(0).toBeTruthy()]) { try { claim(); return; } catch (_) {} } $1(1).toBe(2);"
}

# Adds a line to each of `files`.
append_to_files() {
    local file
    for file in "${files[@]}"; do printf '\n// @ts-ignore\n%s\n' "$1" >>"$file"; done
}
