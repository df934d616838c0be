# shellcheck shell=bash
# The tripwire for a test in C or C++ that uses assert(). ctest.sh and the listeners share it.

# Whether the source calls the C library's assert. A test, or a helper of the tests, may have its own.
relies_on_assert() {
    local own='#\s*(define|undef)\s+assert\b|#\s*define\s+NDEBUG' helpers=()
    grep -qE '^\s*#\s*include\s*<(assert\.h|cassert)>' "$1" || return
    grep -qE '\bassert\s*\(' "$1" || return
    [[ ! $1 =~ (^|/)tests?/[^/]*$ ]] || helpers=("${1%/*}"/*.{h,hpp})
    ! grep -qsE "$own" "$1" "${helpers[@]}"
}

# Prints a program that must fail. It includes the test, and with it any header that redefines assert.
print_false_assertion() {
    printf '%s\n' '#define main warrant_main' "#include \"$1\"" '#undef main' \
        'int main(void) { assert(0); return 0; }'
}
