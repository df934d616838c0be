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

/* The data of the entries that found a ledger, add a key and revoke one. */
json_t *key_registry_json(const char *name, const Key *principal, const Key *machine);
json_t *member_json(const RegisteredKey *member);
json_t *key_revocation_json(const KeyRevocation *revocation);
MUST_CHECK bool key_revocation_read(const json_t *data, KeyRevocation *revocation);

/* These fail if the registry does not allow the change. A writer calls them before it appends. */
MUST_CHECK bool key_registry_may_add(const KeyRegistry *registry, const RegisteredKey *member,
                                     Error *error);
MUST_CHECK bool key_registry_may_revoke(const KeyRegistry *registry,
                                        const KeyRevocation *revocation, Error *error);
/* These apply the data of entry `seq`, which the key `by` has signed. */
MUST_CHECK bool key_registry_add(Pool *pool, KeyRegistry *registry, const json_t *data,
                                 uint64_t seq, const Digest *by, Error *error);
MUST_CHECK bool key_registry_revoke(KeyRegistry *registry, const json_t *data, uint64_t seq,
                                    Error *error);

/* These two give NULL if there is no such key. Of several keys with one name, the latest counts. */
const RegisteredKey *key_registry_member(const KeyRegistry *registry, const Digest *id);
const RegisteredKey *key_registry_named(const KeyRegistry *registry, const char *name);
/* NULL if whoever trusts this key may trust the ledger; else the reason why not. Anyone can found a
 * ledger that merely lists a key, so the key must have signed an entry. `member` may be NULL. */
const char *member_doubt(const RegisteredKey *member);
/* The key with this ID, if it may sign entry `seq` in one of `roles`; else NULL. */
const Key *key_registry_find(const KeyRegistry *registry, const Digest *id, unsigned roles,
                             uint64_t seq);
/* How many principals' keys may sign entry `seq`. */
size_t key_registry_principals(const KeyRegistry *registry, uint64_t seq);
/* Whether an entry before `before` has declared the key compromised. */
bool key_registry_is_compromised(const KeyRegistry *registry, const Digest *id, uint64_t before);
/* Whether entry `seq` declares some key compromised. */
bool key_registry_declares_compromise(const KeyRegistry *registry, uint64_t seq);
