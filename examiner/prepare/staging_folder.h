/* A stage is the temporary folder from which one run's cells are made. It holds a link to the
 * unpacked snapshot and each check's view of its own files, and it has the plan that describes them
 * to the sandbox. Its pool removes it.
 *
 * Call stage_open; then stage_snapshot or stage_for_agent; then stage_start. Views can be added at
 * any time after stage_snapshot. */
#pragma once

#include "examiner/sandbox/sandbox.h"
#include "examiner/snapshot/snapshot.h"
#include "policy/project.h"

typedef struct {
    Pool *pool;
    const Project *project;
    SandboxPlan plan;
    uid_t owner;
    const Tree *workspace; /* the files of which the snapshot was taken */
    const Tree *unpacked;  /* the snapshot, as cells will find it */
    const char *tag;       /* of the commit that cells find, or NULL */
    Unpacker *files;       /* holds each file of the views once; views are hard links to these */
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
/* Stages a view unless it is staged already, and gives the number under which cells find it. */
MUST_CHECK bool stage_view(Stage *stage, const View *view, uint64_t *number, Error *error);
/* Makes an empty view, which the caller fills through `files`. */
MUST_CHECK bool stage_new_view(Pool *pool, Stage *stage, uint64_t *number, Unpacker **files,
                               Error *error);
void stage_drop_view(const Stage *stage, uint64_t number);
/* Starts the sandbox, once the plan is whole. The stage's pool stops it. */
MUST_CHECK bool stage_start(Stage *stage, Sandbox **sandbox, Error *error);
/* Rewords `error` as the reason why there is no sandbox, and adds advice. Always returns false. */
bool stage_no_sandbox(Error *error);
