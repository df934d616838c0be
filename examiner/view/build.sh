#!/bin/bash -p
# Stands before make or ninja in a cell.
#
# A snapshot has no times, so these would take an old product in it for up to date. This asks the
# real program which files it has a rule for, and makes those that came with the snapshot older
# than their sources. What was built since then keeps its time, and is not built again.
#
# wrappers.c puts the settings after the first line.
: "${program:?}" "${real:?}" "${workspace?}" "${snapshot_time:?}" "${product_time:?}" "${lists:?}"

# From make's database, each file that this call needs, and that has both a recipe and a source.
# The files of autotools count only if the version that made them is installed: a release is meant
# to build without it.
# shellcheck disable=SC2016 # the program is for awk
read_database='
    /^warrant-folder / { folder = substr($0, 16) }
    /^ACLOCAL = .*aclocal-[0-9.]+$/ { autotool = $NF }
    /^# Files$/ {
        in_files = 1
        has_autotools = system("command -v " (autotool ? autotool : "autoconf") " >/dev/null") == 0
    }
    !in_files { next }
    /^[^#\t]/ { rule = $0 }
    /^#  Phony target/ || /^#  File has not been updated/ { rule = "" }
    /^#  recipe to execute/ && match(rule, /::? [^|]/) {
        target = substr(rule, 1, RSTART - 1)
        if (has_autotools || target !~ /(^|\/)(configure|aclocal\.m4|Makefile\.in|[^\/]*\.h\.?in)$/)
            print (target ~ /^\// ? "" : folder "/") target
    }'

# With -n and -t, make still runs the recipes that call make or remake a makefile. A shell that
# does nothing stops those, and leaves $(shell ...) outside recipes as it is.
make_targets() {
    local word
    for word; do
        # Such a makefile can be read only once.
        case $word in */dev/fd/* | */proc/self/fd/* | --temp-stdin=*) return ;; esac
    done
    # shellcheck disable=SC2016 # for make to expand
    (LANGUAGE=C exec -a "$0" "$real" -n -t -k -p -j1 --eval='$(info warrant-folder $(CURDIR))' \
        --eval='%: override SHELL := /bin/true' "$@") | command -p awk "$read_database"
}

ninja_targets() {
    local option folder=. file=build.ninja
    while (($# > 0)); do
        OPTIND=1
        while getopts ':C:f:j:k:l:d:t:w:' option; do
            case $option in C) folder=$OPTARG ;; f) file=$OPTARG ;; t) return ;; *) ;; esac
        done
        shift $((OPTIND > 1 ? OPTIND - 1 : 1))
    done
    cd -- "$folder" || return
    # shellcheck disable=SC2016 # the program is for awk
    "$real" -f "$file" -t targets all | command -p awk '
        !/: phony$/ { sub(/: [^:]*$/, ""); print (/^\// ? "" : ENVIRON["PWD"] "/") $0 }'
}

# Reads paths. Prints those that it has made older, as paths of the workspace. A link to one of
# them is about to be made again too, and is removed, since `ln -s` will not replace it.
make_older() {
    # shellcheck disable=SC2016 # for the inner shell to expand
    PATH=/usr/bin:/bin command -p xargs -r -d '\n' sh -c '
        snapshot_time=$1 product_time=$2 workspace=$3 program=$4
        shift 4
        find "$@" -maxdepth 0 -type f ! -newermt "@$snapshot_time" \
            -exec touch -d "@$product_time" {} + -exec realpath --relative-to="$workspace" {} +
        if [ "$program" = make ]; then
            find -L "$@" -maxdepth 0 -xtype l -type f ! -newermt "@$product_time" -exec rm {} +
        fi
    ' sh "$snapshot_time" "$product_time" "${workspace:-/}" "$program"
}

targets=$("${program}_targets" "$@" </dev/null 2>/dev/null)
if [[ -n $targets ]]; then
    targets=$(make_older <<<"$targets" 2>/dev/null)
fi
# Only a step of setup lacks the shared folder. restore.c reads these lists and removes them.
if [[ -n $targets && -n $workspace && ! -d $workspace/../shared ]]; then
    command -p mkdir -p "$workspace/$lists"
    printf '%s\n' "$targets" >"$(command -p mktemp -p "$workspace/$lists")"
fi
exec -a "$0" "$real" "$@"
