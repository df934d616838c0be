/* Reads objects from the builder's repository, through `git cat-file --batch` in a cell (see
 * git_cell.h). Each object is hashed against its ID here, since git hands back a swapped object
 * without complaint.
 *
 * Call git_start, and then git_ask, git_receive and git_read for each object. The git_run functions
 * stand alone: they run another command in the place of cat-file. */
#pragma once

#include "base/file.h"
#include "examiner/source/git_cell.h"

typedef struct Git Git;

typedef struct {
    const char *id;
    const char *type;
    uint64_t size;
} GitObject;

/* The workspace must lie in a work tree or a bare repository. `merge` may be zeroed. The pool ends
 * the cell. */
MUST_CHECK bool git_start(Pool *pool, const Project *project, Source source, GitMerge merge,
                          Git **git, Error *error);

/* Like git_start with no merge, but git can also read the objects of these submodules. */
MUST_CHECK bool git_start_with(Pool *pool, const Project *project, Source source,
                               const Submodules *modules, Git **git, Error *error);

/* Runs a shell command in the cell's repository, and gives the first line that it prints. */
MUST_CHECK bool git_run(Pool *pool, const Project *project, Source source, const char *command,
                        const char **line, Error *error);
/* Like git_run, but appends all lines up to the first empty one. The command finds the revision, or
 * HEAD, in $8. It must read all of `input`, which may be NULL, before it prints. */
MUST_CHECK bool git_run_lines(Pool *pool, const Project *project, Source source,
                              const char *command, const Buf *input, Strings *lines, Error *error);
/* Like git_run_lines, with the objects of these submodules. The command cannot use $8. */
MUST_CHECK bool git_run_lines_with(Pool *pool, const Project *project, Source source,
                                   const Submodules *modules, const char *command, const Buf *input,
                                   Strings *lines, Error *error);

/* How many objects may be asked for before the first is received. */
enum { GIT_MOST_ASKED = 128 };
MUST_CHECK bool git_ask(Git *git, const char *name, Error *error);
MUST_CHECK bool git_receive(Pool *pool, Git *git, const char *name, GitObject *object,
                            Error *error);
/* The hash is checked only after the sink has had the bytes, so discard them if this fails. */
MUST_CHECK bool git_read(Git *git, const GitObject *object, Sink sink, Error *error);
