/* What a line says of a builder's conduct, found without parsing it. Such lines are the bulk of a
 * ledger, and every gate counts them all; the chain vouches for them. */
#pragma once

#include "ledger/record.h"

enum { CHANGE_ROOM = 4096 };

/* A text is empty, and a number 0, if the line lacks it. */
typedef struct {
    char change[CHANGE_ROOM];
    Digest snapshot;
    bool is_commit;
    HiddenOutcome hidden;
    Guard guard;
    /* Of a finish. */
    uint64_t run;
    bool has_written;
    Digest head; /* a commit's bare ID */
} Glance;

void glance_at(const Line *line, Glance *glance);
