# shellcheck shell=bash
# What the listeners in bash share: writing the log of log.h.
log_folder=/warrant/report
# Has a file for each object that GCC has made of a test, which tells how.
# shellcheck disable=SC2034
compiled_folder=$log_folder/compiled

# Any other program is under test, and may change the way in which it ends.
is_named_like_test() {
    [[ $1 =~ (/(unit|run)?|[-_.])tests?([-_.0-9][^/]*|/[^/]+)?$ ]]
}

# Prints the folder in which these arguments have ctest run.
ctest_folder() {
    local folder=.
    [[ ! " $* " =~ \ --test-dir[=\ ]([^ ]+) ]] || folder=${BASH_REMATCH[1]}
    command -p realpath -m -- "$folder"
}

# Whether a runner is at work in a process that has started this one.
is_nested() {
    local process=$$ status
    while ((process > 1)); do
        [[ ! -e $log_folder/running-$process ]] || return 0
        read -r status <"/proc/$process/stat" || return 0
        read -r _ process _ <<<"${status##*) }"
    done
    return 1
}

# Sets `scratch` to a file that the run may use.
start_run() {
    scratch=$log_folder/running-$$
    : >"$scratch"
    echo "$$ start $1" >>"$log_folder/names"
}

# Takes lines without the ID. Each is written by itself, since other runs may be writing too.
add_to_log() {
    # shellcheck disable=SC2016 # the program is for awk
    command -p awk -v id=$$ '{ print id, $0; fflush() }' >>"$log_folder/names"
}

end_run() {
    echo "$$ end" >>"$log_folder/names"
    command -p rm -f "$log_folder/running-$$"
}
