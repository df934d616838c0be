/* Chooses the base of a snapshot: the earlier snapshot whose tests it is held to. bases.c gives the
 * order of choice.
 *
 * Gather the facts with `lineage` set, and then call bases_choose. */
#pragma once

#include "base/map.h"
#include "ledger/pins.h"

typedef struct Facts Facts;

/* What the workspace and the caller say of where a snapshot comes from. */
typedef struct {
    Checkout checkout;
    Map history;   /* a set of commit IDs: the snapshot's commit and its ancestors */
    Digest target; /* the snapshot that it is merged into; its text is empty if there is none */
    const char *target_commit;
    bool is_target_id; /* named by a whole commit ID, and not by a ref that the builder can move */
    bool skips_pins;   /* no check is held to pinned tests, so no base is chosen */
} Lineage;

/* Whether the snapshot builds on an earlier checkout. */
bool lineage_has_ancestor(const Lineage *lineage, const Checkout *earlier);

/* A warrant that could be chosen. Its signature is not checked until it is. */
typedef struct {
    Buf bytes;
    Line line;
    Digest snapshot;
    uint64_t first; /* the entry of that snapshot's first warrant */
    /* Among the snapshot's own warrants: the pinning that the warrant was earned under. In the
     * other lists: a pinning that has the warrant's snapshot as its base. */
    Pinning pinning;
    Digest reference; /* that the warrant was earned under; its text may be empty */
} BaseWarrant;

/* How many warrants the base can go back. If all of these are revoked, the base is a pin. */
enum { BASE_WARRANTS_KEPT = 16 };

typedef struct {
    BaseWarrant kept[BASE_WARRANTS_KEPT]; /* a stack, in a ring that forgets the oldest */
    size_t bottom;
    size_t top;
    Map firsts; /* the entry of its first warrant, by snapshot; 0 once that is dropped */
} BaseWarrants;

/* The warrants that could give the base, by how they are related to the snapshot. */
typedef struct {
    BaseWarrants own;  /* of the snapshot itself */
    bool has_own_here; /* one of those was earned at this very commit */
    BaseWarrants of_target;
    BaseWarrants of_ancestors;
    BaseWarrants in_folder;
} BaseSearch;

typedef struct {
    Pinning pinning;     /* zero without a reference */
    const Line *warrant; /* that the choice rests on, or NULL; the caller checks its signature */
    /* The warrant that the snapshot builds on, or NULL. The snapshot may not have an older
     * reference than that warrant had. The caller checks its signature too. */
    const BaseWarrant *predecessor;
} PinningChoice;

/* For facts that were read with a lineage. */
PinningChoice bases_choose(const Facts *facts);
