/* The one way to fail: return false, and say why in the caller's Error.
 *
 * The macros below are all false, so that a function can `return FAIL(...)`. A function reports its
 * error or returns it, never both; only cli/dispatch.c reports. */
#pragma once

#include "base/pool.h"

enum { ERROR_TEXT_SIZE = 2048 };

typedef struct {
    char text[ERROR_TEXT_SIZE];
    char advice[ERROR_TEXT_SIZE]; /* what the user can do about it, or empty */
    bool damage;                  /* stored records were found altered or missing */
    bool is_no;                   /* the answer is a plain no, so the exit status is 1 */
    bool lacks_extra; /* nothing is wrong but that this build was made without an extra */
    bool lost_race;   /* another writer came first: read again, and decide again */
    bool for_builder; /* a builder may see the text: see FAIL_OPENLY */
} Error;

#define FAIL(error, ...) (error_set(error, __VA_ARGS__), false)
/* Adds ": " and the text of errno. errno keeps its value. */
#define FAIL_ERRNO(error, ...) (error_set_errno(error, __VA_ARGS__), false)
/* Puts context and ": " before an error on its way up. */
#define FAIL_WITHIN(error, ...) (error_add_context(error, __VA_ARGS__), false)
#define FAIL_ADVISING(error, ...) (error_set_advice(error, __VA_ARGS__), false)
/* Lets a builder see an error, which must hold nothing of a hidden check. Adding context or advice
 * afterwards withholds the error again. */
#define FAIL_OPENLY(error) ((error)->for_builder = true, false)
#define FAIL_AS_NO(error) ((error)->is_no = true, false)

PRINTF_LIKE(2, 3) void error_set(Error *error, const char *format, ...);
PRINTF_LIKE(2, 3) void error_set_errno(Error *error, const char *format, ...);
PRINTF_LIKE(2, 3) void error_add_context(Error *error, const char *format, ...);
PRINTF_LIKE(2, 3) void error_set_advice(Error *error, const char *format, ...);
