/* One ledger entry, as the rules see it.
 *
 * Parsing an entry and checking its signature are slow, and most lines of a ledger concern no rule
 * or need only a quick scan. So an event does each of these only when a rule first asks. Start with
 * event_of_line or event_of_entry. */
#pragma once

#include "ledger/line_scan.h"

typedef struct {
    EntryType type;
    uint64_t seq;
    Digest key; /* the signer's */

    Pool *scratch;    /* for whatever need not outlive the event */
    const Line *line; /* or NULL */
    const KeyRegistry *registry;
    Error *error;
    bool is_damaged; /* its signature or its fields are wrong, as `error` tells */
    bool is_read;    /* `entry` is filled in */
    Entry entry;
    bool is_scanned; /* `scan` is filled in */
    LineScan scan;
} Event;

/* For a line whose signature has not been checked yet. */
void event_of_line(Event *event, Pool *scratch, const Line *line, const KeyRegistry *registry,
                   Error *error);
/* For an entry whose signature is known to be good. `line` may be NULL. */
void event_of_entry(Event *event, Pool *scratch, const Entry *entry, const Line *line);

/* The entry's data as JSON text. This and the next two do not check the signature. */
JsonSpan event_data(Event *event);
const LineScan *event_scan(Event *event);
bool event_is_about(Event *event, const Digest *snapshot);
/* The entry, with its signature and its signer's role checked. NULL if it is damaged. */
const Entry *event_entry(Event *event);
/* Like event_entry, but returns a copy that lasts as long as the pool. */
const Entry *event_keep(Pool *pool, Event *event);
/* Like event_keep, but without checking the signature. Use it only for entries that cannot help a
 * snapshot through a gate. It returns NULL for a malformed entry, which the caller may skip: the
 * signer could as well have written nothing. */
const Entry *event_keep_unchecked(Pool *pool, Event *event);
