/* The keys that a ledger names: each one's roles, and the entries between which it may sign. */
#pragma once

#include "base/json.h"
#include "ledger/key.h"

enum { REGISTRY_MOST_KEYS = 1000 };

typedef enum {
    ROLE_PRINCIPAL = 1 << 0,
    ROLE_EXAMINER = 1 << 1,
    ROLE_GATEKEEPER = 1 << 2,
    ROLE_ANY = ROLE_PRINCIPAL | ROLE_EXAMINER | ROLE_GATEKEEPER,
} Role;

/* The numbers are those of entries, and 0 for never. */
typedef struct {
    const char *name;
    const Key *key;
    unsigned roles;
    uint64_t added;
    uint64_t revoked;
    uint64_t compromised;
    Digest added_by;
    bool has_signed; /* a principal's signature on an entry was checked */
} RegisteredKey;

typedef VEC(RegisteredKey) KeyRegistry;

typedef struct {
    Digest id;
    const char *name;
    bool is_compromised;
    const char *reason;
} KeyRevocation;

/* False unless every name is a role's. */
MUST_CHECK bool roles_parse(const Strings *names, unsigned *roles);
Strings roles_names(Pool *pool, unsigned roles);

/* The data of the entries that make a roster. */
json_t *key_registry_json(const char *name, const Key *principal, const Key *machine);
json_t *member_json(const RegisteredKey *member);
json_t *key_revocation_json(const KeyRevocation *revocation);
MUST_CHECK bool key_revocation_read(const json_t *data, KeyRevocation *revocation);

/* These fail if the roster does not allow the change, which is why a writer asks them first. */
MUST_CHECK bool key_registry_may_add(const KeyRegistry *registry, const RegisteredKey *member,
                                     Error *error);
MUST_CHECK bool key_registry_may_revoke(const KeyRegistry *registry,
                                        const KeyRevocation *revocation, Error *error);
/* These apply the data of entry `seq`, which the key `by` has signed. */
MUST_CHECK bool key_registry_add(Pool *pool, KeyRegistry *registry, const json_t *data,
                                 uint64_t seq, const Digest *by, Error *error);
MUST_CHECK bool key_registry_revoke(KeyRegistry *registry, const json_t *data, uint64_t seq,
                                    Error *error);

/* NULL if there is none. Of several with a name, the latest. */
const RegisteredKey *key_registry_member(const KeyRegistry *registry, const Digest *id);
const RegisteredKey *key_registry_named(const KeyRegistry *registry, const char *name);
/* Why trust in this member's key is no reason to trust the ledger, or NULL if it is one. Anyone can
 * found a ledger that merely lists a key, so it must have signed there. `member` may be NULL. */
const char *member_doubt(const RegisteredKey *member);
/* The key with this ID, if it may sign entry `seq` in one of `roles`; else NULL. */
const Key *key_registry_find(const KeyRegistry *registry, const Digest *id, unsigned roles,
                             uint64_t seq);
/* How many principals' keys may sign entry `seq`. */
size_t key_registry_principals(const KeyRegistry *registry, uint64_t seq);
/* Whether an entry before `before` has declared the key compromised. */
bool key_registry_is_compromised(const KeyRegistry *registry, const Digest *id, uint64_t before);
/* Whether entry `seq` declares that of some key. */
bool key_registry_declares_compromise(const KeyRegistry *registry, uint64_t seq);
