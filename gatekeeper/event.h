/* One entry, as the rules see it. Most lines of a ledger concern no rule, or need only a scan, so
 * each form is made when a rule first asks for it. */
#pragma once

#include "ledger/line_scan.h"

typedef struct {
    EntryType type;
    uint64_t seq;
    Digest key;

    Pool *scratch;
    const Line *line; /* or NULL */
    const KeyRegistry *registry;
    Error *error;
    bool is_damaged; /* its signature or its fields are wrong, as `error` tells */
    bool is_read;
    Entry entry;
    bool is_scanned;
    LineScan scan;
} Event;

/* What is parsed goes to `scratch`. */
void event_of_line(Event *event, Pool *scratch, const Line *line, const KeyRegistry *registry,
                   Error *error);
/* For an entry whose signature is known to be good. `line` may be NULL. */
void event_of_entry(Event *event, Pool *scratch, const Entry *entry, const Line *line);

JsonSpan event_data(Event *event);
const LineScan *event_scan(Event *event);
bool event_is_about(Event *event, const Digest *snapshot);
/* The entry, with its signature and its signer's role checked. NULL if it is damaged. */
const Entry *event_entry(Event *event);
/* The same, in a copy whose texts last as long as the pool. */
const Entry *event_keep(Pool *pool, Event *event);
/* Such a copy of an entry that allows nothing, and so needs no signature of its own. NULL if it is
 * malformed, which forbids nothing that its signer could not have left out. */
const Entry *event_keep_unchecked(Pool *pool, Event *event);
