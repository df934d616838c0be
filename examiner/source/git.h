/* Objects from the builder's repository, read by `git cat-file --batch` in a cell.
 *
 * That git sees the repository's objects and refs and nothing else of it: no configuration, hooks,
 * attributes, grafts or replace refs. Each object is hashed against its ID here, since git hands
 * back a swapped one without a word. */
#pragma once

#include "base/file.h"
#include "policy/project.h"

typedef struct Git Git;

typedef struct {
    const char *id;
    const char *type;
    uint64_t size;
} GitObject;

/* `workspace` is a work tree's top, or a bare repository. The pool ends the cell. */
MUST_CHECK bool git_start(Pool *pool, const Project *project, const char *workspace, bool is_bare,
                          Git **git, Error *error);

/* For each object: ask, then git_receive, then git_read. Up to GIT_MOST_ASKED may be asked ahead.
 */
enum { GIT_MOST_ASKED = 128 };
MUST_CHECK bool git_ask(Git *git, const char *name, Error *error);
MUST_CHECK bool git_receive(Pool *pool, Git *git, const char *name, GitObject *object,
                            Error *error);
/* The sink has had the bytes by the time that they are known to be right. */
MUST_CHECK bool git_read(Git *git, const GitObject *object, Sink sink, Error *error);
