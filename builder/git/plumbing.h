/* Git's plumbing on the real repository, which no agent in a cell has written. All that could make
 * these commands run a program is turned off even so. Their words are separated by tabs. */
#pragma once

#include "base/process.h"
#include "examiner/source/repository.h"

typedef struct {
    Repository real;
    const char *workspace;
    const char *branch; /* that is checked out, or "HEAD" */
    const char *head;   /* "" if it has no commit yet */
} AgentGit;

/* `input` is a file, or NULL. */
MUST_CHECK bool plumbing_run(Pool *pool, const AgentGit *git, const char *words, const int *input,
                             Exit *exit, Error *error);
/* What it prints, less the last newline. The status 1, by which git says "none", is no failure. */
MUST_CHECK bool plumbing_ask(Pool *pool, const AgentGit *git, const char *words,
                             const char **answer, Error *error);
MUST_CHECK bool plumbing_tell(const AgentGit *git, const char *words, const int *input,
                              Error *error);
