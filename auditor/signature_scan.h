/* A walk over an open ledger that checks every entry's signature and role on all processors.
 *
 * Lines are taken in batches. While the other threads check one batch, one thread gives the entries
 * of the batch before to `follow`, in order. */
#pragma once

#include "ledger/ledger.h"

typedef struct {
    /* Runs on any thread, and may be NULL. If it fails, `follow` gets its error as `fault`. */
    bool (*examine)(const Ledger *ledger, const Entry *entry, Error *error);
    /* May be NULL too. */
    bool (*follow)(void *context, const Line *line, const Entry *entry, const Error *fault,
                   Error *error);
    void *context;
} SignatureScanner;

MUST_CHECK bool signature_scan_ledger(const Ledger *ledger, SignatureScanner scanner, Error *error);
