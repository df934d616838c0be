/* The part of an entry that its readers keep: who recorded it, and when. */
#pragma once

#include "ledger/entry.h"

/* `seq` is 0 if there is no such entry. */
typedef struct {
    uint64_t seq;
    int64_t time;
    const char *by;
    Digest key;
} Stamp;

/* `by` points into the entry. */
Stamp stamp_of(const Entry *entry);
