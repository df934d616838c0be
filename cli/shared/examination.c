#include "cli/shared/examination.h"

#include "report/verify.h"

RunContext examination_context(const Session *session) {
    const Call *call = session->call;
    RunContext run_context = {.workspace = session->workspace,
                              .change = session->change,
                              .lineage = session->lineage,
                              .target = session->target,
                              .is_for_builder = call->is_for_builder,
                              .is_during_run = call_has(call, OPTION_RUN)};
    EACH (promise, call->options[OPTION_DELIVERS])
        if (!strings_has(&run_context.delivers, *promise))
            VEC_PUSH(call->pool, &run_context.delivers, *promise);
    strings_sort(&run_context.delivers);
    return run_context;
}

void examination_show(const Session *session, const Examination *examination) {
    Call *call = session->call;
    const Baseline *baseline = &session->project.baseline;
    const OpenVerifyView open =
        verify_view_open(call->pool, baseline, examination, call->is_for_builder);
    const PrivateVerifyView *private =
        call->is_for_builder ? NULL : verify_view_private(call->pool, baseline, examination);
    if (call->wants_json)
        out_json(&call->out, verify_view_json(&open, private));
    else
        verify_view_print(&call->out, &open, private);

    /* A builder that has used up its attempts is never told yes. */
    const bool is_exhausted = open.is_exhausted && call->is_for_builder;
    call->says_yes = open.unmet.count == 0 && !is_exhausted;
}
