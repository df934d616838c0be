/* Rule: with `require_controls`, the present checks must have passed their controls.
 *
 * A check that passes whatever the code does is no evidence. `warrant check --controls` tries the
 * checks on code that is known to be good or bad, and records whether they tell the two apart. */
#include "gatekeeper/rule.h"

#include <inttypes.h>

const ControlRun *controls_in_force(const Facts *facts, const Digest *baseline) {
    const ControlRun *latest = NULL;
    EACH (run, facts->controls) {
        if (!digest_equal(&run->baseline, baseline))
            continue;
        /* Whether a check is found vacuous depends on the workspace at hand. So a later run, which
         * may have had another workspace, does not replace that finding. */
        if (latest && latest->has_vacuous)
            break;
        /* A void run counts for nothing, and the run that it replaced does not come back. */
        latest = run->is_void ? NULL : run;
    }
    return latest;
}

static bool follow(Pool *pool, Facts *facts, Event *event) {
    const Entry *entry = event_keep(pool, event);
    ControlRun run;
    if (!entry || !control_run_read(entry, &run))
        return false;
    VEC_PUSH(pool, &facts->controls, run);
    return true;
}

static void void_key(Pool *pool, Facts *facts, const Digest *key) {
    (void)pool;
    EACH (run, facts->controls)
        run->is_void |= digest_equal(&run->stamp.key, key);
}

static const char *describe_no_controls(Pool *pool, const Reason *reason) {
    return pool_printf(pool,
                       "the gate %s demands that a principal or CI has run `warrant check "
                       "--controls` on the present checks",
                       reason->gate->name);
}

static const ReasonKind REASON_NO_CONTROLS = {
    .code = "no_controls", .disclosure = DISCLOSE_ALL, .describe = describe_no_controls};

static const char *describe_controls_failed(Pool *pool, const Reason *reason) {
    return pool_printf(pool,
                       "the checks did not pass their controls (entry %" PRIu64
                       "), which the gate %s demands; `warrant check --controls` tells why",
                       reason->entry, reason->gate->name);
}

static const ReasonKind REASON_CONTROLS_FAILED = {.code = "controls_failed",
                                                  .describe = describe_controls_failed};

static void judge(GateContext *context, const Gate *gate) {
    if (!gate->require_controls || context->request->is_hypothetical)
        return;
    const ControlRun *run = controls_in_force(context->facts, &context->baseline->digest);
    context->decision->controls = run;
    if (!run)
        gate_deny(context, (Reason){.kind = &REASON_NO_CONTROLS, .gate = gate});
    else if (!run->is_sound)
        gate_deny(context,
                  (Reason){.kind = &REASON_CONTROLS_FAILED, .gate = gate, .entry = run->stamp.seq});
}

static void relied_on(Pool *pool, const Decision *decision, const Facts *facts, Digests *keys) {
    (void)facts;
    if (decision->controls)
        digests_add(pool, keys, &decision->controls->stamp.key);
}

const Rule RULE_CONTROLS = {.since = EDITION_1,
                            .reads = TYPE(CONTROLS),
                            .topic = TOPIC_LEDGER,
                            .follow = follow,
                            .void_key = void_key,
                            .judges_prior_gates = true,
                            .judge = judge,
                            .relied_on = relied_on};
