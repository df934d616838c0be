/* Git's plumbing on a real repository, which no agent in a cell has written. All that could make
 * these commands run a program is turned off even so. Their words are separated by spaces. */
#pragma once

#include "base/process.h"
#include "examiner/sandbox/sandbox.h"
#include "examiner/source/repository.h"

typedef struct {
    Repository real;
    const char *work_tree;
    /* As they were before the agent started: */
    const char *branch;    /* that is checked out, or "HEAD" */
    const char *head;      /* "" if it has no commit yet */
    const char *refs;      /* a line "ID NAME" for each */
    SandboxMount stand_in; /* the agent's repository, and the real objects that it borrows */
    SandboxMount objects;
} AgentGit;

typedef struct {
    const char *words;
    const Buf *input;
    const int *input_fd;
    const char *index; /* a file to use in the place of the real one */
    Strings variables; /* more of them, as NAME=value */
    bool as_caller;    /* with the user's own settings; only for what writes nothing */
    bool may_lack;     /* the status 1, by which git says "none", is no failure */
} GitCall;

/* `out` may be NULL. */
MUST_CHECK bool plumbing_run(Pool *pool, const AgentGit *git, GitCall call, Buf *out, Error *error);
/* What it prints, less the last newline; "" for none. */
MUST_CHECK bool plumbing_ask(Pool *pool, const AgentGit *git, const char *words,
                             const char **answer, Error *error);
/* The parts of what git prints under -z, empty ones too. They point into `out`. */
Strings plumbing_fields(Pool *pool, const Buf *out);
/* Fills in `branch` and `head` as they are now. */
MUST_CHECK bool plumbing_read_head(Pool *pool, AgentGit *git, Error *error);
/* Makes `ref` name `id`. If that name is taken, `ref` becomes a longer one. */
MUST_CHECK bool plumbing_add_ref(Pool *pool, const AgentGit *git, const char *id, const char **ref,
                                 Error *error);
/* `work` is such as "merge", if git is in the middle of one; else NULL. */
MUST_CHECK bool plumbing_find_unfinished(const AgentGit *git, const char **work, Error *error);
