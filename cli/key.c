#include "base/path.h"
#include "cli/destination.h"
#include "ledger/passphrase.h"
#include "report/keys.h"

#include <string.h>

static bool check_name(const char *name, Error *error) {
    return is_identifier(name) || FAIL(error, "\"%s\" is not a name (" IDENTIFIER_RULE ")", name);
}

static bool open_roster(const Session *session, LedgerMode mode, Roster *roster, Error *error) {
    *roster = (Roster){0};
    if (session->ledger && !ledger_open(session->ledger, mode, (LedgerVisitor){0}, error))
        return false;
    if (session->ledger)
        *roster = session->ledger->roster;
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
    Roster roster;
    if (!session_open_or_none(call, &session, error) ||
        !open_roster(&session, LEDGER_INSPECT, &roster, error))
        return false;
    const Keyring keyring = session_keyring(&session);
    const KeptKeys kept = keyring_list(call->pool, &keyring);
    const KeyRows rows = keys_view(call->pool, &roster, &kept);
    call->says_yes = true;
    if (call->wants_json) {
        out_json(&call->out, keys_json(&rows));
        return true;
    }
    keys_print(&call->out, &rows);
    keys_advise(&call->out, &roster);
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
    Roster roster;
    KeptKey kept;
    if (keyring_has(&keyring, name)) {
        const bool is_usable = keyring_look(pool, &keyring, name, &kept, error);
        *key = kept.key;
        return is_usable;
    }
    if (!open_roster(session, LEDGER_READ, &roster, error))
        return false;
    const Member *member = roster_named(&roster, name);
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
    return destination_publish(&session, key_public_pem(call->pool, key).data,
                               key_json(call->pool, name, key), error);
}

static bool read_roles(const Call *call, unsigned *roles, Error *error) {
    const Strings *given = &call->options[OPTION_ROLE];
    const Strings names = strings_split(call->pool, strings_join(call->pool, given, ","), ',');
    return roles_parse(&names, roles) ||
           FAIL(error, "--role must be principal, examiner or gatekeeper");
}

/* A file alone gives the key its own name, less the ending. */
static bool read_member(const Session *session, Member *member, Error *error) {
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
    Member member = {0};
    Session session;
    if (!read_roles(call, &member.roles, error) ||
        !session_open(call, LOAD_POLICY, &session, error) ||
        !read_member(&session, &member, error) || !session_read_as_principal(&session, error) ||
        !roster_may_add(&session.ledger->roster, &member, error))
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

static const Member *find_member(const Roster *roster, const char *given) {
    const char *digits = given + (starts_with(given, "sha256:") ? DIGEST_PREFIX_LENGTH : 0);
    const Member *member = roster_named(roster, given);
    EACH (other, *roster)
        if (!member && strlen(digits) >= DIGEST_SHORT &&
            starts_with(digest_hex(key_id(other->key)), digits))
            member = other;
    return member;
}

/* Voiding these too would as a rule void the very key that signs the revocation. */
static Strings heirs_of(Pool *pool, const Roster *roster, const KeyRevocation *revocation) {
    Strings heirs = {0};
    EACH (member, *roster)
        if (revocation->is_compromised && member->compromised == 0 &&
            digest_equal(&member->added_by, &revocation->id))
            VEC_PUSH(pool, &heirs, member->name);
    return heirs;
}

bool command_key_revoke(Call *call, Error *error) {
    Session session;
    /* It reads no facts: the key that is to be revoked may have spoiled them. */
    if (!session_open(call, LOAD_POLICY, &session, error) || !session_unlock(&session, error) ||
        !ledger_open(session.ledger, LEDGER_WRITE, (LedgerVisitor){0}, error))
        return false;
    const Roster *roster = &session.ledger->roster;
    const Member *member = find_member(roster, call->operands.items[0]);
    if (!member)
        return FAIL(error, "the ledger names no key %s; `warrant key list` shows them",
                    call->operands.items[0]);
    const KeyRevocation revocation = {*key_id(member->key), member->name,
                                      call_has(call, OPTION_COMPROMISED),
                                      call_option(call, OPTION_REASON, "")};
    if (!roster_may_revoke(roster, &revocation, error))
        return false;
    Entry entry = {.type = ENTRY_REVOKE_KEY, .data = key_revocation_json(&revocation)};
    if (!session_record(&session, ROLE_PRINCIPAL, &entry, error))
        return false;
    const Strings heirs = heirs_of(call->pool, roster, &revocation);
    json_put(entry.data, "added_keys", json_strings(&heirs));
    session_confirm(&session, &entry,
                    pool_printf(call->pool, "The key %s signs nothing more, %s.", revocation.name,
                                revocation.is_compromised
                                    ? "and its passes, approvals and warrants are void"
                                    : "but what it has signed still counts"));
    if (!call->wants_json && heirs.count > 0)
        out_line(&call->out, STYLE_WARNING,
                 "It has added these keys, which still count: %s. Revoke any that you do not know, "
                 "as compromised.",
                 strings_join(call->pool, &heirs, ", "));
    if (!call->wants_json)
        keys_advise(&call->out, roster);
    return true;
}
