#include "ledger/trust.h"

#include <inttypes.h>

bool trust_recall(Trust *trust, const Ledger *ledger, Error *error) {
    const char *home = ledger->keyring.home;
    *trust = (Trust){0};
    for (size_t i = 0; home && i < ledger->paths.count && i < TRUST_MOST_PATHS; i++)
        if (!memory_recall(home, ledger->paths.items[i], &trust->memories[i], error))
            return false;
    return true;
}

void trust_follow(Trust *trust, const Ledger *ledger) {
    const Memory *state = &ledger->state;
    for (size_t i = 0; i < TRUST_MOST_PATHS; i++)
        if (trust->memories[i].count == state->count)
            trust->was_met[i] = digest_equal(&trust->memories[i].head, &state->head);
    trust->has_pinned_entry |= ledger->pin && digest_equal(ledger->pin, &state->head);
}

static bool knows_a_principal(const Ledger *ledger) {
    SCOPED_POOL(local);
    const KeptKeys keys =
        ledger->keyring.home ? keyring_list(local, &ledger->keyring) : (KeptKeys){0};
    EACH (kept, keys)
        if (!member_doubt(roster_member(&ledger->roster, key_id(kept->key))))
            return true;
    return false;
}

static bool holds_listed_principal(const Ledger *ledger) {
    SCOPED_POOL(local);
    const KeptKeys keys = keyring_list(local, &ledger->keyring);
    EACH (kept, keys)
        if (kept->has_private &&
            roster_find(&ledger->roster, key_id(kept->key), ROLE_PRINCIPAL, UINT64_MAX))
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

static bool check_memory(const Ledger *ledger, const Memory *memory, bool was_met, Error *error) {
    const Memory *state = &ledger->state;
    if (memory->count == 0 || was_met)
        return true;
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
    const char *doubt = member_doubt(roster_member(&ledger->roster, ledger->pin));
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
    for (size_t i = 0; i < TRUST_MOST_PATHS; i++) {
        if (trust->memories[i].count > ledger->memory.count)
            ledger->memory = trust->memories[i];
        if (mode != LEDGER_ACCEPT &&
            !check_memory(ledger, &trust->memories[i], trust->was_met[i], error))
            return false;
    }
    ledger->is_trusted = ledger->state.count == 0 || ledger->pin || ledger->memory.count > 0 ||
                         knows_a_principal(ledger);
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
