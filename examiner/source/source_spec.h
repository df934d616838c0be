/* Names what a snapshot is to be taken of: a folder, an archive, or a commit. */
#pragma once

#include <stdbool.h>

typedef struct {
    const char *workspace; /* a real path */
    const char *rev;       /* or NULL */
    bool is_bare;          /* run git without a cell */
    const char *into;      /* the revision into which `rev`, or HEAD, is merged; or NULL */
    bool may_be_new;       /* a commit that lacks the workspace's folder gives an empty tree */
} Source;
