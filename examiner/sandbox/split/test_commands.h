/* Tells from a command's words whether it runs tests, and which files it would take for tests. */
#pragma once

#include "base/buf.h"
#include "base/vec.h"

typedef struct {
    const char *name;
    const char *patterns; /* of the names of its test files, with spaces between */
    bool runs_a_recipe;   /* the workspace says what it does, as with `make test` */
    Strings arguments;
} TestRun;

/* `words` come from shell_unwrap. False if they start no known test runner, or only ask one for its
 * version or its help. */
bool test_run_of(const Strings *words, TestRun *run);
/* Whether the file is named as any runner's tests are. */
bool test_is_named(const char *path);
/* Whether the file is named as this runner's tests are. */
bool test_run_takes(const TestRun *run, const char *path);
/* The arms of a shell's `case "PROGRAM FIRST_ARGUMENT"`. Each sets $patterns for one runner. */
void test_commands_add_cases(Buf *script);
/* Whether a program is one of the space-separated `list`, whatever its folder and its version. */
bool program_is_among(const char *program, const char *list);
bool program_is_interpreter(const char *program);
