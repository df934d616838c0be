/* Checkpoints: signed notes of the ledger's size and Merkle root, in the formats of C2SP. Kept
 * where no builder can write, one shows that a ledger was not cut short or rewritten since. */
#pragma once

#include "ledger/ledger.h"

typedef struct {
    const char *origin;
    uint64_t size;
    const char *root;     /* in base64, like the next */
    Strings path;         /* of the entry that is proved */
    const char *verifier; /* the signer's key, as verifiers of notes take it */
    const char *text;     /* the note, or with a proof the whole of that */
} Checkpoint;

/* Of an open ledger that has entries. `proved` is an entry's number, or 0 for no proof. */
MUST_CHECK bool checkpoint_make(Pool *pool, const Ledger *ledger, const Key *key, uint64_t proved,
                                Checkpoint *checkpoint, Error *error);

typedef struct {
    const char *file;
    const char *origin;
    uint64_t size;
    const char *root;
    Buf body; /* what is signed */
    Strings signatures;
} SignedNote;

/* Takes a checkpoint, or a proof that ends in one. */
MUST_CHECK bool checkpoint_parse(Pool *pool, const char *file, const Buf *bytes, SignedNote *note,
                                 Error *error);
MUST_CHECK bool checkpoint_load(Pool *pool, const char *path, SignedNote *note, Error *error);
/* Fails, as damage, unless a key of the open ledger has signed the note and the ledger extends it.
 */
MUST_CHECK bool checkpoint_check(const Ledger *ledger, const SignedNote *note, Error *error);
