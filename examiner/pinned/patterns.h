/* Which files are pinned, by their paths alone: the defaults of defaults.h, then the policy's
 * `pinned`. Call pinned_compile first. */
#pragma once

#include "base/file_tree.h"
#include "policy/baseline.h"

/* A larger file is not read as text. */
#define PINNED_LARGEST_TEXT (32 * MIB)

typedef enum {
    PINNED_NOT,
    PINNED_TEST,    /* tests, fixtures, golden files */
    PINNED_HARNESS, /* runners' and linters' settings, hooks */
    PINNED_MIXED    /* build files, lock files, sources that can hold test modules */
} PinnedKind;

typedef struct PinnedPatterns PinnedPatterns;

/* The hand-written command of a visible shared check, and the folder of the workspace in which it
 * starts. */
typedef struct {
    const char *script;
    const char *folder; /* "." for the top, or NULL if it starts outside */
} CheckScript;

typedef VEC(CheckScript) CheckScripts;

const PinnedPatterns *pinned_compile(Pool *pool, const Baseline *baseline);
const CheckScripts *pinned_check_scripts(const PinnedPatterns *patterns);
PinnedKind pinned_kind(const PinnedPatterns *patterns, const char *path);
/* The kind that a file has by its own name, whatever folder it lies in. */
PinnedKind pinned_kind_of_name(const PinnedPatterns *patterns, const char *path);
/* Whether `path` lies in a folder of tests. */
bool pinned_is_among_tests(const PinnedPatterns *patterns, const char *path);
/* Whether a runner could load this test file if it were added, with no other file changed. */
bool pinned_is_loaded_unasked(const PinnedPatterns *patterns, const TreeFile *file);
/* Whether the policy unpins `path`: the last pattern of `pinned` that matches starts with "!". */
bool pinned_is_taken_back(const PinnedPatterns *patterns, const char *path);
/* Tells whether `tree` has any test. A new project has none. */
MUST_CHECK bool pinned_has_tests(const PinnedPatterns *patterns, const Tree *tree, bool *has_tests,
                                 Error *error);
