#!/bin/bash
# Runs a command with its output added to $WARRANT_REPORT, and shows that as it comes, less the lines
# that are meant for the report's reader. A pipe would stay open for as long as any process that a
# test has left behind.
logged() {
    local status
    : >"$WARRANT_REPORT"
    {
        local self=$BASHPID
        tail -n +1 -f -s 0.05 --pid="$self" "$WARRANT_REPORT" &
        "$@" >>"$WARRANT_REPORT" 2>&1
    } | grep --line-buffered -av '^warrant-mark: '
    status=${PIPESTATUS[0]}
    mark 'done'
    return "$status"
}

mark() {
    printf '\nwarrant-mark: %s\n' "$1" >>"$WARRANT_REPORT"
}
