#!/bin/bash -p
# Cargo starts each test program through this, which logs its output as cargo_report.h reads it.
# shellcheck source=examiner/test_names/log.sh
. /warrant/listeners/log.sh

unset "$WARRANT_CARGO_RUNNER" WARRANT_CARGO_RUNNER
# A documentation test has no such ending.
[[ $1 =~ /([^/]+)-[0-9a-f]{16}$ ]] || exec "$@"
crate=$CARGO_PKG_NAME/${BASH_REMATCH[1]}
[[ ! " $* " =~ \ (--list|--bench|--format|--color[=\ ]always|-Z) ]] || exec "$@"

# With -q the program prints dots. Its summary then speaks for all the tests that it lists.
list_tests() {
    "$@" --list --format=terse --ignored | command -p sed -n 's/\(.*\): test$/test \1 ... ignored/p'
    "$@" --list --format=terse | command -p sed -n 's/\(.*\): test$/test \1 ... ok/p'
}

print_report() {
    local heading
    heading=$(command -p grep -am1 -E '^running [0-9]+ tests?$' "$scratch")
    echo "warrant-mark: start --test $crate"
    if [[ -n $heading && " $* " =~ \ (-q|--quiet)\  ]]; then
        echo "$heading"
        list_tests "$@" </dev/null 2>/dev/null
    fi
    command -p cat "$scratch"
    printf '\nwarrant-mark: %s\n' "status $status" 'done'
}

start_run cargo
# A pipe would stay open for as long as any process that a test has left behind.
"$@" >"$scratch"
status=$?
command -p cat "$scratch"
print_report "$@" | command -p sed 's/^/text /' | add_to_log
end_run
exit "$status"
