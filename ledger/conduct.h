/* What the ledger says of builders: the attempts of each change, its violations of the contract,
 * and its questions. A change is a name that the principal or CI gives to one piece of work. */
#pragma once

#include "base/index.h"
#include "ledger/record.h"

typedef enum {
    SCOPE_SNAPSHOT, /* it is in the files */
    SCOPE_RUN,      /* it is in how a run ended, until a later one ends in the same snapshot */
    SCOPE_CHANGE,   /* it is in what the agent did or tried, which no edit undoes */
} ViolationScope;

typedef struct {
    Stamp stamp;
    const char *change;
    Digest snapshot; /* its text is empty in the scope of a change */
    ViolationScope scope;
    const char *clause;
    const char *message;
    bool is_blocking;
    /* Its run changed nothing, so the snapshot may be others' too: it binds its own change alone.
     */
    bool is_idle;

    Digests endings; /* the snapshots that its change's runs have made since */
    bool is_superseded;
    Stamp reset;
} Violation;

typedef struct {
    Stamp stamp;
    const char *change;
    const char *text;
    const char *promise; /* or NULL */
} Question;

/* What the guarded files of a change must stay, under one contract. */
typedef struct {
    Digest guarded;
    bool is_in_doubt; /* they were last seen otherwise, or a run has not ended */
} Anchor;

typedef struct {
    Index attempts; /* by snapshot */
    size_t count;   /* since the last reset */
    size_t total;
    Stamp reset;
    Index anchors;
} ChangeRecord;

typedef struct {
    Index changes;
    Index failed; /* the snapshots that have failed hidden checks, for any change */
    VEC(Violation) violations;
    VEC(Question) questions;
} Conduct;

/* What a reader wants to know. A zeroed one is everything but the questions. */
typedef struct {
    const Digest *snapshot;
    const char *change;
    uint64_t before; /* an entry; 0 for the end */
    bool wants_questions;
} Focus;

/* Takes every line in turn. False if one is malformed or, where that matters, badly signed. */
MUST_CHECK bool conduct_follow(Pool *pool, Conduct *conduct, const Focus *focus, const Line *line,
                               const Roster *roster, Error *error);

/* Counts an entry that its writer has just added. */
void conduct_add_verification(Pool *pool, Conduct *conduct, uint64_t seq,
                              const Verification *verification);

size_t conduct_attempts(const Conduct *conduct, const char *change);
/* NULL if nothing is guarded yet. */
const Anchor *conduct_anchor(const Conduct *conduct, const char *change, const Digest *contract,
                             bool is_commit);
/* Whether it stands against this snapshot or this change, which may be NULL. */
bool violation_applies(const Violation *violation, const char *change, const Digest *snapshot);

/* A change's name as it is recorded: ASCII that needs no escape in JSON. */
const char *conduct_change_name(Pool *pool, const char *given);
json_t *violation_json(const Violation *violation);
MUST_CHECK bool violation_read(const Entry *entry, Violation *violation);
