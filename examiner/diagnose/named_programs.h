/* The programs that a check's commands name, read from their text and from the check's own scripts.
 * Nothing of the builder's bears on the answer, so no builder can turn a failure into an error. */
#pragma once

#include "policy/check_folder.h"

typedef struct {
    const char *path; /* in the check's folder */
    const char *text;
    bool is_executable;
} OwnScript;

typedef struct {
    Strings named;          /* all that are looked up in PATH or have an absolute path */
    Strings needed;         /* those for which the script has no test, alternative or branch */
    VEC(OwnScript) scripts; /* the check's files that a shell runs */
} Programs;

/* `files` are the check's, or NULL. A script that sets PATH or reads in another names none. */
Programs programs_of(Pool *pool, const Strings *command, const View *files, bool in_workspace);
