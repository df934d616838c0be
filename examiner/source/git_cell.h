/* Starts a shell command in a cell, inside a repository of our own that borrows the builder's
 * objects and refs.
 *
 * Git sees nothing else of the builder's repository there: no configuration, hooks, attributes,
 * grafts or replace refs. git.h reads what the command prints. */
#pragma once

#include "examiner/sandbox/sandbox.h"
#include "examiner/source/source_spec.h"
#include "examiner/source/submodules.h"

/* The IDs of two commits to merge. The cell's repository then holds only the objects that the merge
 * needs, and GIT_MERGED names the merged tree. Zeroed, it asks for no merge. */
typedef struct {
    const char *from;
    const char *into;
} GitMerge;

#define GIT_MERGED "MERGED_TREE"

typedef struct {
    const char *command;
    GitMerge merge;
    Submodules modules; /* whose objects the repository borrows too */
} GitTask;

typedef struct {
    JobHandle job_handle;
    int stream; /* the command's standard input and output */
} GitCell;

/* The workspace must lie in a work tree or a bare repository. The pool ends the cell. */
MUST_CHECK bool git_cell_start(Pool *pool, const Project *project, Source source, GitTask task,
                               GitCell **cell, Error *error);
/* Whether a revision is spelt like a commit's ID, whole or abbreviated. */
bool git_reads_as_id(const char *rev);
