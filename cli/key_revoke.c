#include "cli/shared/session.h"
#include "report/keys.h"

#include <string.h>

/* Places in the roster. */
typedef VEC(size_t) Places;

static const RegisteredKey *find_member(const KeyRegistry *registry, const char *given) {
    const char *digits = given + (starts_with(given, "sha256:") ? DIGEST_PREFIX_LENGTH : 0);
    const RegisteredKey *member = key_registry_named(registry, given);
    EACH (other, *registry)
        if (!member && strlen(digits) >= DIGEST_SHORT &&
            starts_with(digest_hex(key_id(other->key)), digits))
            member = other;
    return member;
}

static bool require_member(const KeyRegistry *registry, const char *given,
                           const RegisteredKey **member, Error *error) {
    *member = find_member(registry, given);
    return *member ||
           FAIL(error, "the ledger names no key %s; `warrant key list` shows them", given);
}

/* The founding keys, those that were made on this machine, and those that --keep names. */
static bool find_known_keys(const Session *session, Digests *known, Error *error) {
    Pool *pool = session->call->pool;
    const KeyRegistry *registry = &session->ledger->registry;
    const KeptKeys own = keyring_list(pool, &session->ledger->keyring);
    EACH (member, *registry)
        if (member->added == 1)
            digests_add(pool, known, key_id(member->key));
    EACH (kept, own)
        digests_add(pool, known, key_id(kept->key));
    EACH (name, session->call->options[OPTION_KEEP]) {
        const RegisteredKey *member = NULL;
        if (same(*name, "none") && !key_registry_named(registry, *name))
            continue;
        if (!require_member(registry, *name, &member, error))
            return false;
        digests_add(pool, known, key_id(member->key));
    }
    return true;
}

/* What a stolen key has added, directly or through other keys that nobody knows. */
typedef struct {
    Places unknown;
    Strings unknown_names;
    Strings kept_names;
} AddedKeys;

static bool find_added_keys(const Session *session, const Digest *stolen, AddedKeys *added,
                            Error *error) {
    Pool *pool = session->call->pool;
    const KeyRegistry *registry = &session->ledger->registry;
    Digests known = {0};
    Digests thieves = {0};
    if (!find_known_keys(session, &known, error))
        return false;
    digests_add(pool, &thieves, stolen);
    EACH (member, *registry) {
        const Digest *id = key_id(member->key);
        if (!digests_has(&thieves, &member->added_by) || digest_equal(id, stolen))
            continue;
        const bool is_known = digests_has(&known, id);
        if (!is_known || member->compromised > 0)
            digests_add(pool, &thieves, id);
        if (member->compromised > 0)
            continue;
        VEC_PUSH(pool, is_known ? &added->kept_names : &added->unknown_names, member->name);
        if (!is_known)
            VEC_PUSH(pool, &added->unknown, (size_t)(member - registry->items));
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

static bool revoke(Session *session, const RegisteredKey *member, bool is_compromised, Entry *entry,
                   Error *error) {
    const KeyRevocation revocation = {*key_id(member->key), member->name, is_compromised,
                                      call_option(session->call, OPTION_REASON, "")};
    if (!key_registry_may_revoke(&session->ledger->registry, &revocation, error))
        return false;
    *entry = (Entry){.type = ENTRY_REVOKE_KEY, .data = key_revocation_json(&revocation)};
    return session_record(session, ROLE_PRINCIPAL, entry, error);
}

/* It reads no facts: the key that is to be revoked may have spoiled them. */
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
    if (!session_open(call, LOAD_POLICY, &session, error) || !session_unlock(&session, error) ||
        !open_ledger(&session, error))
        return false;
    const KeyRegistry *registry = &session.ledger->registry;
    if (!require_member(registry, call->operands.items[0], &found, error))
        return false;
    const RegisteredKey member = *found;
    if (is_compromised && !find_added_keys(&session, key_id(member.key), &added, error))
        return false;
    if (!require_choice(call, &added, error))
        return false;
    /* The named key comes last, so that a command which is cut short can be given again. */
    EACH (place, added.unknown)
        if (!revoke(&session, &registry->items[*place], true, &entry, error) ||
            !open_ledger(&session, error))
            return false;
    if (!revoke(&session, &member, is_compromised, &entry, error))
        return false;
    confirm(&session, &entry, member.name, &added);
    return true;
}
