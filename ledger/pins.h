/* What the ledger says of pinned tests: the `pin` entries that name a reference, and what a run or
 * a decision was held to. Each `_read` is false if the data has another form. */
#pragma once

#include "ledger/stamp.h"

/* The tests that a snapshot is held to. `pin` is 0 if there is no reference. */
typedef struct {
    uint64_t pin; /* the latest `pin` entry that counts */
    Digest base;
    char commit[sizeof(Digest)]; /* a hint: the commit that may give the base again, or empty */
    char into[sizeof(Digest)];   /* what `commit` must be merged into to give the base, or empty */
} Pinning;

/* How many names there are, and the first few of them. */
typedef struct {
    uint64_t count;
    Strings first;
} NameSample;

/* How a shared check has fared against the pinned tests. */
typedef struct {
    Pinning pinning;
    Digest reference;
    Digest own_pin; /* the snapshot that gave the bridge its tests; empty if `reference` did */
    Digest proven;  /* the snapshot whose failing tests bind nobody */
    bool has_failed_pinned; /* the check has failed, and under another pinning it might not */
    Digest bridge;          /* the runtime, for a pass with imports; else its text is empty */
    /* The rest is zero for a hidden check. */
    uint64_t crossed;        /* the tests that have passed across the bridge */
    NameSample uncrossed;    /* the other tests that have passed */
    bool has_no_pinned_test; /* the builder has written every test that the check ran */
    NameSample tests;        /* pinned tests that failed; for a pass, those that bind nobody */
    NameSample files; /* files that were put back; for a pass, those whose tests could not be */
} PinnedRun;

/* Where a snapshot was taken. Later snapshots recognise their ancestors by this. */
typedef struct {
    const char *folder; /* the workspace's path, named as a change is */
    const char *head;   /* the commit that was checked out or asked for; NULL without git */
    const char *into;   /* what `head` was merged into, if that changed any file; or NULL */
    bool is_committed;  /* that commit has the same pinned files */
} Checkout;

typedef struct {
    Stamp stamp;
    Digest snapshot;
    Checkout checkout;
    /* The texts of these two are empty in a pin that had no reference before it. */
    Digest proven;     /* the snapshot whose failing tests bind nobody */
    Digest difference; /* the object that lists the pinned files that it accepts */
} Pin;

typedef VEC(Pin) Pins;

json_t *pin_json(const Pin *pin);
/* Its texts point into the entry. */
MUST_CHECK bool pin_read(const Entry *entry, Pin *pin);

/* These two add their members to an object, and give it back. */
json_t *checkout_put(json_t *object, const Checkout *checkout);
json_t *pinning_put(json_t *object, const Pinning *pinning);
MUST_CHECK bool checkout_read(const json_t *object, Checkout *checkout);
MUST_CHECK bool pinning_read(const json_t *object, Pinning *pinning);
/* `commit` and `into` may be NULL. */
void pinning_set_base(Pinning *pinning, const Digest *base, const char *commit, const char *into);
bool pinning_equal(const Pinning *left, const Pinning *right);

enum { SAMPLE_MOST_NAMES = 10 };
NameSample name_sample(Pool *pool, const Strings *names);

/* NULL for a run that was not pinned. */
json_t *pinned_run_json(const PinnedRun *run);
/* `value` may be NULL, which gives NULL. */
MUST_CHECK bool pinned_run_read(Pool *pool, const json_t *value, const PinnedRun **run);
const PinnedRun *pinned_run_copy(Pool *pool, const PinnedRun *run);
/* Adds the snapshots that a replay of the run needs, besides the one that it examined. */
void pins_snapshots_needed(Pool *pool, const PinnedRun *run, Digests *snapshots);
