/* What compilers say of a mutant, and what tests say of one that runs. */
#include "extras/mutation/program/diagnostics.h"
#include "tests/unit/support.h"

typedef struct {
    const char *path;
    const char *output;
} Said;

static const Said REJECTIONS[] = {
    {"src/a.c", "cc -c a.c\na.c:1:28: error: invalid operands to binary *\nmake: *** Error 1\n"},
    {"a.c", "\033[01m\033[K../a.c:1:28:\033[m\033[K \033[01;31m\033[Kerror: \033[m\033[Kinvalid"},
    {"a b.h", "In file included from a.c:1:\n/w/a b.h:3:1: fatal error: too many errors\r\n"},
    {"a.cc", "a.cc:9:14:   required from here\n/usr/include/c++/12/x.h:3:2: error: no match\n"},
    {"m.rs", "error[E0369]: cannot subtract\n --> src/m.rs:1:25\n  |\n"},
    {"m.rs", "src/m.rs:1:25: error[E0369]: cannot subtract\n"},
    {"m.go", "# shop\n./m.go:2:19: invalid operation\nFAIL\tshop [build failed]\n"},
    {"M.java", "M.java:1: error: bad operand types for binary operator '-'\n"},
    {"M.java", "[ERROR] /w/src/M.java:[1,23] bad operand types\n"},
    {"m.kt", "e: file:///w/m.kt:3:9 Unresolved reference\n"},
    {"m.ts", "m.ts(1,9): error TS2362: The left-hand side\n"},
    {"m.ts", "\033[96mm.ts\033[0m:\033[93m1\033[0m:\033[93m9\033[0m - \033[91merror\033[0m TS2362"},
    {"M.cs", "/w/M.cs(4,17): error CS0019: Operator '-' cannot be applied\n"},
};

TEST_EACH(a_compilers_error_in_the_mutated_file_is_found, REJECTIONS) {
    const Buf output = buf_of(REJECTIONS[row].output);
    ck_assert(diagnostics_reject(&output, REJECTIONS[row].path));
}

static const Said KILLS[] = {
    {"a.c", "a.c:3:5: warning: unused variable\napp: a.c:7: main: Assertion `x' failed.\n"},
    {"a.c", "a.c:12:5: runtime error: signed integer overflow\n"},
    {"a.c", "data.c:1:2: error: expected by the test\n"},
    {"m.rs", "warning: unused variable\n --> src/m.rs:1:25\nthread 't' panicked at m.rs:4:5:\n"},
    {"m.go", "    m.go:12: got 1\npanic: index\n\t/w/m.go:12 +0x1d\n"},
    {"M.java", "[WARNING] /w/M.java:[1,23] unchecked\n\tat M.main(M.java:1)\n"},
    {"m.kt", "w: file:///w/m.kt:3:9 Variable is never used\n\tat MKt.main(m.kt:3)\n"},
    {"m.ts", "    at sum (/w/m.ts:1:9)\n"},
    {"sign", "sign:1:2: error: wrong\n"},
    {"a.c", ""},
};

TEST_EACH(a_warning_or_a_failed_test_is_no_such_error, KILLS) {
    const Buf output = buf_of(KILLS[row].output);
    ck_assert(!diagnostics_reject(&output, KILLS[row].path));
}
