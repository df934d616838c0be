/* `warrant key new`, `key list`, `key export` and `key add`. */
#include "base/path.h"
#include "cli/shared/output_file.h"
#include "ledger/passphrase.h"
#include "report/keys.h"

#include <string.h>

static bool check_name(const char *name, Error *error) {
    if (!is_identifier(name))
        return FAIL(error, "\"%s\" is not a name (" IDENTIFIER_RULE ")", name);
    return true;
}

static bool read_registry(const Session *session, LedgerMode mode, KeyRegistry *registry,
                          Error *error) {
    *registry = (KeyRegistry){0};
    if (!session->ledger)
        return true;
    if (!ledger_open(session->ledger, mode, (LedgerVisitor){0}, error))
        return false;
    *registry = session->ledger->registry;
    return true;
}

static json_t *key_json(Pool *pool, const char *name, const Key *key) {
    return json_build("{ss ss ss}", "name", name, "id", key_id(key)->text, "pem",
                      key_public_pem(pool, key).data);
}

bool command_key_new(Call *call, Error *error) {
    const char *name = call->operands.items[0];
    const char *passphrase = NULL;
    const Key *key = NULL;
    Session session;
    if (!check_name(name, error))
        return false;
    if (!session_open_or_none(call, &session, error))
        return false;
    const Keyring keyring = session_keyring(&session);
    if (call_has(call, OPTION_PASSPHRASE) && same(name, KEY_MACHINE))
        return FAIL(error, "a machine signs with nobody there, so its key has no passphrase");
    const bool must_ask = call_has(call, OPTION_PASSPHRASE) && !keyring_has(&keyring, name);
    if (must_ask && !passphrase_ask(call->pool, name, PASSPHRASE_NEW, &passphrase, error))
        return false;
    if (!keyring_make(call->pool, &keyring, name, passphrase, &key, error))
        return false;
    call->says_yes = true;
    if (call->wants_json) {
        out_json(&call->out, key_json(call->pool, name, key));
        return true;
    }
    out_line(&call->out, STYLE_PLAIN, "Made the key %s (%s) in %s.", name,
             digest_short(call->pool, key_id(key)), keyring_path(call->pool, &keyring, name));
    out_line(
        &call->out, STYLE_PLAIN,
        "A principal gives it a role: here with `warrant key add %s --role ROLE`, or elsewhere "
        "from what `warrant key export %s` prints.",
        name, name);
    return true;
}

bool command_key_list(Call *call, Error *error) {
    Session session;
    KeyRegistry registry;
    if (!session_open_or_none(call, &session, error))
        return false;
    if (!read_registry(&session, LEDGER_INSPECT, &registry, error))
        return false;
    const Keyring keyring = session_keyring(&session);
    const KeptKeys kept = keyring_list(call->pool, &keyring);
    const KeyRows rows = keys_view(call->pool, &registry, &kept);
    call->says_yes = true;
    if (call->wants_json) {
        out_json(&call->out, keys_json(&rows));
        return true;
    }
    keys_print(&call->out, &rows);
    keys_advise(&call->out, &registry);
    return true;
}

static bool no_such_key(const Keyring *keyring, const char *name, Error *error) {
    error_set(error, "there is no key %s in %s", name, keyring->home);
    return FAIL_ADVISING(error,
                         "`warrant key list` shows the keys, and `warrant key new` makes one.");
}

/* Looks among this machine's keys, and then among the ledger's. */
static bool find_public(const Session *session, const char *name, const Key **key, Error *error) {
    Pool *pool = session->call->pool;
    const Keyring keyring = session_keyring(session);
    KeyRegistry registry;
    KeptKey kept;
    if (keyring_has(&keyring, name)) {
        const bool is_usable = keyring_look(pool, &keyring, name, &kept, error);
        *key = kept.key;
        return is_usable;
    }

    if (!read_registry(session, LEDGER_READ, &registry, error))
        return false;
    const RegisteredKey *registered = key_registry_named(&registry, name);
    if (registered) {
        *key = registered->key;
        return true;
    }

    /* The two default keys are made on first use, and this may be their first use. */
    if (same(name, KEY_PRINCIPAL) || same(name, KEY_MACHINE))
        return keyring_load_or_make(pool, &keyring, name, key, error);
    return no_such_key(&keyring, name, error);
}

bool command_key_export(Call *call, Error *error) {
    const char *name = call->operands.items[0];
    const Key *key = NULL;
    Session session;
    if (!check_name(name, error))
        return false;
    if (!session_open_or_none(call, &session, error))
        return false;
    if (!find_public(&session, name, &key, error))
        return false;
    call->says_yes = true;
    return output_file_publish(&session, key_public_pem(call->pool, key).data,
                               key_json(call->pool, name, key), error);
}

static bool read_roles(const Call *call, unsigned *roles, Error *error) {
    const Strings *given = &call->options[OPTION_ROLE];
    const Strings names = strings_split(call->pool, strings_join(call->pool, given, ","), ',');
    if (!roles_parse(&names, roles))
        return FAIL(error, "--role must be principal, examiner or gatekeeper");
    return true;
}

/* The operands are NAME FILE, the NAME of one of this machine's keys, or a FILE alone. The key is
 * then named after the file, without its ending. */
static bool read_key_to_add(const Session *session, RegisteredKey *registered, Error *error) {
    const Call *call = session->call;
    const Keyring keyring = session_keyring(session);
    const char *name = call->operands.items[0];
    const char *file = call->operands.count > 1 ? call->operands.items[1] : NULL;
    KeptKey kept;
    const bool is_own_key = !file && is_identifier(name) && keyring_has(&keyring, name);
    if (!file && !is_own_key && file_exists(name)) {
        file = name;
        name = pool_copy(call->pool, path_name(file), strcspn(path_name(file), "."));
    }
    registered->name = name;
    if (file) {
        if (!check_name(name, error))
            return false;
        return keyring_read_public(call->pool, file, &registered->key, error);
    }

    if (!is_own_key)
        return no_such_key(&keyring, name, error);
    if (!keyring_look(call->pool, &keyring, name, &kept, error))
        return false;
    registered->key = kept.key;
    if (kept.is_locked && registered->roles != ROLE_PRINCIPAL)
        return FAIL(error, "%s has a passphrase, which a machine's key cannot", name);
    return true;
}

bool command_key_add(Call *call, Error *error) {
    RegisteredKey registered = {0};
    Session session;
    if (!read_roles(call, &registered.roles, error))
        return false;
    if (!session_open(call, LOAD_POLICY, &session, error))
        return false;
    if (!read_key_to_add(&session, &registered, error))
        return false;
    if (!session_read_as_principal(&session, error))
        return false;
    if (!key_registry_may_add(&session.ledger->registry, &registered, error))
        return false;

    Entry entry = {.type = ENTRY_ADD_KEY, .data = member_json(&registered)};
    if (!session_record(&session, ROLE_PRINCIPAL, &entry, error))
        return false;
    const Strings roles = roles_names(call->pool, registered.roles);
    session_confirm(&session, &entry,
                    pool_printf(call->pool, "The key %s (%s) now signs as %s.", registered.name,
                                digest_short(call->pool, key_id(registered.key)),
                                strings_join(call->pool, &roles, " and ")));
    return true;
}
