/* The ledger: a file of signed lines, each naming the digest of the one before.
 *
 * ledger_new, then ledger_open, which takes the lock and checks the whole chain, the head and what
 * this machine remembers. A writer may then ledger_append. ledger_close, or the end of the pool,
 * gives the lock back; a closed ledger can be opened again. */
#pragma once

#include "ledger/ledger_state.h"

/* Sees each line once it is known to follow from the one before. Only when ledger_open has
 * succeeded is the chain known to be whole. */
typedef struct {
    bool (*visit)(void *context, const Ledger *ledger, const Line *line, Error *error);
    void *context;
} LedgerVisitor;

Ledger *ledger_new(Pool *pool, const char *real_path, const char *named_path, const char *home);
/* `url` may be NULL. */
void ledger_set_remote(Ledger *ledger, const char *url);
MUST_CHECK bool ledger_open(Ledger *ledger, LedgerMode mode, LedgerVisitor visitor, Error *error);
void ledger_close(Ledger *ledger);
/* Walks an open ledger again. This time the visitor sees the final key registry at every line. */
MUST_CHECK bool ledger_revisit(const Ledger *ledger, LedgerVisitor visitor, Error *error);

/* The time of a decision or an entry on this ledger: this machine's, but never before the head's.
 * So a clock that is set back revives nothing that had run out by then. */
int64_t ledger_now(const Ledger *ledger);
/* The seconds by which this machine's clock is behind the last entry, or 0 if that is five minutes
 * or less. With more, one of two clocks is wrong, and ledger_now stands still until this machine's
 * clock catches up. */
int64_t ledger_clock_lag(const Ledger *ledger);
/* Fails if there is such a lag, and names the ways out. */
MUST_CHECK bool ledger_check_clock(const Ledger *ledger, Error *error);

/* entry_read, failing as damage that names the entry and the way out. */
MUST_CHECK bool ledger_read_entry(Pool *pool, const Ledger *ledger, const Line *line, Entry *entry,
                                  Error *error);
/* Turns `error` into such damage at entry `seq`. Always false. */
bool ledger_damaged(const Ledger *ledger, uint64_t seq, Error *error);

/* This machine's key for one of `roles`. For an empty ledger the keys are made if need be. */
MUST_CHECK bool ledger_key(Ledger *ledger, unsigned roles, const Key **key, Error *error);
/* Makes the store's new objects durable, then appends `entry` and syncs it. The caller gives its
 * type, time, actor and data, and gets its seq. A time before the head's is moved up to that. An
 * empty ledger is founded first, and a torn last line set aside. */
MUST_CHECK bool ledger_append(Ledger *ledger, const Key *key, Entry *entry, Error *error);
/* Opens the ledger, appends an entry of this machine's, and closes it again. Frees the data. */
MUST_CHECK bool ledger_note(Ledger *ledger, EntryType type, json_t *data, uint64_t *seq,
                            Error *error);
/* Like ledger_note, for a ledger that is open and stays open. `seq` may be NULL. */
MUST_CHECK bool ledger_add_note(Ledger *ledger, EntryType type, json_t *data, uint64_t *seq,
                                Error *error);
/* Pushes the entries that an open ledger's remote lacks. */
MUST_CHECK bool ledger_publish(Ledger *ledger, Error *error);
/* Call after a failure. If another writer won a race and tries are left, this waits a moment and
 * gives true; the caller then starts again from ledger_open. `tries` starts at 0. */
bool ledger_try_again(unsigned *tries, Error *error);
/* Whether the snapshot is missing here for a good reason: the ledger has a remote, so another
 * machine may have taken and stored it. */
bool ledger_lacks_snapshot(const Ledger *ledger, const Digest *snapshot);
/* Makes this machine remember an open ledger as it is. Appending does that too. */
MUST_CHECK bool ledger_remember(const Ledger *ledger, Error *error);
