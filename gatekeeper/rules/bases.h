/* The base of a snapshot: the earlier one whose tests it is held to.
 *
 * It is the target of a merge, if the caller or the ledger vouches for that; else the latest
 * warranted or pinned ancestor; else the reference. This row gives no reason for a denial. */
#pragma once

#include "base/map.h"
#include "ledger/pins.h"

typedef struct Facts Facts;

/* What the workspace and the caller say of where a snapshot comes from. */
typedef struct {
    Checkout checkout;
    Map history;   /* the IDs of its commit and that one's ancestors */
    Digest target; /* the snapshot that it is merged into; its text is empty if there is none */
    const char *target_commit;
    bool is_target_id; /* named by a whole commit ID, and not by a ref that the builder can move */
    bool skips_pins;   /* no check is held to pinned tests, so no base is chosen */
} Lineage;

/* Edits that were never committed are in the history of their own folder alone. */
bool lineage_has_ancestor(const Lineage *lineage, const Checkout *earlier);

/* A warrant whose signature is not checked until it is chosen. */
typedef struct {
    Buf bytes;
    Line line;
    Digest snapshot;
    uint64_t first; /* the entry of that snapshot's first warrant */
    /* That it was held to, if it is the snapshot's own; else with itself as base. */
    Pinning pinning;
    Digest reference; /* that it was earned under; or an empty text */
} BaseWarrant;

/* If so many warrants in a row are revoked, the base is a pin. */
enum { BASE_WARRANTS_KEPT = 16 };

typedef struct {
    BaseWarrant kept[BASE_WARRANTS_KEPT]; /* a ring, which ends before `top` */
    size_t bottom;
    size_t top;
    Map firsts; /* the first entry that was kept, by snapshot */
} BaseWarrants;

typedef struct {
    BaseWarrants own;  /* of the snapshot itself */
    bool has_own_here; /* one of those was earned at this very commit */
    BaseWarrants of_target;
    BaseWarrants of_ancestors;
    BaseWarrants in_folder;
} BaseSearch;

typedef struct {
    Pinning pinning;     /* zero without a reference */
    const Line *warrant; /* that it rests on, or NULL. The caller checks its signature */
    /* The warrant whose reference is the oldest that the snapshot may have, or NULL. Likewise. */
    const BaseWarrant *predecessor;
} PinningChoice;

/* For facts that were read with a lineage. */
PinningChoice bases_choose(const Facts *facts);
