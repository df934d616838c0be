#!/bin/bash -p
# Wraps make or ninja in a cell.
#
# A snapshot has no file times, so these programs would take an old build product in it for up to
# date. The wrapper asks the real program which files it has a rule for, and backdates those that
# came with the snapshot, so that they are older than their sources. A file that was built in this
# cell or by setup keeps its time, and is not built again.
#
# If a rebuilt text file differs from the one that ships, the check would test the wrong text, so
# the wrapper ends the check.
#
# tool_wrappers.c puts the settings after the first line.
: "${program:?}" "${real:?}" "${workspace?}" "${snapshot_time:?}" "${product_time:?}"
: "${snapshot:?}" "${may_differ?}"

# Reads make's database (make -p). Prints each file that this call needs and that has both a recipe
# and a source. Files that autotools generate count only if the version that made them is
# installed, since a release is meant to build without it.
#
# Also prints each target that is named like a test, after one of these words:
#   run       its own recipe must run even if a file has its name
#   step      likewise, but a plain file of that name may be its product
#   implicit  the call names it, and a pattern rule gives its recipe
#   unknown   the call names it, and it has no rule
# shellcheck disable=SC2016 # the program is for awk
read_database='
    /^warrant-folder / { folder = substr($0, 16) }
    /^ACLOCAL = .*aclocal-[0-9.]+$/ { autotool = $NF }
    /^# Files$/ {
        in_files = 1
        has_autotools = system("command -v " (autotool ? autotool : "autoconf") " >/dev/null") == 0
    }
    !in_files { next }
    /^[^#\t]/ {
        rule = name = $0
        sub(/:.*/, "", name)
        is_usual = name ~ /^(tests?|check)$/
        is_test = name ~ /^([a-z0-9]+[-_])*(tests?|check|lint)([-_][a-z0-9]+)*$/
        is_goal = is_implicit = is_step = 0
        has_no_rule = last == "# Not a target:"
    }
    { last = $0 }
    /^#  Command line target/ { is_goal = 1 }
    /^#  Implicit rule search has been done/ { is_implicit = 1 }
    /^#  Phony target/ || /^#  File has not been updated/ { rule = "" }
    is_step && /^\t/ {
        # A folder of test data may be a product.
        if ($0 !~ /^[\t @-]*(mkdir|git|ln|cp|tar) /)
            print (rule ~ /: [^|]/ ? "step " : "run ") folder "/" name
        is_step = 0
    }
    /^$/ && rule != "" && is_goal && is_usual && has_no_rule { print "unknown " folder "/" name; rule = "" }
    /^#  recipe to execute/ && rule != "" && is_test {
        has_no_rule = 0
        if (is_goal) print (is_implicit ? "implicit " : "run ") folder "/" name
        is_step = is_usual && !is_goal && !is_implicit
    }
    /^#  recipe to execute/ && match(rule, /::? [^|]/) {
        target = substr(rule, 1, RSTART - 1)
        if (has_autotools || target !~ /(^|\/)(configure|aclocal\.m4|Makefile\.in|[^\/]*\.h\.?in)$/)
            print (target ~ /^\// ? "" : folder "/") target
    }'

# Reading a makefile runs its $(shell ...), which the real call then runs again. A second mkdir or
# ln would fail, so while we query make, those two are replaced by programs that do nothing.
make_inert_programs() {
    local draft
    [[ ! -d $inert ]] || return 0
    draft=$(command -p mktemp -d "$inert.XXXXXX") || return
    # shellcheck disable=SC2016 # for the new script to expand
    printf '%s\n' '#!/bin/sh' 'case "${0##*/} $*" in mkdir*" -p"* | ln*" -"*f*" "*)' \
        'PATH=/usr/bin:/bin exec "${0##*/}" "$@" ;; esac' >"$draft/mkdir"
    command -p chmod +x "$draft/mkdir"
    command -p ln -s mkdir "$draft/ln"
    # Another make may have been quicker.
    command -p mv -T "$draft" "$inert" || command -p rm -r "$draft"
}

# With -n and -t, make still runs the recipes that call make or remake a makefile. A shell that
# does nothing stops those, and leaves $(shell ...) outside recipes as it is.
make_targets() {
    local word inert=${TMPDIR:-/tmp}/.warrant-inert
    for word; do
        # Such a makefile can be read only once.
        case $word in */dev/fd/* | */proc/self/fd/* | --temp-stdin=*) return 0 ;; esac
    done
    make_inert_programs
    # shellcheck disable=SC2016 # for make to expand
    (PATH=$inert:$PATH LANGUAGE=C exec -a "$0" "$real" -n -t -k -p -j1 \
        --eval='$(info warrant-folder $(CURDIR))' --eval='%: override SHELL := /bin/true' "$@") |
        command -p awk "$read_database"
}

ninja_targets() {
    local option folder=. file=build.ninja
    while (($# > 0)); do
        OPTIND=1
        while getopts ':C:f:j:k:l:d:t:w:' option; do
            case $option in C) folder=$OPTARG ;; f) file=$OPTARG ;; t) return 0 ;; *) ;; esac
        done
        shift $((OPTIND > 1 ? OPTIND - 1 : 1))
    done
    cd -- "$folder" || return 0
    # shellcheck disable=SC2016 # the program is for awk
    "$real" -f "$file" -t targets all | command -p awk '
        !/: phony$/ { sub(/: [^:]*$/, ""); print (/^\// ? "" : ENVIRON["PWD"] "/") $0 }'
}

list_targets() {
    if [[ $program == make ]]; then make_targets "$@"; else ninja_targets "$@"; fi
}

# Runs find on just these paths, however many. The first word is its expression.
find_among() {
    local expression=$1
    shift
    (($# > 0)) || return 0
    printf '%s\0' "$@" |
        PATH=/usr/bin:/bin command -p xargs -0 sh -c "find $find_options \"\$@\" $expression" sh
}

# A folder has no time from the snapshot, so its files tell whether it came with that.
is_old_folder() {
    [[ -n $(command -p find "$1" -type f -print -quit) &&
        -z $(command -p find "$1" -type f -newermt "@$snapshot_time" -print -quit) ]]
}

is_as_shipped() {
    local path paths
    read -ra paths <<<"$KEEP_AS_SHIPPED"
    for path in "${paths[@]}"; do
        if [[ $1 -ef $workspace/$path ]]; then return 0; fi
    done
    return 1
}

# The folder `test` is no product of the rule that runs the tests.
is_folder_of_tests() {
    local line
    [[ ${1##*/} =~ ^(tests?|check)$ ]] || return 1
    for line in "${tests[@]}"; do
        if [[ $line == "run $1" || $line == "step $1" ]]; then return 0; fi
    done
    return 1
}

# Backdates the targets that came with the snapshot, and prints their files.
make_older() {
    local target files=() folders=() links=() shipped=()
    local touch="-writable -exec touch -d @$product_time {} +"
    for target; do
        if is_as_shipped "$target"; then
            shipped+=("$target")
        elif [[ -L $target && ! -e $target && $program == make ]]; then
            command -p rm -- "$target" || return
        elif [[ -L $target ]]; then
            links+=("$target")
        elif [[ -f $target ]]; then
            files+=("$target")
        elif [[ -d $target ]] && ! is_folder_of_tests "$target" && is_old_folder "$target"; then
            folders+=("$target")
        fi
    done
    find_among "-maxdepth 0 ! -newermt @$snapshot_time $touch -print" "${files[@]}" || return
    find_among "-maxdepth 0 ! -newermt @$snapshot_time -exec touch -d @$snapshot_time {} +" \
        "${shipped[@]}" || return
    find_among "-maxdepth 0 $touch" "${folders[@]}" || return
    find_among "-type f" "${folders[@]}" || return
    # A link to a backdated file is about to be made again, and would be in the way of `ln -s`.
    [[ $program == make ]] || return 0
    find_options=-L find_among \
        "-maxdepth 0 -type f ! -newermt @$product_time -writable -exec rm {} +" "${links[@]}"
}

# Makes these targets phony for this call alone. An option would pass on to the calls that it makes.
make_phony() {
    local file
    file=$(command -p mktemp) || return
    # shellcheck disable=SC2016 # for make to expand
    printf '%s\n' ".PHONY: $*" 'MAKEFILE_LIST :=' "MAKEFILES := $MAKEFILES" >"$file" || return
    [[ -n $MAKEFILES ]] || echo 'unexport MAKEFILES' >>"$file" || return
    export MAKEFILES="$file $MAKEFILES"
}

# Make would take a folder or a file that has the name of a test's target for that test's pass.
force_tests() {
    local line path phony=()
    for line; do
        path=${line#* }
        if [[ ! -e $path ]] || is_as_shipped "$path"; then continue; fi
        case $line in
        run\ *) phony+=("${path##*/}") ;;
        step\ *) [[ ! -d $path ]] || phony+=("${path##*/}") ;;
        implicit\ *) [[ ! -w $path ]] || command -p touch -d "@$product_time" "$path" || return ;;
        *) [[ ! -d $path ]] || stop "make has no rule for ${path##*/}, which is only a folder" ;;
        esac
    done
    ((${#phony[@]} == 0)) || make_phony "${phony[@]}"
}

# `may_differ` has a line for each pattern, after a + or a -. The last that matches decides.
is_let_differ() {
    local rule sign=-
    while IFS= read -r rule; do
        # shellcheck disable=SC2053 # it is a pattern
        if [[ $1 == ${rule:1} ]]; then sign=${rule:0:1}; fi
    done <<<"$may_differ"
    [[ $sign == + ]]
}

is_elf() {
    [[ $(command -p od -An -N4 -tx1 "$1") == " 7f 45 4c 46" ]]
}

# Whether a .d file lists dependencies for make. Source code in D and DTrace has the same ending.
is_dependency_list() {
    # shellcheck disable=SC2016 # the program is for awk
    command -p awk '
        /[;{}]/ || (!goes_on && !/^(#|[ \t\r]*$)/ && !/^[^=]*[^ ] ?:( |\r?$)/) { exit 1 }
        { goes_on = /\\\r?$/ }' <"$1"
}

compare_with_snapshot() {
    local path
    for path; do
        [[ -f $snapshot/$path && -e $workspace/$path ]] || continue
        command -p cmp -s "$snapshot/$path" "$workspace/$path" && continue
        is_elf "$snapshot/$path" && is_elf "$workspace/$path" && continue
        is_let_differ "$path" && continue
        if [[ $path == *.d ]] && is_dependency_list "$snapshot/$path"; then
            is_dependency_list "$workspace/$path" && continue
        fi
        stop "the snapshot's $path is not what $program builds. Delete it or bring it up to date, or \
the principal can name it under snapshot.exclude or snapshot.generated."
    done
}

# Advises on a failed build. A product that is still backdated was not rebuilt, which may be the
# cause. We never suggest keeping a compiled file as it ships.
explain_failure() {
    local path
    for path; do
        [[ -f $snapshot/$path ]] && is_elf "$snapshot/$path" && continue
        if [[ $workspace/$path -ot $snapshot/$path || ! -e $workspace/$path ]]; then
            echo "warrant: a snapshot has no times, so $program had to build its $path again. If" \
                "cells lack what builds it, the principal can add to warrant.yaml:" \
                "sandbox: {env: {KEEP_AS_SHIPPED: \"$path\"}}" >&2
            return
        fi
    done
}

find_options=
# The programs' own failures are not ours: the real call meets them too, and reports them.
found=$(list_targets "$@" </dev/null 2>/dev/null) ||
    stop "cannot ask $program what it builds; that needs awk"
[[ -n $found ]] || exec -a "$0" "$real" "$@"
targets=() tests=()
while IFS= read -r line; do
    if [[ $line == /* ]]; then targets+=("$line"); else tests+=("$line"); fi
done <<<"$found"
found=$(make_older "${targets[@]}") || stop "cannot make the snapshot's products older"
force_tests "${tests[@]}" || stop "cannot make the tests run"
[[ -n $found && -n $workspace ]] || exec -a "$0" "$real" "$@"
found=$(command -p xargs -d '\n' /usr/bin/env PATH=/usr/bin:/bin realpath \
    --relative-to="$workspace" <<<"$found") || stop "cannot find the snapshot's products"

(exec -a "$0" "$real" "$@")
status=$?
mapfile -t targets < <(command -p sed '\|^\.\./|d' <<<"$found")
# Only a step of setup lacks the shared folder, and setup_changes.c checks what setup leaves.
if [[ -d $workspace/../shared ]]; then
    compare_with_snapshot "${targets[@]}"
fi
if [[ $status != 0 && $program-$status != make-1 ]]; then
    explain_failure "${targets[@]}"
fi
exit "$status"
