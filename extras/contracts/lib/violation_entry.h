/* A violation of the contract, and its form in the ledger. */
#pragma once

#include "ledger/entry_data.h"

typedef enum {
    SCOPE_SNAPSHOT, /* it is in the files */
    SCOPE_RUN,      /* it is in how a run ended, until a later one ends */
    SCOPE_CHANGE,   /* it is in what the agent did or tried, which no edit undoes */
} ViolationScope;

typedef struct {
    Stamp stamp;
    const char *change;
    Digest snapshot; /* only in SCOPE_SNAPSHOT */
    ViolationScope scope;
    const char *clause;
    const char *message;
    bool is_blocking;

    /* From later entries. */
    Strings products; /* the snapshots and commits that its change's runs have made since */
    bool is_superseded;
    Stamp reset;
} Violation;

json_t *violation_json(const Violation *violation);
MUST_CHECK bool violation_read(const Entry *entry, Violation *violation);
