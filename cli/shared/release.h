/* gate --export and --exec. What ships comes from the store, and is checked against its digest. */
#pragma once

#include "cli/shared/output_file.h"

/* Finds out before the decision that these options cannot be followed. `file` is NULL without
 * --export. */
MUST_CHECK bool release_prepare(const Session *session, OutputFile **file, Error *error);
MUST_CHECK bool release_export(const Session *session, OutputFile *file, Error *error);

typedef struct {
    uint64_t entry;
    int status; /* as a shell gives it */
} Deployment;

/* Runs the call's command without the control side and the keys, and records how it ended. The
 * ledger is closed. */
MUST_CHECK bool release_deploy(const Session *session, uint64_t warrant, Deployment *deployment,
                               Error *error);
