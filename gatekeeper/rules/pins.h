/* The pins on the ledger. pins.c states the rule about them, and check_standing.c decides which
 * results count under a given pin and base. */
#pragma once

#include "ledger/pins.h"

typedef struct Facts Facts;

typedef struct {
    Pins accepted;      /* the pins that enough principals have signed, oldest first */
    Pins signed_by_any; /* every pin entry, even one that still waits for more principals */
} PinFacts;

/* The accepted pin that is recorded in this entry, or NULL. */
const Pin *pins_find(const Facts *facts, uint64_t entry);
/* How many principals must pin a snapshot: as many as the strictest gate needs to approve. */
uint64_t pins_keys_needed(const Facts *facts);
