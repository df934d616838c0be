/* Finds the programs that a check's commands name, by reading those commands and the check's own
 * scripts. A check whose program is missing gets an error, not a failure. Nothing that the builder
 * writes affects this list, so a builder cannot use it to turn a failure into an error. */
#pragma once

#include "policy/check_folder.h"

typedef struct {
    const char *path; /* in the check's folder */
    const char *text;
    bool is_executable;
} OwnScript;

typedef struct {
    Strings named;          /* all that are looked up in PATH or have an absolute path */
    Strings needed;         /* those that always run, with no test, alternative or branch */
    VEC(OwnScript) scripts; /* the check's files that a shell runs */
} Programs;

/* `files` are the check's own, or NULL. A script that sets PATH or sources another script names no
 * programs, since its names could mean anything. */
Programs programs_of(Pool *pool, const Strings *command, const View *files, bool in_workspace);
