# shellcheck shell=bash
# Tripwires for a project with macros that are named like assertions. cargo.sh and the listeners share
# them. Such a macro may be in force in one module alone, so every file with tests gets its own.

has_own_assertions() {
    local name='(r#)?assert(_eq|_ne)?\b'
    grep -rqzE --include='*.rs' --exclude-dir=.warrant-deps -e "macro_rules!\s*$name" \
        -e "\bas\s+$name\s*[;,}]" -e "proc_macro\]\s*pub fn $name" "$1"
}

# Takes the start of their names, and a folder. A file gets only the assertions that it makes.
add_to_all_tests() {
    local file claim
    while IFS= read -rd '' file; do
        for claim in 'assert!(1 > 2)' 'assert_eq!(1, 2)' 'assert_ne!(1, 1)'; do
            grep -qE "(^|[^_:[:alnum:]])${claim%%(*}" "$file" || continue
            printf '\n#[test] fn %s_%s() { %s; }\n' "$1" "${claim%%!*}" "$claim" >>"$file"
        done
    done < <(grep -rlZE --include='*.rs' --exclude-dir={.warrant-deps,vendor,target} '^\s*#\[(\w+::)?test\b' "$2")
}
