/* Which paths of a folder are left out: gitignore patterns, after the defaults. */
#pragma once

#include "base/vec.h"

typedef struct {
    Strings segments;
    bool anchored;     /* matched against the whole path, not the last name */
    bool folders_only; /* it ended in a slash */
    bool files_only;   /* for ignore_selects; no pattern sets it */
    bool takes_back;   /* it began with "!" */
} IgnoreRule;

typedef VEC(IgnoreRule) Ignore;

/* The default rules, then `patterns`. The last rule that matches decides. */
Ignore ignore_compile(Pool *pool, const Strings *patterns);
/* Only `patterns`. */
Ignore ignore_compile_bare(Pool *pool, const Strings *patterns);
/* The same, but "./name" and "." mean what they would to a shell. */
Ignore ignore_compile_typed(Pool *pool, const Strings *patterns);
/* Whether the last rule that matches a file, or any folder above it, is one without "!". */
bool ignore_selects(const Ignore *ignore, const char *path);
/* As in git, the caller does not look inside a folder that is left out. */
bool ignore_matches(const Ignore *ignore, const char *path, bool is_folder);
/* Version-control data is always left out; no pattern takes it back. */
bool ignore_is_version_control(const char *name);
