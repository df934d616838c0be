/* What the ledger says of builders: the attempts of each change, its runs, its violations of the
 * contract, and its questions. A change is a name that the principal or CI gives to one piece of
 * work. */
#pragma once

#include "ledger/attempts.h"
#include "ledger/violation.h"

typedef struct {
    Stamp stamp;
    const char *change;
    const char *text;
    const char *promise; /* or NULL */
} Question;

/* Failures of checks of pending promises count only against a change that delivers. */
typedef enum { COUNT_BINDING, COUNT_ALL, COUNT_KINDS } CountKind;

typedef struct {
    Attempts attempts[COUNT_KINDS];
    Stamp reset; /* of those */

    Base base;
    Index guards;            /* by snapshot: the latest Guard that has judged it */
    bool folder_has_strayed; /* when one was last judged */
    bool commit_has_strayed;
    Stamp accepted; /* the last reset of violations */
    Base before_accepted;

    /* Of its latest run, or NULL. They are read only for the change in focus. */
    const char *builder;
    const char *harness;
    uint64_t open_run; /* the latest, if it has not ended */
    Digest held_to;    /* the contract of the latest that has */
} ChangeRecord;

typedef struct {
    Index changes;
    Index failed[COUNT_KINDS]; /* the snapshots that have failed hidden checks, for any change */
    Base folder_base;          /* the latest of any change that has a folder */
    Base commit_base;          /* likewise a commit */
    VEC(Violation) violations;
    VEC(Question) questions;
} Conduct;

/* What a reader wants to know. A zeroed one is everything but the questions. */
typedef struct {
    const Digest *snapshot;
    const char *change;
    uint64_t before; /* an entry; 0 for the end */
    bool wants_questions;
    bool skips_bonds;   /* and credit, which costs a signature for each release */
    bool is_during_run; /* see conduct_suppose_run_ends */
} Focus;

/* Takes every line in turn. False if one is malformed or, where that matters, badly signed. */
MUST_CHECK bool conduct_follow(Pool *pool, Conduct *conduct, const Focus *focus, const Line *line,
                               const Roster *roster, Error *error);
/* Takes an entry that its writer has just added. */
void conduct_add_verification(Pool *pool, Conduct *conduct, uint64_t seq,
                              const Verification *verification);
/* For what an agent is told in the midst of a run, and never for a decision that is recorded: as if
 * that run had ended well. */
void conduct_suppose_run_ends(Conduct *conduct, const char *change);

/* A zeroed one if nothing is recorded of it, or `change` is NULL. */
const ChangeRecord *conduct_of(const Conduct *conduct, const char *change);
FilesOutcome conduct_files(const ChangeRecord *record, const Digest *snapshot,
                           const Digest *contract);
size_t conduct_attempts(const Conduct *conduct, const char *change);
/* A change's name as it is recorded: ASCII that needs no escape in JSON. */
const char *conduct_change_name(Pool *pool, const char *given);
