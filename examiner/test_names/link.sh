#!/bin/bash -p
# Takes a command of ld. If that links a test program, test_main.c.in is linked into it.
# shellcheck source=examiner/test_names/log.sh
. /warrant/listeners/log.sh

# Sets `output`. Libraries have no main(), and Rust's programs have a listener of their own.
links_program() {
    local word last=''
    output=a.out
    for word; do
        case $word in -shared | -r | --relocatable | *.rlib | --wrap=main) return 1 ;; esac
        [[ $last != -o ]] || output=$word
        last=$word
    done
}

is_test() {
    local path=$output
    [[ $path == /* ]] || path=$PWD/$path
    [[ $path == /warrant/workspace/* && $path != */conftest && $path != */CMakeFiles/* ]] || return
    is_named_like_test "$path"
}

# The arguments are the command. If it fails with the addition, the user must see only its own words.
link_with_main() {
    local name=${output##*/} folder status
    folder=$(command -p mktemp -d -p /tmp) || return
    cc -c -w -fPIC -x c /warrant/listeners/test_main.c.in -o "$folder/main.o" \
        -DNAME="\"${name//[^[:alnum:]._+-]/_}\"" -DLOG="\"$log_folder/names\"" 2>/dev/null &&
        "$1" --wrap=main "$folder/main.o" "${@:2}" >"$folder/out" 2>"$folder/err"
    status=$?
    if ((status == 0)); then
        command -p cat "$folder/out"
        command -p cat "$folder/err" >&2
    fi
    command -p rm -rf "$folder"
    return "$status"
}

links_program "$@" || exec "$@"
[[ ! -d $compiled_folder ]] || /warrant/listeners/tripwire.sh ld "$@"
is_test && link_with_main "$@" && exit
exec "$@"
