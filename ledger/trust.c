#include "ledger/trust.h"

#include <inttypes.h>

static void add_head(Pool *pool, Trust *trust, const ChainHead *memory, const char *elsewhere) {
    if (memory->count == 0)
        return;
    VEC_PUSH(pool, &trust->heads, (KnownHead){.memory = *memory, .elsewhere = elsewhere});
    if (memory->count > trust->longest)
        trust->longest = memory->count;
}

/* With the same first entry it is a copy, unless its folder still shows another second entry. */
static bool is_copy_of(const LedgerCopy *copy, const LedgerIdentity *identity) {
    if (!digest_equal(&copy->memory.first, &identity->first))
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
    if (latest.memory.count > 0) {
        const bool is_here = same(latest.folder, ledger->store.path);
        add_head(pool, trust, &latest.memory, is_here ? NULL : latest.folder);
        return true;
    }
    /* Earlier releases remembered by path alone. Their heads bind until one is kept by identity. */
    if (!known_head_of_all_paths(pool, home, &copies, error))
        return false;
    EACH (copy, copies)
        if (is_copy_of(copy, &ledger->identity))
            add_head(pool, trust, &copy->memory, copy->folder);
    return true;
}

bool trust_recall(Pool *pool, Trust *trust, const Ledger *ledger, Error *error) {
    *trust = (Trust){0};
    if (!ledger->keyring.home)
        return true;
    EACH (path, ledger->paths) {
        ChainHead memory;
        if (!known_head_recall(ledger->keyring.home, *path, &memory, error))
            return false;
        add_head(pool, trust, &memory, NULL);
    }
    return ledger->identity.digest.text[0] == '\0' || recall_copies(pool, trust, ledger, error);
}

void trust_follow(Trust *trust, const Ledger *ledger) {
    const ChainHead *state = &ledger->state;
    EACH (known, trust->heads)
        if (known->memory.count == state->count)
            known->was_met = digest_equal(&known->memory.head, &state->head);
    trust->has_pinned_entry |= ledger->pin && digest_equal(ledger->pin, &state->head);
}

static bool knows_a_principal(const Ledger *ledger) {
    SCOPED_POOL(local);
    const KeptKeys keys =
        ledger->keyring.home ? keyring_list(local, &ledger->keyring) : (KeptKeys){0};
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
    if (ledger->state.count < known->memory.count)
        error_set(error,
                  "%s is an older copy of the ledger: entry %" PRIu64 " is missing, and this "
                  "machine has recorded entries up to %" PRIu64 " in %s",
                  ledger->file, ledger->state.count + 1, known->memory.count, known->elsewhere);
    else
        error_set(error,
                  "%s is a copy of the ledger with another history: entry %" PRIu64 " is not the "
                  "one that this machine has recorded in %s",
                  ledger->file, known->memory.count, known->elsewhere);
    error->damage = true;
    return FAIL_ADVISING(error,
                         "Work there, or put that folder in the place of this one. To go on from "
                         "this copy and give up the other's entries, a principal accepts it, on "
                         "the record: warrant log --accept %s",
                         ledger->state.head.text);
}

static bool check_head(const Trust *trust, const Ledger *ledger, const KnownHead *known,
                       Error *error) {
    const ChainHead *state = &ledger->state;
    const ChainHead *memory = &known->memory;
    if (known->was_met)
        return true;
    if (known->elsewhere)
        return trust->allows_older_copy || refuse_copy(ledger, known, error);
    if (state->count > 0 && !digest_equal(&state->first, &memory->first))
        error_set(error, "%s was replaced: entry 1 is not the one that this machine remembers",
                  ledger->file);
    else if (state->count < memory->count)
        error_set(error,
                  "%s was cut short: entry %" PRIu64 " is missing, and this machine remembers "
                  "entries up to %" PRIu64,
                  ledger->file, state->count + 1, memory->count);
    else
        error_set(error,
                  "%s was rewritten: entry %" PRIu64 " is not the one that this machine remembers",
                  ledger->file, memory->count);
    return advise_accepting(ledger, error);
}

/* Only the pinned principal may found the ledger, or a machine that lost it would start its own. */
static bool may_found(const Ledger *ledger) {
    SCOPED_POOL(local);
    const Keyring *keyring = &ledger->keyring;
    KeptKey kept;
    Error absent;
    return keyring->home &&
           keyring_look(local, keyring, keyring->chosen ? keyring->chosen : KEY_PRINCIPAL, &kept,
                        &absent) &&
           kept.has_private && digest_equal(key_id(kept.key), ledger->pin);
}

static bool check_pin(const Trust *trust, const Ledger *ledger, Error *error) {
    const char *doubt = member_doubt(key_registry_member(&ledger->registry, ledger->pin));
    if (trust->has_pinned_entry || !doubt || (ledger->state.count == 0 && may_found(ledger)))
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
    if (ledger->pin && !check_pin(trust, ledger, error))
        return false;
    bool is_remembered = false;
    EACH (known, trust->heads) {
        if (known->memory.count > ledger->memory.count)
            ledger->memory = known->memory;
        if (mode != LEDGER_ACCEPT && !check_head(trust, ledger, known, error))
            return false;
        is_remembered |= known->was_met;
    }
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
