/* The folder from which one run's cells are made: the unpacked snapshot, each check's view of its
 * folder, and the plan that tells the sandbox about them. It is removed with its pool. */
#pragma once

#include "examiner/sandbox/sandbox.h"
#include "examiner/snapshot/snapshot.h"
#include "policy/project.h"

typedef struct {
    Pool *pool;
    SandboxPlan plan;
    uid_t owner;
    Unpacker *files; /* each distinct file of the checks once; views are hard links to these */
    Index staged_files;
    Index views;
} Stage;

/* Fails if the policy's mounts cannot be given to a cell. */
MUST_CHECK bool stage_check_mounts(const Project *project, Error *error);

MUST_CHECK bool stage_open(Pool *pool, const Project *project, bool is_bare, Stage *stage,
                           Error *error);
/* Takes the snapshot, stores it and unpacks it. */
MUST_CHECK bool stage_snapshot(Stage *stage, const Tree *workspace, Store *store,
                               Snapshot *snapshot, Error *error);
/* Gives the number under which cells find the view. */
MUST_CHECK bool stage_view(Stage *stage, const View *view, uint64_t *number, Error *error);
