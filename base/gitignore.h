/* Patterns as in .gitignore, for leaving paths out of a folder or selecting some. Compile them with
 * one of the ignore_compile functions, and then ask ignore_matches or ignore_selects. */
#pragma once

#include "base/vec.h"

typedef struct {
    Strings segments;
    bool anchored;     /* matched against the whole path, not the last name */
    bool folders_only; /* it ended in a slash */
    bool files_only;   /* honoured by ignore_selects; set by callers, never by a pattern */
    bool takes_back;   /* it began with "!" */
} IgnoreRule;

typedef VEC(IgnoreRule) Ignore;

/* The default rules, then `patterns`. The last rule that matches decides. */
Ignore ignore_compile(Pool *pool, const Strings *patterns);
/* Compiles `patterns` without the default rules. */
Ignore ignore_compile_bare(Pool *pool, const Strings *patterns);
/* Like ignore_compile_bare, but "./name" and "." mean what they would to a shell. */
Ignore ignore_compile_typed(Pool *pool, const Strings *patterns);
/* Whether the last rule that matches a file, or any folder above it, is one without "!". */
bool ignore_selects(const Ignore *ignore, const char *path);
/* Whether the path is left out. This does not look at the folders above it: as in git, the caller
 * must not descend into a folder that is left out. */
bool ignore_matches(const Ignore *ignore, const char *path, bool is_folder);
/* Version-control data is always left out; no pattern takes it back. */
bool ignore_is_version_control(const char *name);
