/* `warrant check`: validates the project and shows an overview. With --controls it also tests the
 * checks themselves. */
#include "report/check.h"
#include "cli/shared/pinning.h"
#include "cli/terminal.h"
#include "examiner/record/baseline_store.h"
#include "report/controls.h"

#include <inttypes.h>

static bool run_controls(Session *session, ControlResults *results, Error *error) {
    Pool *pool = session->call->pool;
    const Baseline *baseline = &session->project.baseline;
    const bool *promises = pending_promises(pool, baseline, &session->facts, &(Strings){0});
    bool *chosen = pool_alloc(pool, baseline->checks.count, sizeof(bool));
    bool *pending = pool_alloc(pool, baseline->checks.count, sizeof(bool));
    RunOptions options = {
        .project = &session->project, .chosen = chosen, .watcher = terminal_watcher(false)};
    for (size_t i = 0; i < baseline->checks.count; i++) {
        chosen[i] = true;
        pending[i] = check_is_pending(&baseline->checks.items[i], promises);
    }

    if (!call_jobs(session->call, &options.at_once, error))
        return false;
    const bool has_workspace = session->workspace && file_exists(session->workspace);
    if (has_workspace && !session_list(session, error))
        return false;
    options.workspace = session->tree;
    if (!pinning_serve_bridge(session, &options, error))
        return false;
    const Tree *reference = NULL;
    if (baseline->policy.controls.count > 0 && !pinning_reference(session, &reference, error))
        return false;
    return controls_run(pool, &options, pending, reference, results, error);
}

static bool record_controls(Session *session, json_t *details, ControlRun *run, Error *error) {
    const Buf bytes = json_canonical(session->call->pool, json_incref(details));
    Store *store = &session->ledger->store;
    if (!store_put(store, bytes.data, bytes.size, &run->details, error))
        return false;
    if (!baseline_store_baseline(store, &session->project.baseline, error))
        return false;
    return ledger_note(session->ledger, ENTRY_CONTROLS, control_run_json(run), &run->stamp.seq,
                       error);
}

static bool add_controls(Session *session, json_t *value, Error *error) {
    Call *call = session->call;
    const Baseline *baseline = &session->project.baseline;
    ControlResults results;
    if (!run_controls(session, &results, error))
        return false;

    json_t *details =
        json_own(call->pool, control_results_json(&baseline->policy.controls, &results));
    ControlRun run = {.baseline = baseline->digest, .is_sound = results.flaws.count == 0};
    const ControlRun *earlier = controls_in_force(&session->facts, &baseline->digest);
    const bool is_barred = earlier && earlier->has_vacuous;
    EACH (flaw, results.flaws)
        run.has_vacuous |= flaw->kind == FLAW_VACUOUS;
    if (!record_controls(session, details, &run, error))
        return false;

    json_put(details, "sound", json_boolean(run.is_sound));
    json_put(details, "entry", json_count(run.stamp.seq));
    json_put(value, "controls", json_incref(details));
    if (!call->wants_json)
        controls_print(&call->out, baseline, &results, run.stamp.seq);
    if (!call->wants_json && is_barred && run.is_sound)
        out_line(&call->out, STYLE_BAD,
                 "But entry %" PRIu64 " found a check that passes without code, and that stands "
                 "until the checks or the policy change.",
                 earlier->stamp.seq);
    call->says_yes = run.is_sound && !is_barred;
    return true;
}

bool command_check(Call *call, Error *error) {
    const bool wants_controls = call_has(call, OPTION_CONTROLS);
    Session session;
    if (!wants_controls && (call_has(call, OPTION_JOBS) || call_has(call, OPTION_REV)))
        return FAIL(error, "-j and --rev go with --controls");
    if (!session_open(call, LOAD_ALL, &session, error))
        return false;
    if (!stage_check_mounts(&session.project, error))
        return false;
    if (wants_controls && !session_prepare_to_examine(&session, error))
        return false;
    if (!wants_controls && !session_read(&session, LEDGER_READ, error))
        return false;
    const CheckView overview =
        check_view_make(call->pool, &session.project, &session.facts, session.workspace);
    json_t *value = json_own(call->pool, check_view_json(&overview));
    if (!call->wants_json)
        check_view_print(&call->out, &overview);
    call->says_yes = true;
    if (wants_controls && !add_controls(&session, value, error))
        return false;
    if (call->wants_json)
        out_json(&call->out, json_incref(value));
    return true;
}
