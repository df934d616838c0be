/* The ledger: a file of signed lines, each naming the digest of the one before.
 *
 * ledger_new, then ledger_open, which takes the lock and checks the whole chain, the head and what
 * this machine remembers. A writer may then ledger_append. ledger_close, or the end of the pool,
 * gives the lock back; a closed ledger can be opened again. */
#pragma once

#include "ledger/entry.h"
#include "ledger/git_remote.h"
#include "ledger/identity.h"
#include "ledger/keyring.h"
#include "ledger/known_head.h"
#include "ledger/object_store.h"

typedef enum {
    LEDGER_INSPECT, /* read, even a ledger that this machine has no reason to trust */
    LEDGER_READ,
    LEDGER_WRITE,
    LEDGER_ACCEPT, /* write, whatever this machine remembers */
} LedgerMode;

typedef struct {
    Pool *pool;
    Keyring keyring; /* its home holds the memory too; with none, nothing is remembered */
    /* The ID of a principal's key or the digest of an entry that must be in it, or NULL. */
    const Digest *pin;
    /* The real path, then the path that the policy names if that differs. Both are remembered, so
     * that a link to an older copy is no fresh start. */
    Strings paths;
    const char *file;
    Store store;
    Remote *remote;     /* or NULL. Writers fetch from it, and so does a reader that has nothing */
    bool must_be_fresh; /* so does the next reader; it also brings back any object that is lost */
    uint64_t published; /* how many bytes of the file it has too */
    /* Set by a reader that compares copies itself, and decides nothing. */
    bool allows_older_copy;

    int lock;
    int copies_lock; /* which writers of this ledger share, in whatever folder they have it */
    int fd;
    bool is_writable;
    bool is_insistent; /* set by a caller whose wait for the lock no interrupt may end */
    KeyRegistry registry;
    const Key *principal; /* once it is loaded, since that may take a passphrase */
    LedgerIdentity identity;
    int64_t head_time;
    ChainHead state;  /* of the chain as it is */
    ChainHead memory; /* of the chain as this machine last wrote it */
    bool is_trusted;
    uint64_t size; /* of the whole lines */
    Buf torn;      /* what follows the last newline */
} Ledger;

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
/* Walks an open ledger again. Its roster is then that of the whole, from the first line on. */
MUST_CHECK bool ledger_revisit(const Ledger *ledger, LedgerVisitor visitor, Error *error);

/* The time of a decision or an entry on this ledger: this machine's, but never before the head's.
 * So a clock that is set back revives nothing that had run out by then. */
int64_t ledger_now(const Ledger *ledger);
/* The seconds by which this machine's clock is behind the head; 0 unless that is over five minutes.
 * One of two clocks is then wrong, and ledger_now stands still until this one catches up. */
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
/* The same for one that is open, and stays so. `seq` may be NULL. */
MUST_CHECK bool ledger_add_note(Ledger *ledger, EntryType type, json_t *data, uint64_t *seq,
                                Error *error);
/* Pushes the entries that an open ledger's remote lacks. */
MUST_CHECK bool ledger_publish(Ledger *ledger, Error *error);
/* After a failure: whether it was a lost race that is worth another try, from opening the ledger
 * on. It then waits a moment. `tries` starts at 0. */
bool ledger_try_again(unsigned *tries, Error *error);
/* Whether a snapshot that an entry names may have been taken, and so stored, on another machine. */
bool ledger_lacks_snapshot(const Ledger *ledger, const Digest *snapshot);
/* Makes this machine remember an open ledger as it is. Appending does that too. */
MUST_CHECK bool ledger_remember(const Ledger *ledger, Error *error);
