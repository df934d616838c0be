/* The keys that this machine holds: PEM files in the folder "keys" of Warrant's home. */
#pragma once

#include "base/vec.h"
#include "ledger/key.h"

#define KEY_PRINCIPAL "principal"
#define KEY_MACHINE "machine"

typedef struct {
    const char *home;
    const char *chosen;       /* the key to sign with, or NULL for the one that has the role */
    const char *machine_file; /* stands in for the key "machine", or NULL */
} Keyring;

typedef struct {
    const char *name;
    const Key *key; /* at least its public half */
    bool has_private;
    bool is_locked; /* by a passphrase */
} KeptKey;

typedef VEC(KeptKey) KeptKeys;

bool keyring_has(const Keyring *keyring, const char *name);
/* Neither of these two asks for a passphrase. The list passes over files that are no keys. */
MUST_CHECK bool keyring_look(Pool *pool, const Keyring *keyring, const char *name, KeptKey *kept,
                             Error *error);
KeptKeys keyring_list(Pool *pool, const Keyring *keyring);
bool keyring_any_locked(const Keyring *keyring);

/* A key to sign with. */
MUST_CHECK bool keyring_load(Pool *pool, const Keyring *keyring, const char *name, const Key **key,
                             Error *error);
/* Fails if the name is taken. `passphrase` may be NULL. */
MUST_CHECK bool keyring_make(Pool *pool, const Keyring *keyring, const char *name,
                             const char *passphrase, const Key **key, Error *error);
/* Safe against another process that does the same at the same time. */
MUST_CHECK bool keyring_load_or_make(Pool *pool, const Keyring *keyring, const char *name,
                                     const Key **key, Error *error);
const char *keyring_path(Pool *pool, const Keyring *keyring, const char *name);

/* A public key that a user names. */
MUST_CHECK bool keyring_read_public(Pool *pool, const char *path, const Key **key, Error *error);
