#include "ledger/trust.h"

#include <inttypes.h>

static void add_head(Pool *pool, Trust *trust, const ChainHead *chain, const char *elsewhere) {
    if (chain->count == 0)
        return;
    VEC_PUSH(pool, &trust->heads, (KnownHead){.chain = *chain, .elsewhere = elsewhere});
    if (chain->count > trust->longest)
        trust->longest = chain->count;
}

/* Whether a head that was remembered by path belongs to this ledger. Its file has only the first
 * entry's digest, which two ledgers of an older release can share. So it counts as a copy unless
 * its folder still holds a ledger with the same first entry and another second one. */
static bool is_copy_of(const LedgerCopy *copy, const LedgerIdentity *identity) {
    if (!digest_equal(&copy->chain.first, &identity->first))
        return false;
    const LedgerIdentity there = identity_read(copy->folder);
    return !digest_equal(&there.first, &identity->first) ||
           digest_equal(&there.digest, &identity->digest);
}

static bool recall_copies(Pool *pool, Trust *trust, const Ledger *ledger, Error *error) {
    const char *home = ledger->keyring.home;
    LedgerCopy latest = {0};
    LedgerCopies copies;

    if (!known_head_of_identity(pool, home, &ledger->identity.digest, &latest, error))
        return false;
    if (latest.chain.count > 0) {
        const bool is_here = same(latest.folder, ledger->store.path);
        add_head(pool, trust, &latest.chain, is_here ? NULL : latest.folder);
        return true;
    }

    /* Earlier releases remembered by path alone. Their heads bind until one is kept by identity. */
    if (!known_head_of_all_paths(pool, home, &copies, error))
        return false;
    EACH (copy, copies)
        if (is_copy_of(copy, &ledger->identity))
            add_head(pool, trust, &copy->chain, copy->folder);
    return true;
}

bool trust_recall(Pool *pool, Trust *trust, const Ledger *ledger, Error *error) {
    *trust = (Trust){0};
    if (!ledger->keyring.home)
        return true;
    EACH (path, ledger->paths) {
        ChainHead chain;
        if (!known_head_recall(ledger->keyring.home, *path, &chain, error))
            return false;
        add_head(pool, trust, &chain, NULL);
    }
    const bool has_identity = ledger->identity.digest.text[0] != '\0';
    if (!has_identity)
        return true;
    return recall_copies(pool, trust, ledger, error);
}

void trust_follow(Trust *trust, const Ledger *ledger) {
    const ChainHead *state = &ledger->state;
    EACH (known, trust->heads)
        if (known->chain.count == state->count)
            known->was_met = digest_equal(&known->chain.head, &state->head);
    trust->has_pinned_entry |= ledger->pin && digest_equal(ledger->pin, &state->head);
}

/* Whether a principal whose key is on this machine has signed an entry. */
static bool knows_a_principal(const Ledger *ledger) {
    SCOPED_POOL(local);
    if (!ledger->keyring.home)
        return false;
    const KeptKeys keys = keyring_list(local, &ledger->keyring);
    EACH (kept, keys)
        if (!member_doubt(key_registry_member(&ledger->registry, key_id(kept->key))))
            return true;
    return false;
}

static bool holds_listed_principal(const Ledger *ledger) {
    SCOPED_POOL(local);
    const KeptKeys keys = keyring_list(local, &ledger->keyring);
    EACH (kept, keys)
        if (kept->has_private &&
            key_registry_find(&ledger->registry, key_id(kept->key), ROLE_PRINCIPAL, UINT64_MAX))
            return true;
    return false;
}

static bool advise_accepting(const Ledger *ledger, Error *error) {
    error->damage = true;
    if (ledger->state.count > 0 && !knows_a_principal(ledger) && !ledger->pin)
        return FAIL_ADVISING(
            error, "No principal whose key is here has signed in this one. Restore yours from a "
                   "backup. To start afresh, move this one away, and `warrant log` tells how to go "
                   "on.");
    return FAIL_ADVISING(error,
                         "Restore the ledger from a backup. If it is as it should be, a principal "
                         "accepts it, on the record: warrant log --accept %s",
                         ledger->state.head.text);
}

static bool refuse_copy(const Ledger *ledger, const KnownHead *known, Error *error) {
    if (ledger->state.count < known->chain.count)
        error_set(error,
                  "%s is an older copy of the ledger: entry %" PRIu64 " is missing, and this "
                  "machine has recorded entries up to %" PRIu64 " in %s",
                  ledger->file, ledger->state.count + 1, known->chain.count, known->elsewhere);
    else
        error_set(error,
                  "%s is a copy of the ledger with another history: entry %" PRIu64 " is not the "
                  "one that this machine has recorded in %s",
                  ledger->file, known->chain.count, known->elsewhere);
    error->damage = true;
    return FAIL_ADVISING(error,
                         "Work there, or put that folder in the place of this one. To go on from "
                         "this copy and give up the other's entries, a principal accepts it, on "
                         "the record: warrant log --accept %s",
                         ledger->state.head.text);
}

/* Fails, as damage, unless the chain holds a head that this machine remembers. */
static bool check_head(const Trust *trust, const Ledger *ledger, const KnownHead *known,
                       Error *error) {
    const ChainHead *state = &ledger->state;
    const ChainHead *remembered = &known->chain;

    if (known->was_met)
        return true;
    if (known->elsewhere && trust->allows_older_copy)
        return true;
    if (known->elsewhere)
        return refuse_copy(ledger, known, error);

    if (state->count > 0 && !digest_equal(&state->first, &remembered->first))
        error_set(error, "%s was replaced: entry 1 is not the one that this machine remembers",
                  ledger->file);
    else if (state->count < remembered->count)
        error_set(error,
                  "%s was cut short: entry %" PRIu64 " is missing, and this machine remembers "
                  "entries up to %" PRIu64,
                  ledger->file, state->count + 1, remembered->count);
    else
        error_set(error,
                  "%s was rewritten: entry %" PRIu64 " is not the one that this machine remembers",
                  ledger->file, remembered->count);
    return advise_accepting(ledger, error);
}

/* When WARRANT_TRUST is set, only the principal whom it names may found the ledger. Otherwise a
 * machine that had lost the ledger would quietly start one of its own. */
static bool may_found(const Ledger *ledger) {
    SCOPED_POOL(local);
    const Keyring *keyring = &ledger->keyring;
    KeptKey kept;
    Error absent;

    if (!keyring->home)
        return false;
    const char *name = keyring->chosen ? keyring->chosen : KEY_PRINCIPAL;
    if (!keyring_look(local, keyring, name, &kept, &absent))
        return false;
    return kept.has_private && digest_equal(key_id(kept.key), ledger->pin);
}

static bool check_pin(const Trust *trust, const Ledger *ledger, Error *error) {
    const char *doubt = member_doubt(key_registry_member(&ledger->registry, ledger->pin));
    if (trust->has_pinned_entry || !doubt)
        return true;
    if (ledger->state.count == 0 && may_found(ledger))
        return true;
    if (ledger->state.count == 0)
        error_set(error, "%s is missing or empty, though WARRANT_TRUST pins it", ledger->file);
    else
        error_set(error, "WARRANT_TRUST (%s) does not vouch for %s: %s", ledger->pin->text,
                  ledger->file, doubt);
    error->damage = true;
    return FAIL_ADVISING(error, "WARRANT_TRUST must name a principal's key that has signed an "
                                "entry of it, or the digest of such an entry.");
}

bool trust_judge(const Trust *trust, Ledger *ledger, LedgerMode mode, Error *error) {
    /* The pin holds in every mode: not even a principal who accepts a ledger can get round it. */
    if (ledger->pin && !check_pin(trust, ledger, error))
        return false;

    bool is_remembered = false;
    EACH (known, trust->heads) {
        if (known->chain.count > ledger->memory.count)
            ledger->memory = known->chain;
        if (mode != LEDGER_ACCEPT && !check_head(trust, ledger, known, error))
            return false;
        is_remembered |= known->was_met;
    }

    /* Anyone can make a sound chain with keys of their own, so one of these must hold too. */
    ledger->is_trusted =
        ledger->state.count == 0 || ledger->pin || is_remembered || knows_a_principal(ledger);
    if (ledger->is_trusted || mode == LEDGER_INSPECT || mode == LEDGER_ACCEPT)
        return true;
    error_set(error, "%s: entry 1 is signed by a principal whom this machine does not know",
              ledger->file);
    if (holds_listed_principal(ledger))
        return FAIL_ADVISING(error,
                             "It names a key of yours, as anyone's ledger could. If `warrant key "
                             "list` and `warrant log` show "
                             "that it is your team's, accept it once: warrant log --accept %s",
                             ledger->state.head.text);
    return FAIL_ADVISING(error,
                         "Set WARRANT_TRUST to a file with a principal's public key. If the ledger "
                         "is yours, set WARRANT_HOME to the folder with its keys; it is %s now. To "
                         "start afresh, move the ledger's folder away.",
                         ledger->keyring.home);
}
