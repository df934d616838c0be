#!/bin/bash
# Calls `cargo test`. It follows logged.sh and cargo_assert.sh.
#
# For a check that brings files, cargo.c sets `is_given`, `targets`, `filters`, and `placed` to
# their paths.
: "${tools:?}" "${scratch:?}"
declare -a targets filters placed
export CARGO_NET_OFFLINE=true CARGO_TERM_COLOR=never CARGO_TERM_QUIET=false CARGO_TERM_VERBOSE=false
export CARGO_TERM_PROGRESS_WHEN=never WARRANT_ARTIFACTS=$scratch/artifacts WARRANT_FOLDER=$PWD

# Parts the check's arguments into cargo's `options`, its `chosen` targets, and `for_tests`.
read_arguments() {
    options=() chosen=() for_tests=()
    while (($# > 0)); do
        case $1 in
        --) for_tests=("${@:2}") && break ;;
        -q | --quiet | --no-fail-fast | --offline) ;;
        --test | --bin | --example | --bench) chosen+=("$1" "$2") && shift ;;
        --lib | --doc | --all-targets | --test[s=]* | --bin[s=]* | --example[s=]* | --bench[e=]*)
            chosen+=("$1")
            ;;
        *) options+=("$1") ;;
        esac
        shift
    done
    # By itself cargo tests only the package at the top of a workspace, if there is one.
    local names_packages=' (-p|--package|--workspace|--all[ ]|--manifest-path)'
    [[ ! " ${options[*]} " =~ $names_packages ]] || return 0
    grep -qs '^\[workspace' Cargo.toml || return 0
    if [[ -n ${is_given-} ]] || ! grep -q '^default-members' Cargo.toml; then
        options+=(--workspace)
    fi
}

# Has cargo start each test program through cargo_binary.sh, whatever its own settings say.
set_runner() {
    local triple=$CARGO_BUILD_TARGET option=' --target[= ]([^ ]+)'
    if [[ " ${options[*]}" =~ $option ]]; then triple=${BASH_REMATCH[1]}; fi
    [[ -n $triple ]] || triple=$(rustc -vV | sed -n 's/^host: //p')
    triple=${triple^^}
    export WARRANT_RUNNER=CARGO_TARGET_${triple//[-.]/_}_RUNNER
    export "$WARRANT_RUNNER=bash $tools/cargo_binary.sh"
}

build() {
    cargo test "${options[@]}" "$@" --no-run --message-format=json-render-diagnostics \
        >>"$WARRANT_ARTIFACTS"
}

run() {
    cargo test "${options[@]}" "$@" --no-fail-fast -- "${for_tests[@]}" "${filters[@]}"
}

# Cargo runs nothing while any target does not build, so each is given its own turn.
run_each_target() {
    local name said
    cargo build "${options[@]}" 2>/dev/null || return
    for name in --lib --bins $(build --test 2>&1 | sed -n 's/^    \([^ ]*\)$/--test=\1/p' | sort -u); do
        if said=$(build "$name" 2>&1); then
            run "$name"
        elif [[ $said == *"could not compile"* ]]; then
            mark "unbuilt cargo test $name"
        fi
    done
    run --doc
}

run_suite() {
    ((${#targets[@]} == 0)) || chosen=("${targets[@]}")
    if [[ ${chosen[*]} == --doc ]] || build "${chosen[@]}"; then
        run "${chosen[@]}"
        return
    fi
    mark "unbuilt cargo test"
    ((${#chosen[@]} > 0)) || run_each_target
    return 101
}

suite() {
    read_arguments "$@"
    set_runner
    ((${#placed[@]} == 0)) || touch -- "${placed[@]}"
    logged run_suite
}

# The tripwires go at the end of a crate whose tests have passed, where its macros are in force.
tripwire() {
    local name=$1 option source
    shift
    read_arguments "$@"
    set_runner
    read -r option source < <(awk '
        /^warrant-mark: start / { started = substr($0, length("warrant-mark: start ") + 1) }
        /^test result: .* [1-9][0-9]* passed/ && started { print started; exit }
        /^test result: / && !idle { idle = started }
        /^warrant-mark: status / { started = "" }
        /^warrant-mark: done/ { print idle }' "${suite_report:?}")
    if has_own_assertions .; then add_to_all_tests "${name}_a" .; fi
    cat >>"${source:-src/lib.rs}" <<END

#[test] fn ${name}_a() { assert!(1 > 2); }
#[test] fn ${name}_b() { assert_eq!(1, 2); }
END
    for_tests=() filters=("$name")
    logged run "${option:---lib}"
}
