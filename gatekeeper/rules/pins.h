/* A shared check that runs in the workspace earns nothing until a principal has pinned a reference.
 * Which results count under a given pin and base is in standing.h. */
#pragma once

#include "ledger/pins.h"

typedef struct Facts Facts;

typedef struct {
    Pins accepted;      /* oldest first; none from before a compromise that has touched one */
    Pins signed_by_any; /* those too that wait for the keys of more principals */
} PinFacts;

/* The accepted pin of that entry, or NULL. */
const Pin *pins_find(const Facts *facts, uint64_t entry);
/* How many principals must pin a snapshot: as many as the strictest gate needs to approve. */
uint64_t pins_keys_needed(const Facts *facts);
