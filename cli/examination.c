#include "cli/examination.h"

#include "cli/run_plan.h"
#include "examiner/source/source.h"
#include "report/results.h"

Occasion examination_occasion(const Session *session) {
    const Call *call = session->call;
    Occasion occasion = {.workspace = session->workspace,
                         .change = session->change,
                         .is_for_builder = call->is_for_builder,
                         .is_during_run = call_has(call, OPTION_RUN),
                         .plan = run_plan};
    EACH (promise, call->options[OPTION_DELIVERS])
        if (!strings_has(&occasion.delivers, *promise))
            VEC_PUSH(call->pool, &occasion.delivers, *promise);
    strings_sort(&occasion.delivers);
    return occasion;
}

/* A merge begins at its target. */
bool examination_find_base(const Session *session, Occasion *occasion, Error *error) {
    const Call *call = session->call;
    const char *target =
        session->project.baseline.contract ? call_option(call, OPTION_MERGE_INTO, NULL) : NULL;
    const Source base = {
        session->workspace,
        call_option(call, OPTION_BASE, session->tree->into ? session->tree->into : target),
        call_has(call, OPTION_NO_SANDBOX), NULL};
    const bool is_needed = call_has(call, OPTION_BASE) || target;
    return !is_needed || source_list(call->pool, &session->project, base, &occasion->base, error);
}

void examination_show(const Session *session, const Examination *examination) {
    Call *call = session->call;
    const Baseline *baseline = &session->project.baseline;
    const OpenResults open = results_open(call->pool, baseline, examination, call->is_for_builder);
    const PrivateResults *private =
        call->is_for_builder ? NULL : results_private(call->pool, baseline, examination);
    if (call->wants_json)
        out_json(&call->out, results_json(&open, private));
    else
        results_print(&call->out, &open, private);
    call->says_yes = open.unmet.count == 0 && !(open.is_exhausted && call->is_for_builder);
}
