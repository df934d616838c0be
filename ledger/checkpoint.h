/* Checkpoints: signed notes of the ledger's size and Merkle root, in the formats of C2SP. Kept
 * where no builder can write, one shows that a ledger was not cut short or rewritten since. */
#pragma once

#include "ledger/ledger.h"

typedef struct {
    const char *origin;
    uint64_t size;
    const char *root;     /* in base64 */
    Strings path;         /* the audit path of the entry that is proved, in base64 */
    const char *verifier; /* the signer's key, in the form that verifiers of notes take */
    const char *text;     /* the signed note, after the proof if there is one */
} Checkpoint;

/* Of an open ledger that has entries. `proved` is an entry's number, or 0 for no proof. */
MUST_CHECK bool checkpoint_make(Pool *pool, const Ledger *ledger, const Key *key, uint64_t proved,
                                Checkpoint *checkpoint, Error *error);

typedef struct {
    const char *origin;
    uint64_t size;
    const char *root;
    Buf body; /* what is signed */
    Strings signatures;
} SignedNote;

/* A file of checkpoints, or of proofs that end in one. Appending is a good way to keep them. */
typedef struct {
    const char *file;
    VEC(SignedNote) list;
    uint64_t largest; /* of their sizes */
} SignedNotes;

MUST_CHECK bool checkpoint_parse(Pool *pool, const char *file, const Buf *bytes, SignedNotes *notes,
                                 Error *error);
MUST_CHECK bool checkpoint_load(Pool *pool, const char *path, SignedNotes *notes, Error *error);
/* Fails, as damage, unless each note was signed by a key of the open ledger, and the ledger begins
 * with the entries that the note covers. */
MUST_CHECK bool checkpoint_check(const Ledger *ledger, const SignedNotes *notes, Error *error);
