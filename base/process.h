/* Starting a program. process_start only starts it. process_run also waits for it and collects its
 * output. Any thread may call either. */
#pragma once

#include "base/file.h"

typedef struct {
    uid_t user;
    gid_t group;
} Account;

/* What a program's signals are like when it starts. Across exec, a blocked signal stays blocked and
 * an ignored one stays ignored. */
typedef enum {
    SIGNALS_INHERITED,
    SIGNALS_UNBLOCKED, /* none is blocked */
    SIGNALS_UNIGNORED, /* SIGPIPE and SIGXFSZ, which warrant ignores, have their default actions */
    SIGNALS_RESET,     /* none is blocked, and all have their default actions */
} ProcessSignals;

/* In the child, `to` becomes a copy of `from`. */
typedef struct {
    int from;
    int to;
} Redirection;

typedef struct {
    const char *program; /* looked for in our own PATH, unless it has a slash */
    char *const *words;  /* starting with the program's name, and ended by NULL */
    char *const *variables;
    const Redirection *redirections; /* made in this order */
    size_t redirection_count;
    const char *folder; /* to start in; NULL for ours */
    ProcessSignals signals;
    bool has_own_session;   /* so that signals from our terminal do not reach it */
    bool dies_with_parent;  /* see process_die_with */
    const Account *account; /* for root: who runs it; or NULL */
} ProcessSetup;

/* On failure the cause is in errno, `pid` is left as it was, and there is no child to wait for. */
MUST_CHECK bool process_start(const ProcessSetup *setup, pid_t *pid);
/* For a child after fork: has the kernel kill it when the thread that forked it ends. False if
 * `parent` has ended already. */
MUST_CHECK bool process_die_with(pid_t parent);

typedef struct {
    const char *program;    /* looked for in PATH */
    Strings words;          /* starting with the program's name */
    char **variables;       /* NULL for our own */
    const Buf *input;       /* NULL for none */
    const int *input_fd;    /* instead of `input`, a file to read from its present offset */
    const Account *account; /* for root: who runs it; or NULL */
} Launch;

typedef struct {
    int status; /* as a shell gives it: 128 plus the number of a signal that ended the program */
    Buf out;
    Buf err;
} Exit;

/* Runs a program to its end, outside any cell and in a session of its own. If we are interrupted
 * meanwhile, the program gets SIGINT. A status other than 0 is not a failure of this call. */
MUST_CHECK bool process_run(Pool *pool, const Launch *launch, Exit *exit, Error *error);
