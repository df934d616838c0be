/* The audit of a pack, by someone who trusts one principal's key and nothing else. */
#pragma once

#include "auditor/replay.h"
#include "ledger/checkpoint.h"

/* The names in FAULT_NAMES are stable, because programs act on them. */
typedef enum {
    FAULT_PACK,
    FAULT_LEDGER,
    FAULT_TRUST,
    FAULT_DECISION,
    FAULT_EVIDENCE,
    FAULT_SNAPSHOT,
    FAULT_WITHDRAWN,
    FAULT_REFUTED,
    FAULT_CHECKPOINT,
    FAULT_ARTIFACT,
    FAULT_REPLAY,
    FAULT_SUPERSEDED, /* only ever a warning */
} FaultCode;

extern const char *const FAULT_NAMES[];

typedef struct {
    FaultCode code;
    const char *message;
} Fault;

typedef VEC(Fault) Faults;

typedef struct {
    const char *path;
    const Key *trusted;
    const Project *project; /* one without a control folder; its cache gets the temporary files */
    const char *artifact;   /* these three may be NULL */
    const SignedNotes *checkpoint;
    const ReplayOptions *replay; /* the audit fills in its ledger and tar */
} PackAuditOptions;

/* A pointer is NULL unless the audit got that far. */
typedef struct {
    Faults errors;
    Faults warnings;
    const Ledger *ledger; /* once it is known to be the trusted one */
    uint64_t vouched;     /* the last entry that the trusted key has signed */
    int64_t packed;       /* the time of packing */
    const char *packer;
    bool with_hidden;
    const DecisionCase *warrant;
    const Digest *artifact;
    const Replay *replay;
} PackAudit;

/* Does not fail: whatever goes wrong is among the result's errors. */
PackAudit pack_audit_run(Pool *pool, const PackAuditOptions *options);
