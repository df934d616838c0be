/* A ledger's decisions as a portable store of signed records.
 *
 * export_start, then decisions and withdrawals in the ledger's order. A record's ID depends only on
 * what was fed before it, and not on who exports, so a later export only adds. */
#pragma once

#include "ledger/ledger.h"

typedef struct {
    size_t accepts;
    size_t rejects;
    size_t supersedes;
    size_t written; /* of all those, the ones that the store lacked */
} ExportCounts;

typedef struct Exporter Exporter;

/* `ledger` has been read to its end, and may be closed. `path` is the store's real path. `key`
 * signs; it may be NULL if nothing will be fed. */
MUST_CHECK bool export_start(Pool *pool, const Ledger *ledger, const Key *key, const char *path,
                             Exporter **exporter, Error *error);
/* Takes a `warrant`, `denial` or `overridden` entry. */
MUST_CHECK bool export_decision(Exporter *exporter, const Entry *entry, Error *error);
/* Supersedes the warrant in entry `seq`, unless that has been done, as of the entry `cause`. `why`
 * is published: it must not be a principal's own words, which may tell of hidden checks. */
MUST_CHECK bool export_withdrawal(Exporter *exporter, uint64_t seq, const Entry *cause,
                                  const char *why, Error *error);

ExportCounts export_counts(const Exporter *exporter);
