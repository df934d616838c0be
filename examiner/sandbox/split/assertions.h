/* Whether code in a command's argument judges the builder's work, or only runs it. */
#pragma once

#include <stdbool.h>

typedef enum {
    ASSERTS_NOTHING,
    ASSERTS,
    /* The script holds an expected answer and also starts the builder's code, which could read the
     * answer from the shell's command line. */
    ASSERTS_AN_ANSWER,
} Assertions;

Assertions assertions_in_shell(const char *script);
/* For the code of any other interpreter. */
bool assertions_in_code(const char *code);
