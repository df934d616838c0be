/* The guarded files are those that a contract does not let an agent write. An examiner must have
 * found that a snapshot has them as they were in the base of the same change. This module follows
 * the bases and those comparisons through the ledger. */
#pragma once

#include "base/map.h"
#include "gatekeeper/rule.h"

/* A base, with the keys that it rests on. */
typedef struct KnownBase KnownBase;

struct KnownBase {
    Base base;
    Digest key;              /* that recorded it */
    const KnownBase *source; /* the base from which it was taken over, or NULL */
    Digest examiner;         /* the key that had compared the files with `source`; or empty */
    bool is_void;            /* one of these keys is compromised, or `source` is void */
};

/* The latest comparison of a snapshot with its change's base. */
typedef struct {
    Digest contract;
    FilesOutcome files;
    Digest key;
    const KnownBase *base; /* or NULL */
} Comparison;

typedef struct {
    VEC(KnownBase *) bases; /* oldest first */
    Map comparisons;        /* by snapshot */
    Digest examiner;        /* the key that recorded the latest comparison */
    /* Whether a guarded file differed when a folder, or a commit, was last compared. */
    bool folder_has_strayed;
    bool commit_has_strayed;
    Digest accepted_by; /* the key of the last `reopen --violations` */
    bool is_assumed;    /* the latest base is only the first snapshot that was examined */
    bool was_assumed;   /* `is_assumed` before that `reopen` */
} ChangeFiles;

typedef struct {
    Map changes;            /* ChangeFiles, by change */
    VEC(KnownBase *) bases; /* of every change, oldest first */
    Map by_value;           /* the latest base that has each pair of listings */
} GuardedFiles;

/* A zeroed one if nothing is recorded of the change, or `change` is NULL. */
const ChangeFiles *guarded_files_of(const GuardedFiles *guarded, const char *change);
/* NULL if there is none. */
const Comparison *guarded_comparison(const GuardedFiles *guarded, const char *change,
                                     const Digest *snapshot);
/* The latest base of a change that is not void, or NULL. */
const Base *guarded_own_base(const GuardedFiles *guarded, const char *change);

typedef enum {
    BASE_CURRENT,  /* the change's latest */
    BASE_BORROWED, /* an earlier one, or another change's, which the next entry must name */
    BASE_NONE,     /* the ledger has none that is not void */
} BaseChoice;

/* What the next snapshot of a change is compared with. */
BaseChoice guarded_choose_base(const GuardedFiles *guarded, const char *change, bool is_commit,
                               Base *base);

/* These are parts of the row in rule.c. The two judges are asked only under a contract. */
MUST_CHECK bool guarded_follow(Pool *pool, GuardedFiles *guarded, Event *event);
void guarded_void_key(const GuardedFiles *guarded, const Digest *key);
void guarded_judge_comparison(GateContext *context, const GuardedFiles *guarded);
void guarded_judge_base(GateContext *context, const GuardedFiles *guarded);
void guarded_relied_on(Pool *pool, const GuardedFiles *guarded, const char *change,
                       const Digest *snapshot, Digests *keys);
