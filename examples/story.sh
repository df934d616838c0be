# shellcheck shell=bash
# What the demos share. It sets $program, and $stage, a temporary folder that holds the keys too.

program=${WARRANT:-$(dirname "${BASH_SOURCE[0]}")/../build/warrant}
[[ -x $program ]] || program=warrant
program=$(realpath "$(command -v "$program")")

stage=$(mktemp -d)
trap 'rm -rf "$stage"' EXIT
export WARRANT_HOME=$stage/home

bold='' plain=''
if [[ -t 1 && -z ${NO_COLOR:-} ]]; then bold=$'\e[1;36m' plain=$'\e[0m'; fi

say() {
    printf '\n%s== %s%s\n' "$bold" "$1" "$plain"
}

# Shows a command, runs it, and insists on its exit status.
expect() {
    local wanted=$1 status=0 word
    shift
    printf '\n$ warrant'
    for word; do
        if [[ $word == *' '* ]]; then printf " '%s'" "$word"; else printf ' %s' "$word"; fi
    done
    printf '\n'
    "$program" "$@" || status=$?
    if ((status != wanted)); then
        echo "demo: that ended with status $status, not $wanted" >&2
        exit 1
    fi
}
