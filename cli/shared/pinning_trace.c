#include "cli/shared/pinning_trace.h"

#include "cli/shared/named_base.h"
#include "examiner/source/history.h"

/* A warrant further back than this is not found as an ancestor. */
enum { MOST_ANCESTORS = 10000 };

static bool trace_history(const Session *session, Lineage *lineage, Error *error) {
    Pool *pool = session->call->pool;
    const Tree *tree = session->tree;
    const bool is_bare = call_has(session->call, OPTION_NO_SANDBOX);
    /* The result of a merge has the ancestors of both sides. */
    const char *const tips[] = {tree->commit, tree->into};
    const size_t tip_count = tree->into ? 2 : 1;
    for (size_t i = 0; i < tip_count; i++) {
        Strings commits = {0};
        if (!history_list(pool, &session->project, session->workspace, tips[i], is_bare,
                          MOST_ANCESTORS, &commits, error))
            return FAIL_OPENLY(error);
        if (i == 0 && commits.count > 0)
            lineage->checkout.head = commits.items[0];
        EACH (commit, commits)
            (void)map_add(pool, &lineage->history, *commit);
    }
    return true;
}

static bool trace_target(Session *session, Lineage *lineage, Error *error) {
    NamedBase target;
    Snapshot snapshot;
    if (!named_base_list_target(session->call->pool, session, &target, error))
        return false;
    if (!target.name)
        return true;

    if (!snapshot_take(target.tree, (SnapshotCopies){0}, &snapshot, error))
        return false;
    session->target = target.tree;
    lineage->target = snapshot.digest;
    lineage->target_commit = target.tree->commit;
    lineage->is_target_id = target.is_id;
    return true;
}

static bool trace_lineage(Session *session, bool skips_pins, Error *error) {
    Pool *pool = session->call->pool;
    /* A lineage that was traced without regard to pins does not serve a caller that needs them. */
    const bool is_traced = session->lineage && (skips_pins || !session->lineage->skips_pins);
    if (is_traced)
        return true;

    Lineage *lineage = POOL_NEW(pool, Lineage);
    lineage->skips_pins = skips_pins;
    lineage->checkout.folder = change_name(pool, session->workspace);
    lineage->checkout.into = session->tree->into;
    lineage->checkout.is_committed = session->tree->commit != NULL;
    if (!trace_history(session, lineage, error))
        return false;
    if (!trace_target(session, lineage, error))
        return false;
    session->lineage = lineage;
    return true;
}

bool pinning_trace(Session *session, Error *error) {
    return trace_lineage(session, false, error);
}

bool pinning_trace_if_needed(Session *session, Error *error) {
    EACH (check, session->project.baseline.checks)
        if (check_is_pinned(check))
            return pinning_trace(session, error);
    /* The lineage also tells whether a change that delivered a pending promise has landed. */
    if (session->project.baseline.policy.pending.count == 0)
        return true;
    return trace_lineage(session, true, error);
}
