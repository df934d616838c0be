/* The folder from which one run's cells are made: the way to the unpacked snapshot, each check's
 * view of its folder, and the plan that tells the sandbox about them. It is removed with its pool.
 */
#pragma once

#include "examiner/sandbox/sandbox.h"
#include "examiner/snapshot/snapshot.h"
#include "policy/project.h"

typedef struct {
    Pool *pool;
    const Project *project;
    SandboxPlan plan;
    uid_t owner;
    const Tree *workspace; /* that the snapshot was taken of */
    const Tree *unpacked;  /* the snapshot, as cells will find it */
    const char *tag;       /* of the commit that cells find, or NULL */
    Unpacker *files;       /* each distinct file of the views once; views are hard links to these */
    Map staged_files;
    Map views;
    uint64_t view_count;
    struct Unchosen *unchosen; /* or NULL: see unchosen_toolchains.h */
} Stage;

/* Fails if the policy's mounts cannot be given to a cell. */
MUST_CHECK bool stage_check_mounts(const Project *project, Error *error);

MUST_CHECK bool stage_open(Pool *pool, const Project *project, bool is_bare, Stage *stage,
                           Error *error);
/* Adds the live workspace, and the folders that the policy gives an agent. */
MUST_CHECK bool stage_for_agent(Stage *stage, const char *workspace, Error *error);
/* Takes the snapshot, unpacks it, and stages it in `store` unless that is NULL. */
MUST_CHECK bool stage_snapshot(Stage *stage, const Tree *workspace, Store *store,
                               Snapshot *snapshot, Error *error);
/* Gives the number under which cells find the view. */
MUST_CHECK bool stage_view(Stage *stage, const View *view, uint64_t *number, Error *error);
/* Likewise for a new view, which the caller fills. */
MUST_CHECK bool stage_new_view(Pool *pool, Stage *stage, uint64_t *number, Unpacker **files,
                               Error *error);
void stage_drop_view(const Stage *stage, uint64_t number);
/* Starts the sandbox, once the plan is whole. The stage's pool stops it. */
MUST_CHECK bool stage_start(Stage *stage, Sandbox **sandbox, Error *error);
/* Says that `error` is why there is no sandbox, and what to do. Always false. */
bool stage_no_sandbox(Error *error);
