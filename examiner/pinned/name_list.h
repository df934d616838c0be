/* Lists of names, written as one text with spaces between them. A name may hold shell wildcards. */
#pragma once

#include "base/map.h"
#include "base/vec.h"

/* Whether `name` matches an entry of `list`. For frequent questions, a NameSet is faster. */
bool name_among(const char *name, const char *list);

typedef struct {
    const char *pattern;
    size_t head; /* how many plain bytes it starts with */
    size_t tail; /* how many it ends with */
    size_t length;
} NamePattern;

/* For a list that is asked about every file of a tree. */
typedef struct {
    Map plain;
    VEC(NamePattern) patterns;
} NameSet;

NameSet name_set(Pool *pool, const char *list);
bool name_set_has(const NameSet *set, const char *name);
