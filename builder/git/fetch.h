/* Fetches what an agent has left in its private repository: the names of its commits, and a pack of
 * them. That repository's settings can make git run anything, so git runs there only in a cell, and
 * nothing in the result is trusted. */
#pragma once

#include "builder/git/plumbing.h"
#include "examiner/prepare/staging_folder.h"

#define TIP_STASH "stash"

typedef struct {
    const char *id;   /* hexadecimal */
    const char *name; /* one word: a branch's full name, "HEAD" if that is detached, or TIP_STASH */
} Tip;

typedef struct {
    const char *branch; /* that the agent left checked out, or "HEAD" */
    VEC(Tip) tips;      /* only those that are new or have moved; stashes first, from the newest */
    int pack;           /* a file at the pack's start, open until the pool ends */
} Fetched;

MUST_CHECK bool fetch_commits(Pool *pool, const AgentGit *git, const Stage *stage, Fetched *fetched,
                              Error *error);
