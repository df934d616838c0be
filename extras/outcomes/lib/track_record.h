/* Track records: what has come of each builder's warrants.
 *
 * Add each ledger once to a zeroed Tracks, then any outcomes from elsewhere, then take the rows. */
#pragma once

#include "extras/outcomes/lib/bonds.h"
#include "ledger/ledger.h"

typedef struct {
    const char *builder;
    const char *harness; /* or NULL */
    const char *domain;
} BuilderTrack;

typedef struct TrackedWarrant TrackedWarrant;

typedef struct {
    VEC(TrackedWarrant *) warrants;
    Map by_name;
    Map ledgers;         /* by the digits of their first entries' digests */
    Digests compromised; /* keys, by the word of any ledger */
} Tracks;

typedef struct {
    BuilderTrack track;
    size_t warrants;
    size_t attempts;
    size_t outcomes[OUTCOME_REFUTED + 1];
    size_t incidents;
    size_t bonds[BOND_STATES];
} TrackRow;

typedef VEC(TrackRow) TrackRows;

/* Walks an open ledger, whose bonds these are. `domain` is its project's, or NULL if not known. */
MUST_CHECK bool track_add_ledger(Pool *pool, Tracks *tracks, const Ledger *ledger,
                                 const Bonds *bonds, const char *domain, Error *error);
/* Takes note of a ledger's compromised keys. Adding the ledger does so too. */
void track_note_compromised_keys(Pool *pool, Tracks *tracks, const KeyRegistry *registry);
/* An outcome from a file, which `key` has signed. The texts must last as long as the pool. */
MUST_CHECK bool track_add_outcome(Pool *pool, Tracks *tracks, const char *id, BuilderTrack track,
                                  OutcomeVerdict verdict, const Digest *key, Error *error);
/* Sorted by builder, domain and harness. */
TrackRows track_rows(Pool *pool, const Tracks *tracks, bool by_harness, int64_t now);

/* The share of warranted outcomes among those and the refuted, and the lower end of its 95% Wilson
 * interval. False if there is none of either. */
bool track_score(const TrackRow *row, double *score, double *lower_bound);
