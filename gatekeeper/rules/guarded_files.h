/* Under a contract, an examiner must have found that the files which may not be written are as
 * they were in the base of this same change. */
#pragma once

#include "base/map.h"
#include "gatekeeper/reason.h"
#include "ledger/entry_data.h"

typedef struct Facts Facts;

/* A base, with the word of whom it rests on. */
typedef struct KnownBase KnownBase;

struct KnownBase {
    Base base;
    Digest key;
    const KnownBase *source; /* from which it was taken over, or NULL */
    Digest examiner;         /* who had found that the files kept to that; or empty */
    bool is_void;            /* one of those keys is compromised */
};

/* The latest comparison of a snapshot with its change's base. */
typedef struct {
    Digest contract;
    FilesOutcome files;
    Digest key;
    const KnownBase *base; /* or NULL */
} Comparison;

typedef struct {
    VEC(KnownBase *) bases;  /* oldest first */
    Map comparisons;         /* by snapshot */
    Digest examiner;         /* of the latest of those */
    bool folder_has_strayed; /* when one was last compared */
    bool commit_has_strayed;
    Digest accepted_by; /* the key of the last reset of violations */
    bool is_assumed;    /* its latest base is */
    bool was_assumed;   /* before that reset */
} ChangeFiles;

typedef struct {
    Map changes;
    VEC(KnownBase *) bases; /* of every change, oldest first */
    Map by_value;           /* the latest of those with the same lists of files */
} GuardedFiles;

/* A zeroed one if nothing is recorded of it, or `change` is NULL. */
const ChangeFiles *guarded_files_of(const Facts *facts, const char *change);
/* NULL if there is none. */
const Comparison *guarded_comparison(const Facts *facts, const char *change,
                                     const Digest *snapshot);
/* The latest base of a change that is not void, or NULL. */
const Base *guarded_own_base(const Facts *facts, const char *change);

typedef enum {
    BASE_CURRENT,  /* the change's latest */
    BASE_BORROWED, /* an earlier one, or another change's, which the next entry must name */
    BASE_NONE,     /* the ledger has none that is not void */
} BaseChoice;

/* What the next snapshot of a change is compared with. */
BaseChoice guarded_choose_base(const Facts *facts, const char *change, bool is_commit, Base *base);

extern const ReasonKind REASON_CONTRACT_UNCHECKED;
