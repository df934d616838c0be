/* Running the host's git outside any cell, on a repository that no agent in a cell has written.
 *
 * Even so, git is kept from running hooks or a file-system monitor, leaving a process behind,
 * prompting, using replacement objects and reaching another repository. A mode says which of our
 * own variables git gets, and lifts only the restriction that it names. */
#pragma once

#include "base/process.h"

typedef enum {
    /* Git gets only PATH, and reads neither the user's nor the system's settings. */
    HOST_GIT_ISOLATED,
    /* For asking what the user's own git would do, with commands that write nothing. Git reads the
     * user's settings, and core.hooksPath keeps its value. */
    HOST_GIT_AS_USER,
    /* For a hook. Git gets all of our variables, since during a push it finds the new objects only
     * through GIT_OBJECT_DIRECTORY and the other variables of the quarantine. */
    HOST_GIT_IN_HOOK,
    /* Git may reach a remote, with the user's settings and credentials. We may be running in a
     * hook, so the variables that point to that hook's repository are dropped. */
    HOST_GIT_WITH_REMOTE,
} HostGitMode;

typedef struct {
    HostGitMode mode;
    const char *folder;  /* to run in, or NULL */
    const char *git_dir; /* or NULL, to let git find it */
    Strings words;       /* the subcommand and its arguments, after any further -c options */
    Strings variables;   /* more of them, as NAME=value */
    const Buf *input;    /* these three are as in Launch */
    const int *input_fd;
    const Account *account;
} HostGitCall;

/* Fails only if git cannot be run. The caller judges the exit status. */
MUST_CHECK bool host_git_run(Pool *pool, const HostGitCall *call, Exit *exit, Error *error);
/* The first line of git's output or of its complaint, without the line end. */
const char *host_git_first_line(Pool *pool, const Buf *output);
