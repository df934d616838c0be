/* Running a program outside any cell, to its end. */
#pragma once

#include "base/file.h"

typedef struct {
    uid_t user;
    gid_t group;
} Account;

typedef struct {
    const char *program;    /* looked for in PATH */
    Strings words;          /* with its name */
    char **variables;       /* NULL for our own */
    const Buf *input;       /* NULL for none */
    const int *input_fd;    /* in its place, a file to read from where it stands; or NULL */
    const Account *account; /* for root: who runs it; or NULL */
} Launch;

typedef struct {
    int status; /* as a shell gives it */
    Buf out;
    Buf err;
} Exit;

/* Any thread may call it. The program gets a session of its own, and is passed any interrupt. */
MUST_CHECK bool process_run(Pool *pool, const Launch *launch, Exit *exit, Error *error);
