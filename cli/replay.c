/* `warrant replay`: runs an entry's checks again, and compares the results with its own. */
#include "report/replay.h"
#include "cli/shared/snapshot_rebuild.h"
#include "cli/terminal.h"

#include <inttypes.h>

static bool plan_replay(const Session *session, const Entry *entry, Replay *replay, Error *error) {
    Pool *pool = session->call->pool;
    DecisionCase *opened = POOL_NEW(pool, DecisionCase);
    if (entry->type == ENTRY_VERIFY)
        return replay_plan_verification(pool, &session->ledger->store, entry, replay, error);
    if (!decision_case_open(pool, session->ledger, LEDGER_READ, entry, opened, error))
        return false;
    if (opened->falsehood) {
        error_set(error, "entry %" PRIu64 " is false: %s", entry->seq, opened->falsehood);
        return FAIL_AS_NO(error);
    }
    replay_plan_case(pool, opened, replay);
    return true;
}

/* A gatekeeper or an examiner can store any baseline. Only one that a principal has approved may
 * decide what runs here, and what it is given of this machine. */
static bool check_approved(const Session *session, const Replay *replay, Error *error) {
    bool is_approved = false;
    if (!decision_case_was_approved(session->ledger, &replay->baseline.digest, &is_approved, error))
        return false;
    if (!is_approved)
        return FAIL(error, "no sound key has approved the baseline of that entry, so "
                           "its checks are not run");
    return true;
}

bool command_replay(Call *call, Error *error) {
    EntryChoice choice = {0};
    Session session;
    Replay replay;
    Entry entry;
    ReplayOptions options = {.project = &session.project,
                             .allows_host = true,
                             .is_bare = call_has(call, OPTION_NO_SANDBOX),
                             .watcher = terminal_watcher(false)};
    if (!call_entry(call->operands.items[0], &choice.seq, error))
        return false;
    if (!call_jobs(call, &options.at_once, error))
        return false;
    if (!session_open(call, LOAD_POLICY, &session, error))
        return false;

    if (!decision_case_find(call->pool, session.ledger, LEDGER_READ, choice, &entry, error))
        return false;
    if (!plan_replay(&session, &entry, &replay, error))
        return false;
    if (!check_approved(&session, &replay, error))
        return false;
    if (!rebuild_snapshots(&session, &entry, error))
        return false;

    if (!replay_read_ledger(call->pool, session.ledger, &replay, error))
        return false;
    ledger_close(session.ledger);
    options.ledger = session.ledger;
    if (!replay_run(call->pool, &options, &replay, error))
        return false;

    call->says_yes = replay.differing == 0;
    if (!call->wants_json) {
        replay_print(&call->out, &replay);
        return true;
    }
    json_t *value = replay_json(&replay);
    json_put(value, "entry", json_count(entry.seq));
    out_json(&call->out, value);
    return true;
}
