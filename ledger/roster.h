/* The keys that a ledger names: each one's roles, and the entries between which it may sign. */
#pragma once

#include "base/json.h"
#include "ledger/key.h"

enum { ROSTER_MOST_KEYS = 1000 };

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
} Member;

typedef VEC(Member) Roster;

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
json_t *roster_json(const char *name, const Key *principal, const Key *machine);
json_t *member_json(const Member *member);
json_t *key_revocation_json(const KeyRevocation *revocation);
MUST_CHECK bool key_revocation_read(const json_t *data, KeyRevocation *revocation);

/* These fail if the roster does not allow the change, which is why a writer asks them first. */
MUST_CHECK bool roster_may_add(const Roster *roster, const Member *member, Error *error);
MUST_CHECK bool roster_may_revoke(const Roster *roster, const KeyRevocation *revocation,
                                  Error *error);
/* These apply the data of entry `seq`, which the key `by` has signed. */
MUST_CHECK bool roster_add(Pool *pool, Roster *roster, const json_t *data, uint64_t seq,
                           const Digest *by, Error *error);
MUST_CHECK bool roster_revoke(Roster *roster, const json_t *data, uint64_t seq, Error *error);

/* NULL if there is none. Of several with a name, the latest. */
const Member *roster_member(const Roster *roster, const Digest *id);
const Member *roster_named(const Roster *roster, const char *name);
/* Why trust in this member's key is no reason to trust the ledger, or NULL if it is one. Anyone can
 * found a ledger that merely lists a key, so it must have signed there. `member` may be NULL. */
const char *member_doubt(const Member *member);
/* The key with this ID, if it may sign entry `seq` in one of `roles`; else NULL. */
const Key *roster_find(const Roster *roster, const Digest *id, unsigned roles, uint64_t seq);
/* How many principals' keys may sign entry `seq`. */
size_t roster_principals(const Roster *roster, uint64_t seq);
/* Whether an entry before `before` has declared the key compromised. */
bool roster_is_compromised(const Roster *roster, const Digest *id, uint64_t before);
/* Whether entry `seq` declares that of some key. */
bool roster_declares_compromise(const Roster *roster, uint64_t seq);
