#include "ledger/key_registry.h"

#include "base/common_types.h"
#include "ledger/keyring.h"

#include <inttypes.h>

static const char *const ROLE_NAMES[] = {"principal", "examiner", "gatekeeper", NULL};

bool roles_parse(const Strings *names, unsigned *roles) {
    *roles = 0;
    EACH (name, *names) {
        const int place = term_find(ROLE_NAMES, *name);
        if (place < 0)
            return false;
        *roles |= 1U << place;
    }
    return *roles != 0;
}

Strings roles_names(Pool *pool, unsigned roles) {
    Strings names = {0};
    for (unsigned i = 0; ROLE_NAMES[i]; i++)
        if (roles & (1U << i))
            VEC_PUSH(pool, &names, ROLE_NAMES[i]);
    return names;
}

json_t *member_json(const RegisteredKey *member) {
    SCOPED_POOL(local);
    const Strings roles = roles_names(local, member->roles);
    return json_build("{ss ss ss so}", "name", member->name, "id", key_id(member->key)->text,
                      "public", key_public_text(local, member->key), "roles", json_strings(&roles));
}

json_t *key_registry_json(const char *name, const Key *principal, const Key *machine) {
    const RegisteredKey members[] = {
        {.name = name, .key = principal, .roles = ROLE_PRINCIPAL},
        {.name = KEY_MACHINE, .key = machine, .roles = ROLE_EXAMINER | ROLE_GATEKEEPER}};
    return json_build("{s[oo]}", "keys", member_json(&members[0]), member_json(&members[1]));
}

static bool member_read(Pool *pool, const json_t *value, RegisteredKey *member) {
    SCOPED_POOL(local);
    const char *public = NULL;
    const char *name = NULL;
    Strings roles = {0};
    Digest id;

    if (!json_get_text(value, "public", &public))
        return false;
    if (!json_get_digest(value, "id", &id))
        return false;
    if (!json_get_text(value, "name", &name))
        return false;
    if (!is_identifier(name))
        return false;
    if (!json_get_strings(local, value, "roles", &roles))
        return false;
    if (!roles_parse(&roles, &member->roles))
        return false;

    member->name = pool_printf(pool, "%s", name);
    member->key = key_from_public_text(pool, public);
    return member->key && digest_equal(key_id(member->key), &id);
}

json_t *key_revocation_json(const KeyRevocation *revocation) {
    return json_build("{ss ss sb ss}", "id", revocation->id.text, "name", revocation->name,
                      "compromised", revocation->is_compromised, "reason", revocation->reason);
}

bool key_revocation_read(const json_t *data, KeyRevocation *revocation) {
    const json_t *compromised = json_object_get(data, "compromised");
    revocation->is_compromised = json_is_true(compromised);
    if (!json_is_boolean(compromised))
        return false;
    if (!json_get_digest(data, "id", &revocation->id))
        return false;
    if (!json_get_text(data, "name", &revocation->name))
        return false;
    return json_get_text(data, "reason", &revocation->reason);
}

bool key_registry_may_add(const KeyRegistry *registry, const RegisteredKey *member, Error *error) {
    const RegisteredKey *known = key_registry_member(registry, key_id(member->key));
    const RegisteredKey *namesake = key_registry_named(registry, member->name);

    if ((member->roles & ROLE_PRINCIPAL) && member->roles != ROLE_PRINCIPAL)
        return FAIL(error, "a principal's key has no other role, so that no machine can approve");
    if (known && known->revoked > 0)
        return FAIL(error, "that key is %s, and entry %" PRIu64 " revoked it for good", known->name,
                    known->revoked);
    if (known)
        return FAIL(error,
                    "entry %" PRIu64 " names that key already, as %s, and its roles are fixed",
                    known->added, known->name);
    if (namesake && namesake->revoked == 0) {
        error_set(error, "entry %" PRIu64 " gives the name %s to another key", namesake->added,
                  member->name);
        return FAIL_ADVISING(error, "Give this one another: warrant key add NAME FILE");
    }
    if (registry->count >= REGISTRY_MOST_KEYS)
        return FAIL(error, "past the limit of 1,000 keys");
    return true;
}

bool key_registry_may_revoke(const KeyRegistry *registry, const KeyRevocation *revocation,
                             Error *error) {
    const RegisteredKey *member = key_registry_member(registry, &revocation->id);
    if (!member)
        return FAIL(error, "the ledger names no such key");

    /* A key that is revoked already may still be declared compromised, once. */
    if (member->compromised > 0 || (member->revoked > 0 && !revocation->is_compromised))
        return FAIL(error, "entry %" PRIu64 " has revoked the key %s already", member->revoked,
                    member->name);
    /* One principal must remain, or nobody could ever add a key again. */
    const bool is_active_principal = member->roles == ROLE_PRINCIPAL && member->revoked == 0;
    if (!is_active_principal || key_registry_principals(registry, UINT64_MAX) > 1)
        return true;
    error_set(error, "%s is the last principal's key", member->name);
    return FAIL_ADVISING(error, "Add another first: warrant key new NAME, then warrant key add "
                                "NAME --role principal");
}

bool key_registry_add(Pool *pool, KeyRegistry *registry, const json_t *data, uint64_t seq,
                      const Digest *by, Error *error) {
    RegisteredKey member = {.added = seq, .added_by = *by};
    if (!member_read(pool, data, &member))
        return FAIL(error, "it was altered: a key that it names is malformed");
    if (!key_registry_may_add(registry, &member, error))
        return false;
    VEC_PUSH(pool, registry, member);
    return true;
}

bool key_registry_revoke(KeyRegistry *registry, const json_t *data, uint64_t seq, Error *error) {
    KeyRevocation revocation;
    if (!key_revocation_read(data, &revocation))
        return FAIL(error, "its data is malformed");
    if (!key_registry_may_revoke(registry, &revocation, error))
        return false;
    EACH (member, *registry)
        if (digest_equal(key_id(member->key), &revocation.id)) {
            if (member->revoked == 0)
                member->revoked = seq;
            member->compromised = revocation.is_compromised ? seq : 0;
        }
    return true;
}

const RegisteredKey *key_registry_member(const KeyRegistry *registry, const Digest *id) {
    EACH (member, *registry)
        if (digest_equal(key_id(member->key), id))
            return member;
    return NULL;
}

const RegisteredKey *key_registry_named(const KeyRegistry *registry, const char *name) {
    const RegisteredKey *latest = NULL;
    EACH (member, *registry)
        if (same(member->name, name))
            latest = member;
    return latest;
}

const char *member_doubt(const RegisteredKey *member) {
    if (!member)
        return "the ledger does not name it";
    if (member->roles != ROLE_PRINCIPAL)
        return "it is no principal's key";
    if (member->compromised > 0)
        return "it was revoked as compromised";
    return member->has_signed ? NULL : "it has signed no entry";
}

/* The first entry is signed by a key that it names, and a key may sign its own revocation. */
static bool may_sign(const RegisteredKey *member, unsigned roles, uint64_t seq) {
    const bool has_role = (member->roles & roles) != 0;
    const bool was_added = member->added < seq || member->added == 1;
    const bool is_revoked = member->revoked > 0 && seq > member->revoked;
    return has_role && was_added && !is_revoked;
}

const Key *key_registry_find(const KeyRegistry *registry, const Digest *id, unsigned roles,
                             uint64_t seq) {
    const RegisteredKey *member = key_registry_member(registry, id);
    return member && may_sign(member, roles, seq) ? member->key : NULL;
}

size_t key_registry_principals(const KeyRegistry *registry, uint64_t seq) {
    size_t count = 0;
    EACH (member, *registry)
        count += may_sign(member, ROLE_PRINCIPAL, seq);
    return count;
}

bool key_registry_is_compromised(const KeyRegistry *registry, const Digest *id, uint64_t before) {
    const RegisteredKey *member = key_registry_member(registry, id);
    return member && member->compromised > 0 && member->compromised < before;
}

bool key_registry_declares_compromise(const KeyRegistry *registry, uint64_t seq) {
    EACH (member, *registry)
        if (member->compromised == seq)
            return true;
    return false;
}
