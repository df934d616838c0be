/* What is found wrong with a store. After MOST_PROBLEMS, one last error says that the rest is
 * unchecked, and problems_are_full tells the callers to stop. */
#pragma once

#include "base/json.h"

#define SUBJECT_STORE "store"
enum { MOST_PROBLEMS = 500000 };

typedef enum { LEVEL_WARNING, LEVEL_ERROR } Level;

typedef struct {
    Level level;
    const char *subject; /* a record's ID, or SUBJECT_STORE */
    const char *message; /* one clean line */
} Problem;

typedef struct {
    Pool *pool;
    const char *subject; /* of those added next. It is not copied */
    VEC(Problem) list;
    size_t errors;
    size_t warnings;
} Problems;

PRINTF_LIKE(3, 4) void problems_add(Problems *problems, Level level, const char *format, ...);
bool problems_are_full(const Problems *problems);
