#include "cli/shared/examination.h"
#include "cli/shared/gate_request.h"
#include "cli/terminal.h"
#include "extras/mutation/program/arena_view.h"
#include "extras/mutation/program/commands.h"

enum { MOST_CANDIDATES = 32 };

static bool read_facts(Session *session, Error *error) {
    const bool is_read = session_read(session, LEDGER_READ, error);
    ledger_close(session->ledger);
    return is_read;
}

/* Runs the checks that have no result on this snapshot, and records them as `verify` would. */
static bool run_missing_checks(Session *session, Error *error) {
    Call *call = session->call;
    const Checks *checks = &session->project.baseline.checks;
    bool *chosen = pool_alloc(call->pool, checks->count, sizeof(bool));
    bool has_missing = false;
    RunOptions options = {.project = &session->project,
                          .workspace = session->tree,
                          .chosen = chosen,
                          .watcher = terminal_watcher(false)};
    Examination examination;
    for (size_t i = 0; i < checks->count; i++) {
        const CheckState state = standing_of(&session->facts, &checks->items[i]).state;
        chosen[i] = state == CHECK_UNRUN || state == CHECK_ERRORED;
        has_missing |= chosen[i];
    }
    if (!call_jobs(call, &options.at_once, error))
        return false;
    if (!has_missing)
        return true;
    return examine(call->pool, &options, examination_context(session), session->ledger,
                   &examination, error);
}

static bool add_time(const Session *session, Candidate *candidate, Error *error) {
    SCOPED_POOL(local);
    EACH (check, session->project.baseline.checks) {
        const Standing standing = standing_of(&session->facts, check);
        const Finding *finding = standing_finding(&standing);
        Evidence evidence = {0};
        if (finding && !evidence_load(local, session->ledger, finding, &session->facts.snapshot,
                                      &evidence, error))
            return false;
        candidate->check_milliseconds += evidence.milliseconds;
    }
    return true;
}

static bool examine_candidate(Session *session, Candidate *candidate, Error *error) {
    if (!session_snapshot(session, error))
        return false;
    if (!spending_read(session->call->pool, session->ledger, session->change,
                       &session->snapshot.digest, &candidate->spending, error))
        return false;
    session->change = candidate->spending.change;
    if (!read_facts(session, error))
        return false;
    if (!run_missing_checks(session, error))
        return false;
    if (!session_read(session, LEDGER_READ, error))
        return false;
    if (!session_check_evidence(session, NULL, error))
        return false;
    if (!gate_request_decide_all(session, &candidate->decisions, error))
        return false;
    ledger_close(session->ledger);
    candidate->facts = &session->facts;
    return add_time(session, candidate, error);
}

/* All workspaces are opened first, so that a mistyped one costs no run. */
bool command_arena(Call *call, Error *error) {
    const size_t count = call->operands.count;
    Session *sessions = pool_alloc(call->pool, count, sizeof(Session));
    Candidates candidates = {0};
    if (count > MOST_CANDIDATES)
        return FAIL(error, "past the limit of %d workspaces", MOST_CANDIDATES);
    for (size_t i = 0; i < count; i++) {
        Call *one = POOL_NEW(call->pool, Call);
        *one = *call;
        one->options[OPTION_WORKSPACE] = (Strings){&call->operands.items[i], 1, 1};
        if (!session_open(one, LOAD_ALL, &sessions[i], error))
            return false;
        if (!digest_equal(&sessions[i].project.baseline.digest, &sessions->project.baseline.digest))
            return FAIL(error, "the project changed while it was being read");
    }
    for (size_t i = 0; i < count; i++) {
        Candidate candidate = {.workspace = call->operands.items[i]};
        if (!examine_candidate(&sessions[i], &candidate, error))
            return FAIL_WITHIN(error, "%s", candidate.workspace);
        VEC_PUSH(call->pool, &candidates, candidate);
    }
    if (call->wants_json)
        out_json(&call->out, arena_json(&sessions->project.baseline, &candidates));
    else
        arena_print(&call->out, &sessions->project.baseline, &candidates);
    call->says_yes = true;
    return true;
}
