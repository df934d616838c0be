# shellcheck shell=bash
# tool_wrappers.c puts this before git.sh and build.sh.

# An exit status can be lost, as in `git ls-files | xargs grep`, so this kills the whole command.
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
