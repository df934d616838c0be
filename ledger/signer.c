/* Chooses and loads the key on this machine that signs an entry. */
#include "ledger/ledger.h"

#include "base/file.h"

#include <inttypes.h>

static const char *role_text(Pool *pool, unsigned roles) {
    const Strings names = roles_names(pool, roles);
    return strings_join(pool, &names, " or ");
}

static bool may_sign(const Ledger *ledger, const Key *key, unsigned roles) {
    return key_registry_find(&ledger->registry, key_id(key), roles, ledger->state.count + 1) !=
           NULL;
}

static bool refuse_key(const Ledger *ledger, const char *name, const Key *key, unsigned roles,
                       Error *error) {
    SCOPED_POOL(local);
    const RegisteredKey *member = key_registry_member(&ledger->registry, key_id(key));
    const char *path = keyring_path(local, &ledger->keyring, name);

    if (member && member->revoked > 0)
        error_set(error, "entry %" PRIu64 " has revoked the key %s", member->revoked, path);
    else if (member)
        error_set(error, "the key %s lacks the role %s", path, role_text(local, roles));
    else
        error_set(error, "%s does not name the %s key in %s", ledger->file, name,
                  ledger->keyring.home);
    if (member)
        return FAIL_ADVISING(error, "`warrant key list` shows who may sign what.");
    return FAIL_ADVISING(error,
                         "Set WARRANT_HOME to the folder with this ledger's keys, or give a "
                         "principal the output of `warrant key export %s`, for `warrant key add`.",
                         name);
}

/* Sets `name` to a key here that may sign in one of `roles`, if there is one. */
static bool find_other_key(Pool *pool, const Ledger *ledger, unsigned roles, const char **name,
                           Error *error) {
    const KeptKeys keys = keyring_list(pool, &ledger->keyring);
    Strings able = {0};

    EACH (kept, keys)
        if (kept->has_private && may_sign(ledger, kept->key, roles))
            VEC_PUSH(pool, &able, kept->name);
    /* A person must say which principal signs. Any of a machine's keys will do. */
    if (able.count > 1 && roles == ROLE_PRINCIPAL)
        return FAIL(error, "say with --key which key is to sign: %s",
                    strings_join(pool, &able, ", "));
    if (able.count > 0)
        *name = able.items[0];
    return true;
}

static bool fail_no_key(const Keyring *keyring, const char *name, unsigned roles, Error *error) {
    SCOPED_POOL(local);
    error_set(error, "there is no %s, and no other key here has the role %s",
              keyring_path(local, keyring, name), role_text(local, roles));
    if (roles == ROLE_PRINCIPAL)
        return FAIL_ADVISING(
            error, "This needs the principal key that the ledger names; no machine's key can "
                   "stand in. If you have one, set WARRANT_HOME to the folder that holds it.");
    return FAIL_ADVISING(error,
                         "This needs the machine key that the ledger names. Set WARRANT_HOME or "
                         "WARRANT_MACHINE_KEY; or make one with `warrant key new NAME`, for a "
                         "principal to add with --role examiner --role gatekeeper.");
}

/* Keeps `name` if that key may sign, or else looks for another. It asks for no passphrase. */
static bool choose_key(Pool *pool, const Ledger *ledger, unsigned roles, const char **name,
                       Error *error) {
    const Keyring *keyring = &ledger->keyring;
    const bool is_principal = roles == ROLE_PRINCIPAL;
    const bool is_chosen = is_principal ? keyring->chosen != NULL : keyring->machine_file != NULL;
    KeptKey kept = {0};

    if (keyring_has(keyring, *name) && !keyring_look(pool, keyring, *name, &kept, error))
        return false;
    if (kept.has_private && may_sign(ledger, kept.key, roles))
        return true;

    /* A key that the user has named is never replaced by another. */
    const char *first = *name;
    if (!is_chosen && !find_other_key(pool, ledger, roles, name, error))
        return false;
    if (*name != first)
        return true;
    if (kept.has_private)
        return refuse_key(ledger, *name, kept.key, roles, error);
    return fail_no_key(keyring, *name, roles, error);
}

static bool load_key(Ledger *ledger, unsigned roles, const Key **key, Error *error) {
    SCOPED_POOL(local);
    const Keyring *keyring = &ledger->keyring;
    const char *usual = roles == ROLE_PRINCIPAL ? KEY_PRINCIPAL : KEY_MACHINE;
    const char *name = roles == ROLE_PRINCIPAL && keyring->chosen ? keyring->chosen : usual;

    /* An empty ledger names no keys yet. The usual ones are made if they are missing. */
    if (ledger->state.count == 0) {
        if (same(name, usual))
            return keyring_load_or_make(ledger->pool, keyring, name, key, error);
        return keyring_load(ledger->pool, keyring, name, key, error);
    }

    if (!choose_key(local, ledger, roles, &name, error))
        return false;
    if (!keyring_load(ledger->pool, keyring, name, key, error))
        return false;

    /* A key with a passphrase was chosen by its public file, which may be of another key. */
    if (!may_sign(ledger, *key, roles))
        return refuse_key(ledger, name, *key, roles, error);
    return true;
}

bool ledger_key(Ledger *ledger, unsigned roles, const Key **key, Error *error) {
    const Key *known = roles == ROLE_PRINCIPAL ? ledger->principal : NULL;
    if (known && (ledger->state.count == 0 || may_sign(ledger, known, roles))) {
        *key = known;
        return true;
    }
    if (!load_key(ledger, roles, key, error))
        return false;
    if (roles == ROLE_PRINCIPAL)
        ledger->principal = *key;
    return true;
}
