/* `warrant key revoke`: retires a key. With --compromised it also voids what the key has signed,
 * and the unknown keys that it has added. */
#include "cli/shared/session.h"
#include "report/keys.h"

#include <string.h>

typedef VEC(size_t) RegistryIndexes;

/* `given` is a key's name, or the first digits of its ID. */
static const RegisteredKey *find_key(const KeyRegistry *registry, const char *given) {
    const RegisteredKey *named = key_registry_named(registry, given);
    if (named)
        return named;

    const char *digits = starts_with(given, "sha256:") ? given + DIGEST_PREFIX_LENGTH : given;
    if (strlen(digits) < DIGEST_SHORT)
        return NULL;
    EACH (registered, *registry)
        if (starts_with(digest_hex(key_id(registered->key)), digits))
            return registered;
    return NULL;
}

static bool require_key(const KeyRegistry *registry, const char *given,
                        const RegisteredKey **registered, Error *error) {
    *registered = find_key(registry, given);
    if (!*registered)
        return FAIL(error, "the ledger names no key %s; `warrant key list` shows them", given);
    return true;
}

/* The founding keys, those that were made on this machine, and those that --keep names. */
static bool find_known_keys(const Session *session, Digests *known, Error *error) {
    Pool *pool = session->call->pool;
    const KeyRegistry *registry = &session->ledger->registry;
    const KeptKeys own = keyring_list(pool, &session->ledger->keyring);
    EACH (registered, *registry)
        if (registered->added == 1)
            digests_add(pool, known, key_id(registered->key));
    EACH (kept, own)
        digests_add(pool, known, key_id(kept->key));
    EACH (name, session->call->options[OPTION_KEEP]) {
        const RegisteredKey *registered = NULL;
        if (same(*name, "none") && !key_registry_named(registry, *name))
            continue;
        if (!require_key(registry, *name, &registered, error))
            return false;
        digests_add(pool, known, key_id(registered->key));
    }
    return true;
}

/* The keys that a stolen key has added, directly or through other keys that nobody knows. */
typedef struct {
    RegistryIndexes unknown;
    Strings unknown_names;
    Strings kept_names;
} AddedKeys;

static bool find_added_keys(const Session *session, const Digest *stolen, AddedKeys *added,
                            Error *error) {
    Pool *pool = session->call->pool;
    const KeyRegistry *registry = &session->ledger->registry;
    Digests known = {0};
    Digests suspects = {0};
    if (!find_known_keys(session, &known, error))
        return false;
    digests_add(pool, &suspects, stolen);
    EACH (registered, *registry) {
        const Digest *id = key_id(registered->key);
        if (!digests_has(&suspects, &registered->added_by) || digest_equal(id, stolen))
            continue;
        const bool is_known = digests_has(&known, id);
        /* Unless this key is known and sound, the keys that it has added are suspect too. */
        if (!is_known || registered->compromised > 0)
            digests_add(pool, &suspects, id);
        if (registered->compromised > 0)
            continue;
        VEC_PUSH(pool, is_known ? &added->kept_names : &added->unknown_names, registered->name);
        if (!is_known)
            VEC_PUSH(pool, &added->unknown, (size_t)(registered - registry->items));
    }
    return true;
}

/* A revocation cannot be taken back, so a colleague's key is not voided unasked. */
static bool require_choice(const Call *call, const AddedKeys *added, Error *error) {
    if (added->unknown.count == 0 || call_has(call, OPTION_KEEP))
        return true;
    error_set(error, "nothing was revoked yet: that key has added %s, and a thief may have",
              strings_join(call->pool, &added->unknown_names, ", "));
    return FAIL_ADVISING(error,
                         "Compare their IDs in `warrant key list`. Then give --keep NAME for "
                         "each that you know, or --keep none. The others are void too.");
}

static bool record_revocation(Session *session, const RegisteredKey *registered,
                              bool is_compromised, Entry *entry, Error *error) {
    const KeyRevocation revocation = {.id = *key_id(registered->key),
                                      .name = registered->name,
                                      .is_compromised = is_compromised,
                                      .reason = call_option(session->call, OPTION_REASON, "")};
    if (!key_registry_may_revoke(&session->ledger->registry, &revocation, error))
        return false;
    *entry = (Entry){.type = ENTRY_REVOKE_KEY, .data = key_revocation_json(&revocation)};
    return session_record(session, ROLE_PRINCIPAL, entry, error);
}

/* This reads no facts: the key that is to be revoked may have spoiled them. */
static bool open_ledger(Session *session, Error *error) {
    return ledger_open(session->ledger, LEDGER_WRITE, (LedgerVisitor){0}, error);
}

static void confirm(const Session *session, const Entry *entry, const char *name,
                    const AddedKeys *added) {
    Call *call = session->call;
    const char *effect = call_has(call, OPTION_COMPROMISED)
                             ? "and its passes, approvals and warrants are void"
                             : "but what it has signed still counts";
    json_put(entry->data, "added_keys", json_strings(&added->kept_names));
    json_put(entry->data, "voided_keys", json_strings(&added->unknown_names));
    session_confirm(session, entry,
                    pool_printf(call->pool, "The key %s signs nothing more, %s.", name, effect));
    if (call->wants_json)
        return;
    if (added->unknown_names.count > 0)
        out_line(&call->out, STYLE_PLAIN, "So it is with these keys, which it has added: %s.",
                 strings_join(call->pool, &added->unknown_names, ", "));
    if (added->kept_names.count > 0)
        out_line(&call->out, STYLE_WARNING, "It has added these keys, which still count: %s.",
                 strings_join(call->pool, &added->kept_names, ", "));
    keys_advise(&call->out, &session->ledger->registry);
}

bool command_key_revoke(Call *call, Error *error) {
    const bool is_compromised = call_has(call, OPTION_COMPROMISED);
    const RegisteredKey *found = NULL;
    AddedKeys added = {0};
    Session session;
    Entry entry;
    if (call_has(call, OPTION_KEEP) && !is_compromised)
        return FAIL(error, "--keep goes with --compromised");
    if (!session_open(call, LOAD_POLICY, &session, error))
        return false;
    if (!session_unlock(&session, error))
        return false;
    if (!open_ledger(&session, error))
        return false;

    const KeyRegistry *registry = &session.ledger->registry;
    if (!require_key(registry, call->operands.items[0], &found, error))
        return false;
    const RegisteredKey registered = *found;
    if (is_compromised && !find_added_keys(&session, key_id(registered.key), &added, error))
        return false;
    if (!require_choice(call, &added, error))
        return false;

    /* The named key comes last, so that a command which is cut short can be given again. */
    EACH (index, added.unknown) {
        if (!record_revocation(&session, &registry->items[*index], true, &entry, error))
            return false;
        /* Recording has closed the ledger. */
        if (!open_ledger(&session, error))
            return false;
    }
    if (!record_revocation(&session, &registered, is_compromised, &entry, error))
        return false;
    confirm(&session, &entry, registered.name, &added);
    return true;
}
