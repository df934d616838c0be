/* What each type of entry says, as structs, and the same as an entry's `data`.
 *
 * Each `_read` is false if the data has another form. Texts point into the entry. */
#pragma once

#include "base/common_types.h"
#include "ledger/entry.h"
#include "ledger/pins.h"
#include "ledger/stamp.h"

/* Who answers for work that no run and no --as has put a name to. */
#define UNNAMED_BUILDER "unnamed"

/* How many principals' keys a gate demands, where that is more than one. */
typedef struct {
    const char *gate;
    uint64_t keys;
} Quorum;

typedef VEC(Quorum) Quorums;

typedef struct {
    Stamp stamp;
    Digest baseline;
    const char *note;
    Quorums quorums;
} Approval;

/* One check's result on one snapshot. */
typedef struct {
    uint64_t seq;
    const char *check;
    Digest check_digest;
    Result result;
    Cause cause;
    Isolation isolation;
    Digest evidence;
    int64_t time;
    int64_t recorded; /* its entry's time, which may be later */
    Digest key;
    bool is_void;  /* a pass whose key has since been declared compromised */
    Digest runner; /* the key of the machine that ran it, if it was collected; else empty */
    const PinnedRun *pinned; /* or NULL */
} Finding;

typedef VEC(Finding) Findings;

typedef struct {
    Result result;
    Cause cause;
    bool is_cached;
    bool network;
    Digest output;
} StepRecord;

typedef enum {
    HIDDEN_UNRUN,
    HIDDEN_PASSED,
    HIDDEN_FAILED,
    HIDDEN_PENDING, /* only checks of pending promises failed */
    HIDDEN_BLOCKED, /* none could start */
} HiddenOutcome;

typedef enum { FILES_UNJUDGED, FILES_KEPT, FILES_STRAYED } FilesOutcome;

extern const char *const HIDDEN_NAMES[];
extern const char *const FILES_NAMES[];

/* Where a change began: the lists of the files of its folder and of its commit. A text is empty if
 * there is none. */
typedef struct {
    Digest folder;
    Digest commit;
    bool is_assumed; /* format version 1 took what was first examined, where there was none */
} Base;

/* What an entry says of the files that a contract does not let an agent write. */
typedef struct {
    Digest contract; /* its text is empty if there is none */
    FilesOutcome files;
    Base base; /* only if the entry moves it */
} Guard;

/* Where the results of an entry come from, if another machine ran them. */
typedef struct {
    Digest bundle; /* its text is empty if none did */
    Digest runner;
    int64_t time;
} Origin;

/* verification_read leaves the members from `commit` on zero. What a decision needs of them is read
 * by ledger/line_scan.h. */
typedef struct {
    Digest snapshot;
    Digest baseline;
    Findings findings;
    Origin origin;
    const char *commit; /* or NULL */
    const char *into;   /* what that is merged into, or NULL */
    Guard guard;
    const char *change;
    Strings delivers;
    bool is_partial; /* it is one failure, recorded while its run went on */
    HiddenOutcome hidden;
    bool is_incomplete; /* some hidden check that binds has yet to pass on the snapshot */
    VEC(StepRecord) steps;
} Verification;

typedef struct {
    Stamp stamp;
    Digest snapshot;
    const char *check;
    Digest check_digest;
    const char *reason;
} Reopening;

typedef struct {
    Stamp stamp;
    Digest snapshot;
    const char *action;
    int64_t until;
    const char *reason;
} Override;

typedef struct {
    Stamp stamp;
    const char *incident;
    const char *reason;
} Closing;

typedef struct {
    Stamp stamp;
    Digest snapshot;
    const char *action;
    bool is_void; /* its key has since been declared compromised */
} Signoff;

/* A warrant that something is held against. `warrant` is 0 if there is none. */
typedef struct {
    uint64_t warrant;
    const char *action;
    Digest snapshot;
    const char *builder;
    const char *harness; /* or NULL */
} Target;

typedef struct {
    Stamp stamp;
    const char *id;
    const char *description;
    Strings promises;
    Target against;
    bool is_refutation; /* of an outcome: it stops that gate, whatever its settings */
    Closing closing;    /* from a later entry */
} Incident;

/* Withdraws every earlier warrant of a snapshot for an action. */
typedef struct {
    Stamp stamp;
    uint64_t warrant;
    Digest snapshot;
    const char *action;
    const char *reason;
    Stamp reinstated; /* from a later entry, whose data has the same form */
} Revocation;

/* Sets the members that a finding takes from its entry. */
void finding_stamp(Finding *finding, const Entry *entry, const Origin *origin);

json_t *approval_json(const Approval *approval);
json_t *verification_json(const Verification *verification);
json_t *reopening_json(const Reopening *reopening);
json_t *override_json(const Override *override);
json_t *incident_json(const Incident *incident);
json_t *signoff_json(const Signoff *signoff);
json_t *closing_json(const Closing *closing);
json_t *delivery_json(const char *promise);
json_t *revocation_json(const Revocation *revocation);

MUST_CHECK bool approval_read(Pool *pool, const Entry *entry, Approval *approval);
MUST_CHECK bool verification_read(Pool *pool, const Entry *entry, Verification *verification);
MUST_CHECK bool reopening_read(const Entry *entry, Reopening *reopening);
MUST_CHECK bool override_read(const Entry *entry, Override *override);
MUST_CHECK bool incident_read(Pool *pool, const Entry *entry, Incident *incident);
MUST_CHECK bool signoff_read(const Entry *entry, Signoff *signoff);
MUST_CHECK bool closing_read(const Entry *entry, Closing *closing);
MUST_CHECK bool delivery_read(const Entry *entry, const char **promise);
MUST_CHECK bool revocation_read(const Entry *entry, Revocation *revocation);

bool base_is_set(const Base *base);
/* Adds the guard's members to an entry's data, and returns `data`. */
json_t *guard_put(json_t *data, const Guard *guard);
/* The name of a cause as it is stored: null for none. */
json_t *cause_json(Cause cause);
