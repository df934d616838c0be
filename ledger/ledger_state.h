/* What is known of a ledger while it is open. ledger/ledger.h has the functions that open it and
 * write to it. */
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
    /* The remembered heads are in the keyring's home too. Without a home, nothing is remembered. */
    Keyring keyring;
    /* The ID of a principal's key or the digest of an entry that the ledger must have, or NULL. */
    const Digest *pin;
    /* The real path, then the path that the policy names if that differs. A head is remembered for
     * both, so that pointing a link at an older copy does not make that copy look new. */
    Strings paths;
    const char *file;
    Store store;

    /* NULL if there is none. Writers fetch from it, and so does a reader whose file is empty. */
    Remote *remote;
    bool must_be_fresh; /* makes the next opening fetch, and bring back any object that is lost */
    uint64_t published; /* how many bytes of the file the remote has too */
    /* Set by a reader that compares copies itself, and decides nothing. */
    bool allows_older_copy;

    int lock;        /* of this folder */
    int copies_lock; /* shared by the writers of this ledger, in whatever folder they have it */
    int fd;
    bool is_writable;
    bool waits_through_interrupts; /* set by a caller that must go on waiting for the lock after an
                                      interrupt */

    KeyRegistry registry;
    const Key *principal; /* kept once it is loaded, since loading may ask for a passphrase */
    LedgerIdentity identity;
    int64_t head_time;
    ChainHead state;  /* of the chain as it is */
    ChainHead memory; /* of the chain as this machine last wrote it */
    bool is_trusted;
    uint64_t size; /* of the whole lines */
    Buf torn;      /* what follows the last newline */
} Ledger;
