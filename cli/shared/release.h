/* `gate --export` and `gate --exec`. The files that ship come from the store, not from the
 * workspace, and are checked against the snapshot's digest.
 *
 * Call release_prepare before the decision, and the other two after it has been recorded. */
#pragma once

#include "cli/shared/output_file.h"

/* Fails if these options cannot be followed. `file` gets the file of --export, or NULL. */
MUST_CHECK bool release_prepare(const Session *session, OutputFile **file, Error *error);
MUST_CHECK bool release_export(const Session *session, OutputFile *file, Error *error);

typedef struct {
    uint64_t entry; /* the number of the `deploy` entry */
    int status;     /* as a shell gives it */
} Deployment;

/* Runs the call's command without the control side and the keys, and records how it ended. The
 * ledger is closed. */
MUST_CHECK bool release_deploy(const Session *session, uint64_t warrant, Deployment *deployment,
                               Error *error);
