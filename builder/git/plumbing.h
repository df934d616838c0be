/* Git's plumbing commands, run by way of base/host_git.h on the user's real repository. The words
 * of a command are given as one string, separated by spaces. */
#pragma once

#include "base/host_git.h"
#include "examiner/sandbox/sandbox.h"
#include "examiner/source/repository.h"

/* A real repository, and what an agent gets in its place. */
typedef struct {
    Repository real;
    const char *work_tree;
    /* These three are as they were before the agent started. */
    const char *branch;    /* the full name of the branch that is checked out, or "HEAD" */
    const char *head;      /* "" if that branch has no commit yet */
    const char *refs;      /* a line "ID NAME" for each */
    SandboxMount stand_in; /* the agent's private repository */
    SandboxMount objects;  /* the real objects, which the private repository borrows */
} AgentGit;

typedef struct {
    const char *words;
    const Buf *input;
    const int *input_fd;
    const char *index;  /* a file to use instead of the real index */
    Strings variables;  /* more of them, as NAME=value */
    bool as_user;       /* see HOST_GIT_AS_USER; only for commands that write nothing */
    bool may_find_none; /* accept the status 1, by which git says that it found nothing */
} GitCall;

/* `out` may be NULL. */
MUST_CHECK bool plumbing_run(Pool *pool, const AgentGit *git, GitCall call, Buf *out, Error *error);
/* `answer` is git's output without its last newline, or "" if git found nothing. */
MUST_CHECK bool plumbing_ask(Pool *pool, const AgentGit *git, const char *words,
                             const char **answer, Error *error);
/* The fields of what git prints under -z, empty ones too. They point into `out`. */
Strings plumbing_fields(Pool *pool, const Buf *out);
/* The path for a temporary index of this process. The caller removes the file. */
const char *plumbing_temporary_index(Pool *pool, const AgentGit *git);
/* Sets `branch` and `head` to what they are now. */
MUST_CHECK bool plumbing_read_head(Pool *pool, AgentGit *git, Error *error);
/* Makes a ref that points to `id`. If the name `ref` is taken, it is changed to a longer one. */
MUST_CHECK bool plumbing_add_ref(Pool *pool, const AgentGit *git, const char *id, const char **ref,
                                 Error *error);
/* Sets `operation` to a word such as "merge" if git is in the middle of one, and else to NULL. */
MUST_CHECK bool plumbing_find_unfinished(const AgentGit *git, const char **operation, Error *error);
