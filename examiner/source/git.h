/* Objects from the builder's repository, read by `git cat-file --batch` in a cell.
 *
 * That git sees the repository's objects and refs and nothing else of it: no configuration, hooks,
 * attributes, grafts or replace refs. Each object is hashed against its ID here, since git hands
 * back a swapped one without a word. */
#pragma once

#include "base/file.h"
#include "examiner/source/source.h"
#include "examiner/source/submodules.h"

typedef struct Git Git;

typedef struct {
    const char *id;
    const char *type;
    uint64_t size;
} GitObject;

/* Two commits' IDs. A git that is given them knows only the objects of their merge, whose tree it
 * calls GIT_MERGED. */
typedef struct {
    const char *from;
    const char *into;
} GitMerge;

#define GIT_MERGED "MERGED_TREE"

/* The workspace lies in a work tree or a bare repository. `merge` may be zero. The pool ends the
 * cell. */
MUST_CHECK bool git_start(Pool *pool, const Project *project, Source source, GitMerge merge,
                          Git **git, Error *error);

/* The same with no merge, for a git that knows the objects of these submodules too. */
MUST_CHECK bool git_start_with(Pool *pool, const Project *project, Source source,
                               const Submodules *modules, Git **git, Error *error);

/* Runs a line of shell in such a repository, in the place of cat-file, and gives the first line
 * that it prints. */
MUST_CHECK bool git_run(Pool *pool, const Project *project, Source source, const char *command,
                        const char **line, Error *error);
/* The same, but appends the lines up to the first empty one. The revision, or HEAD, is in $8. The
 * command must read all of `input`, which may be NULL, before it prints. */
MUST_CHECK bool git_run_lines(Pool *pool, const Project *project, Source source,
                              const char *command, const Buf *input, Strings *lines, Error *error);
/* The same with the objects of these submodules, and without $8. */
MUST_CHECK bool git_run_lines_with(Pool *pool, const Project *project, Source source,
                                   const Submodules *modules, const char *command, const Buf *input,
                                   Strings *lines, Error *error);

/* For each object: ask, then git_receive, then git_read. Up to GIT_MOST_ASKED may be asked ahead.
 */
enum { GIT_MOST_ASKED = 128 };
MUST_CHECK bool git_ask(Git *git, const char *name, Error *error);
MUST_CHECK bool git_receive(Pool *pool, Git *git, const char *name, GitObject *object,
                            Error *error);
/* The sink has had the bytes by the time that they are known to be right. */
MUST_CHECK bool git_read(Git *git, const GitObject *object, Sink sink, Error *error);
bool git_reads_as_id(const char *rev);
