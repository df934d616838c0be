# shellcheck shell=bash
# wrappers.c puts this before git.sh and build.sh.

# A status can be lost, as in `git ls-files | xargs grep`, so this ends the whole command.
stop() {
    local status session
    echo "warrant: $1" >&2
    read -r status </proc/$$/stat
    read -r _ _ _ session _ <<<"${status##*) }"
    if ((session > 1)); then
        kill -KILL -- "-$session"
    fi
    exit 128
}
