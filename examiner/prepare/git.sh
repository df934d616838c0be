#!/bin/bash -p
# Wraps git in a cell.
#
# The workspace's .git leads to a folder of the cell's own, which starts empty. The first call
# fills it with one commit of the snapshot. So a check that never asks git pays nothing, and no step
# of setup can change what git tells a check.
#
# tool_wrappers.c puts the settings after the first line.
: "${real:?}" "${workspace?}" "${snapshot:?}" "${snapshot_time:?}" "${tag?}" "${has_own_git?}"
: "${exec_server:?}" "${runner:?}"

repository=$workspace/../git

# The branch is not called main, or a check of what differs from main would pass on nothing.
# No attribute of the builder's may change a file's bytes, or hide it from a search. Files are
# added by name, so that no .gitignore and no inner repository has a say. Sizes and times are
# the same in the workspace as in the snapshot, so `git status` need not read the files.
# shellcheck disable=SC2016 # for the inner shell to expand
fill='
    set -o pipefail
    git() { "$real" -c core.compression=0 -c core.bigFileThreshold=1 -c core.fsync=none "$@"; }
    [[ ! -e $GIT_DIR/filled ]] || exit 0
    mkdir -p "$GIT_DIR"/{objects,refs/heads,refs/tags,info,hooks}
    echo "ref: refs/heads/snapshot" >"$GIT_DIR/HEAD"
    printf "%s\n" "[core]" "repositoryFormatVersion = 0" "bare = false" "checkStat = minimal" \
        "trustCtime = false" "protectNTFS = false" "[gc]" "auto = 0" \
        "[user]" "name = warrant" "email = warrant@localhost" >"$GIT_DIR/config"
    echo "* -text -ident !eol !filter !diff !working-tree-encoding" >"$GIT_DIR/info/attributes"
    cd "$GIT_WORK_TREE"
    # Git passes over a name that it refuses with no more than a warning.
    complaints=$(find . -name .git -prune -o ! -type d -printf "%P\0" |
        git update-index --add -z --stdin 2>&1) || complaints+=" (it failed)"
    [[ -z $complaints ]] || { echo "$complaints"; exit 1; }
    tree=$(git write-tree)
    commit=$(git commit-tree -m Snapshot "$tree")
    echo "$commit" >"$GIT_DIR/refs/heads/snapshot"
    [[ -z $tag ]] || git tag -a -m "$tag" -- "$tag"
    : >"$GIT_DIR/filled"'

fill_repository() {
    command -p env -i PATH=/usr/bin:/bin real="$real" tag="$tag" \
        GIT_CONFIG_NOSYSTEM=1 GIT_DIR="$repository" GIT_WORK_TREE="$snapshot" \
        GIT_{AUTHOR,COMMITTER}_DATE="$snapshot_time +0000" \
        flock "$repository" bash -ec "$fill" </dev/null >&2
}

# Finds git's command, and the folder in which git will look for a repository.
folder=$PWD
names_repository=${GIT_DIR:+yes}
for ((i = 1; i <= $#; i++)); do
    case ${!i} in
    -C)
        i=$((i + 1))
        if [[ ${!i} == /* ]]; then folder=${!i}; else folder+=/${!i}; fi
        ;;
    --git-dir) names_repository=yes i=$((i + 1)) ;;
    --git-dir=*) names_repository=yes ;;
    -c | --work-tree | --namespace | --config-env) i=$((i + 1)) ;;
    --version) break ;;
    -*) ;;
    *) break ;;
    esac
done
command=${!i}

lies_in() {
    [[ $(command -p realpath -m -- "$folder")/ == "$(command -p realpath -m -- "$1")"/* ]]
}

if [[ -z $workspace || $command == --version || $command == version ]]; then
    exec -a "$0" "$real" "$@"
fi

if [[ -e $exec_server ]]; then
    # Under split the files are in the other cell, so git runs there.
    if lies_in "$workspace"; then
        [[ $PWD/ == "$workspace"/* ]] || cd "$workspace" || exit
        exec "$runner" git "$@"
    fi
elif [[ -d $repository ]]; then
    # While it fills the repository, git may start itself by name.
    if [[ ! -e $repository/filled && $GIT_WORK_TREE != "$snapshot" ]] && ! fill_repository; then
        stop "cannot make a git repository of the snapshot"
    fi
    # An archive can bring a .git of the builder's.
    if [[ -n $has_own_git && -z $names_repository ]] && lies_in "$workspace"; then
        export GIT_DIR=$repository GIT_WORK_TREE=$workspace
    fi
fi

case $command in
ls-files | ls-tree | grep)
    if [[ -n $WARRANT_CHECK_DIR && " $* " != *" --no-index "* ]] && lies_in "$WARRANT_CHECK_DIR" &&
        ! "$real" "${@:1:i-1}" rev-parse --git-dir &>/dev/null; then
        stop "git $command ran in the check's own folder. Give the check \"cwd: workspace\"."
    fi
    ;;
esac
exec -a "$0" "$real" "$@"
