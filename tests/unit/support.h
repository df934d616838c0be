/* What all unit tests share. Each runs in a process of its own, in an empty current folder. */
#pragma once

#include "base/file.h"
#include "policy/project.h"

#include <check.h>
#include <string.h>

/* Check tells its runner of each assertion that holds, and property tests make millions. Under
 * sanitizers that swells the runner, which every later test copies and searches for leaks. */
#define _mark_point(file, line) ((void)0)

/* Both are fresh for each test. */
extern Pool *const pool;
extern Error *const why;

/* These define a test and add it to its file's suite. The body runs once for each `row`. */
#define TEST_TIMES(name, times)                                                                    \
    static void name(int row);                                                                     \
    __attribute__((constructor)) static void add_##name(void) {                                    \
        static const TTest test = {#name, name, __FILE__, __LINE__};                               \
        test_add(&test, times);                                                                    \
    }                                                                                              \
    static void name(__attribute__((unused)) int row)
#define TEST_EACH(name, table) TEST_TIMES(name, LENGTH(table))
#define TEST(name) TEST_TIMES(name, 1)

void test_add(const TTest *test, size_t times);

#define ASSERT_OK(call) ck_assert_msg(call, "%s: %.900s", #call, why->text)
#define ASSERT_HAS(text, part)                                                                     \
    ck_assert_msg(strstr(text, part), "\"%.900s\" lacks \"%s\"", text, part)
#define ASSERT_REFUSED(call, part)                                                                 \
    do {                                                                                           \
        ck_assert_msg(!(call), "%s succeeded; expected \"%s\"", #call, part);                      \
        ASSERT_HAS(why->text, part);                                                               \
    } while (0)
#define ASSERT_LIST(list, joined) ck_assert_str_eq(strings_join(pool, &(list), " "), joined)

typedef struct {
    const char *given;
    const char *expected;
} Example;

Buf buf_of(const char *text);
Strings words(const char *text);
const char *repeated(const char *text, size_t times);
/* `text` with its first `old`, which must be there, changed. */
const char *replaced(const char *text, const char *old, const char *new);

/* A generator that gives the same numbers for a seed on every machine. */
void random_seed(int seed);
size_t random_below(size_t bound);
bool one_in(size_t chances);
#define RANDOM_ITEM(array) ((array)[random_below(LENGTH(array))])
/* The numbers below `count`, in some order. */
size_t *random_order(size_t count);

/* The real path of the current folder, joined with `path`. */
const char *here(const char *path);
/* These make the folders above `path`, and replace what was there. A link's content is its target.
 */
void put(const char *path, FileKind kind, const char *content);
void put_file(const char *path, const char *content);
const char *content_of(const char *path);
/* Makes file modes bind this process even if it is root's. */
void obey_file_modes(void);

#define THREE_PROMISES "- G1: One.\n- G2: Two.\n- G3: Three.\n"

/* Writes a control side that makes THREE_PROMISES. A NULL manifest is left out. */
void put_project(const char *policy, const char *visible, const char *hidden);
MUST_CHECK bool load_project(Baseline *baseline);
