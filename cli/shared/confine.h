/* Starts a deployment as the user, with her network, home and tools, but without some paths.
 *
 * The command gets a user namespace and a mount namespace of its own, in which those paths are
 * covered. It lacks the privilege to uncover them. The kernel also refuses it the files, memory and
 * variables of every process outside that user namespace, so /proc leads nowhere either. It shares
 * the host's process IDs, so it can stop a service and leave another one running. */
#pragma once

#include "base/error.h"
#include "base/vec.h"

#include <sys/types.h>

typedef struct {
    Strings words; /* the program and its arguments */
    char **variables;
    const char *folder;    /* where it starts; it stays visible, even below a hidden path */
    bool prints_to_errors; /* its standard output goes to our standard error */
    bool is_bare;          /* nothing is hidden, and no namespace is made */
    Strings hidden;        /* real paths */
    const char *scratch;   /* a folder of ours, for files that it needs only to start */
} Confinement;

/* The command has our terminal, so it can ask, and Ctrl-C reaches it. The caller waits for it. */
MUST_CHECK bool confine_start(const Confinement *confinement, pid_t *pid, Error *error);
