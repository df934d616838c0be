#include "base/path.h"
#include "cli/shared/output_file.h"
#include "ledger/passphrase.h"
#include "report/keys.h"

#include <string.h>

static bool check_name(const char *name, Error *error) {
    return is_identifier(name) || FAIL(error, "\"%s\" is not a name (" IDENTIFIER_RULE ")", name);
}

static bool open_roster(const Session *session, LedgerMode mode, KeyRegistry *registry,
                        Error *error) {
    *registry = (KeyRegistry){0};
    if (session->ledger && !ledger_open(session->ledger, mode, (LedgerVisitor){0}, error))
        return false;
    if (session->ledger)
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
    if (!check_name(name, error) || !session_open_or_none(call, &session, error))
        return false;
    const Keyring keyring = session_keyring(&session);
    if (call_has(call, OPTION_PASSPHRASE) && same(name, KEY_MACHINE))
        return FAIL(error, "a machine signs with nobody there, so its key has no passphrase");
    if ((call_has(call, OPTION_PASSPHRASE) && !keyring_has(&keyring, name) &&
         !passphrase_ask(call->pool, name, PASSPHRASE_NEW, &passphrase, error)) ||
        !keyring_make(call->pool, &keyring, name, passphrase, &key, error))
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
    if (!session_open_or_none(call, &session, error) ||
        !open_roster(&session, LEDGER_INSPECT, &registry, error))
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

/* The two usual keys are made on first use, and this may be it. */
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
    if (!open_roster(session, LEDGER_READ, &registry, error))
        return false;
    const RegisteredKey *member = key_registry_named(&registry, name);
    *key = member ? member->key : NULL;
    return member || (same(name, KEY_PRINCIPAL) || same(name, KEY_MACHINE)
                          ? keyring_load_or_make(pool, &keyring, name, key, error)
                          : no_such_key(&keyring, name, error));
}

bool command_key_export(Call *call, Error *error) {
    const char *name = call->operands.items[0];
    const Key *key = NULL;
    Session session;
    if (!check_name(name, error) || !session_open_or_none(call, &session, error) ||
        !find_public(&session, name, &key, error))
        return false;
    call->says_yes = true;
    return output_file_publish(&session, key_public_pem(call->pool, key).data,
                               key_json(call->pool, name, key), error);
}

static bool read_roles(const Call *call, unsigned *roles, Error *error) {
    const Strings *given = &call->options[OPTION_ROLE];
    const Strings names = strings_split(call->pool, strings_join(call->pool, given, ","), ',');
    return roles_parse(&names, roles) ||
           FAIL(error, "--role must be principal, examiner or gatekeeper");
}

/* A file alone gives the key its own name, less the ending. */
static bool read_member(const Session *session, RegisteredKey *member, Error *error) {
    const Call *call = session->call;
    const Keyring keyring = session_keyring(session);
    const char *name = call->operands.items[0];
    const char *file = call->operands.count > 1 ? call->operands.items[1] : NULL;
    KeptKey kept;
    if (!file && !(is_identifier(name) && keyring_has(&keyring, name)) && file_exists(name)) {
        file = name;
        name = pool_copy(call->pool, path_name(file), strcspn(path_name(file), "."));
    }
    member->name = name;
    if (file)
        return check_name(name, error) &&
               keyring_read_public(call->pool, file, &member->key, error);
    if (!is_identifier(name) || !keyring_has(&keyring, name))
        return no_such_key(&keyring, name, error);
    const bool is_usable = keyring_look(call->pool, &keyring, name, &kept, error);
    member->key = kept.key;
    return is_usable && (!kept.is_locked || member->roles == ROLE_PRINCIPAL ||
                         FAIL(error, "%s has a passphrase, which a machine's key cannot", name));
}

bool command_key_add(Call *call, Error *error) {
    RegisteredKey member = {0};
    Session session;
    if (!read_roles(call, &member.roles, error) ||
        !session_open(call, LOAD_POLICY, &session, error) ||
        !read_member(&session, &member, error) || !session_read_as_principal(&session, error) ||
        !key_registry_may_add(&session.ledger->registry, &member, error))
        return false;
    Entry entry = {.type = ENTRY_ADD_KEY, .data = member_json(&member)};
    if (!session_record(&session, ROLE_PRINCIPAL, &entry, error))
        return false;
    const Strings roles = roles_names(call->pool, member.roles);
    session_confirm(&session, &entry,
                    pool_printf(call->pool, "The key %s (%s) now signs as %s.", member.name,
                                digest_short(call->pool, key_id(member.key)),
                                strings_join(call->pool, &roles, " and ")));
    return true;
}
