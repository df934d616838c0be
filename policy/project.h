/* A project on disk. Its "control side" is all that belongs to the principal and not to the
 * builder: the policy, the intent, the checks and the ledger.
 *
 * Call project_find, then project_open, which reads the policy and finds where everything lies.
 * separation.h then checks those places, and project_load.h reads the intent and the checks. The
 * ledger's commands stop before that, so a broken check never keeps a principal from the ledger. */
#pragma once

#include "policy/baseline.h"

typedef struct {
    const char *named; /* absolute, but with its links not yet followed */
    const char *real;  /* with its links followed */
} Place;

/* A host folder that cells see. */
typedef struct {
    Place place;
    const char *in_home; /* what followed "~/" in the policy, or NULL */
    bool on_path;
} Mount;

typedef VEC(Mount) Mounts;

typedef struct {
    const char *root;
    const char *name;
    Place policy;
    Place intent;
    Place public_folder;
    Place holdout_folder;
    Place ledger;
    Place remote;    /* `named` is NULL unless it is a folder of this machine */
    Place workspace; /* the policy's; `named` is NULL if it gives none */
    Place home;      /* keys, and what is remembered of ledgers */
    Place cache;
    Place machine_key; /* the file that WARRANT_MACHINE_KEY names; `named` is NULL if none */
    Place trusted_key; /* the file that WARRANT_TRUST names, unless it gives a digest */
    const Digest *pin; /* the digest that WARRANT_TRUST gives, or NULL */
    Place contract;    /* `named` is NULL if there is none */
    Mounts mounts;
    Mounts agent_mounts;  /* read-only, in the agent's cell */
    Mounts agent_folders; /* writable, in the agent's cell */
    VEC(Place) controls;  /* the workspace of each of the policy's controls */
    Baseline baseline;
    bool is_control; /* a copy with which `check --controls` tries the checks */
} Project;

/* The nearest folder, from the current one upward, that holds a policy; NULL if there is none. */
MUST_CHECK bool project_find(Pool *pool, const char **root, Error *error);
MUST_CHECK bool project_open(Pool *pool, const char *root, Project *project, Error *error);
/* What there is without a project: Warrant's own folders, and no settings. */
MUST_CHECK bool project_open_none(Pool *pool, Project *project, Error *error);

/* The project as it was under a stored baseline. */
MUST_CHECK bool project_adopt(Pool *pool, const Project *project, const Baseline *baseline,
                              Project *adopted, Error *error);

/* Where `path` lies, taken from the folder `from`. It need not exist. */
MUST_CHECK bool place_find(Pool *pool, const char *from, const char *path, Place *place,
                           Error *error);
