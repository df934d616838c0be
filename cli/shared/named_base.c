#include "cli/shared/named_base.h"

#include "examiner/record/contract_guard.h"
#include "examiner/source/source.h"

#include <string.h>

static bool is_whole_id(const char *name, const char *commit) {
    const size_t length = strlen(name);
    return length == strlen(commit) && strspn(name, "0123456789abcdefABCDEF") == length;
}

static bool list_named(Pool *pool, const Session *session, OptionId option, NamedBase *base,
                       Error *error) {
    const Call *call = session->call;
    *base = (NamedBase){.name = call_option(call, option, NULL)};
    if (!base->name)
        return true;
    Source source = {.workspace = session->workspace,
                     .rev = base->name,
                     .is_bare = call_has(call, OPTION_NO_SANDBOX),
                     .may_be_new = true};
    /* The very commit that was merged into, though its ref may have moved since. */
    if (option == OPTION_MERGE_INTO && session->tree->into)
        source.rev = session->tree->into;
    if (!source_list(pool, &session->project, source, &base->tree, error))
        return FAIL_OPENLY(error);
    base->is_id = is_whole_id(base->name, base->tree->commit);
    return true;
}

bool named_base_list(Pool *pool, const Session *session, NamedBase *base, Error *error) {
    const OptionId option = call_has(session->call, OPTION_BASE) ? OPTION_BASE : OPTION_MERGE_INTO;
    return list_named(pool, session, option, base, error);
}

bool named_base_list_target(Pool *pool, const Session *session, NamedBase *base, Error *error) {
    return list_named(pool, session, OPTION_MERGE_INTO, base, error);
}

typedef struct {
    bool is_vouched; /* its files have a warrant, or a principal has accepted them */
    bool has_other;  /* the ledger has a base to fall back on */
} BaseStanding;

static bool read_standing(const Session *session, const Tree *tree, BaseStanding *standing,
                          Error *error) {
    SCOPED_POOL(local);
    const FactScope scope = {.change = session->change, .skips_costly_facts = true};
    Snapshot snapshot;
    Facts facts;
    if (!snapshot_take(tree, (SnapshotCopies){0}, &snapshot, error))
        return false;
    if (!facts_read_scope(local, session->ledger, LEDGER_WRITE, scope, &facts, error))
        return false;
    standing->has_other =
        guard_has_base_for(&facts, session->change, session->tree->commit != NULL);
    return base_trust_read(session->ledger, &snapshot.digest, NULL, &standing->is_vouched, error);
}

bool named_base_for_contract(const Session *session, const Tree **tree, Error *error) {
    const Call *call = session->call;
    const bool is_needed = guard_is_needed(&session->project.baseline);
    NamedBase base;
    BaseStanding standing;
    *tree = NULL;
    if (!is_needed && !call_has(call, OPTION_BASE))
        return true;
    if (!named_base_list(call->pool, session, &base, error))
        return false;
    if (!is_needed || !base.name || base.is_id) {
        *tree = base.tree;
        return true;
    }

    /* The builder can move a ref, so the snapshot that it names must have earned its place. */
    const bool is_read = read_standing(session, base.tree, &standing, error);
    ledger_close(session->ledger);
    if (!is_read)
        return false;
    if (standing.is_vouched)
        *tree = base.tree;
    if (standing.is_vouched || standing.has_other)
        return true;

    error_set(error,
              "%s cannot be the base for the contract: the builder can move it, and its files have "
              "no warrant",
              base.name);
    error_set_advice(error, "If you vouch for that commit, give its ID in its place: %s",
                     base.tree->commit);
    return FAIL_OPENLY(error);
}
