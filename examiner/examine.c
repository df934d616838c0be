#include "examiner/examine.h"

#include "base/interrupt.h"
#include "examiner/record/answer_delay.h"
#include "examiner/record/verify_context.h"
#include "examiner/reference/pin_options.h"
#include "examiner/reference/pinned_run.h"

static void follow_plan(VerifyContext *context) {
    const Checks *checks = &context->options.project->baseline.checks;
    Examination *examination = context->examination;
    const RunPlan *plan = &examination->plan;
    bool *chosen = pool_alloc(context->pool, checks->count, sizeof(bool));
    examination->is_unchanged = examination->facts.histories.count > 0;
    for (size_t i = 0; i < checks->count; i++) {
        chosen[i] = plan->is_due[i] && !plan->is_recalled[i];
        if (plan->is_due[i] && !facts_history(&examination->facts, &checks->items[i].label.digest))
            examination->is_unchanged = false;
    }
    context->options.chosen = chosen;
    context->options.confirmations = plan->confirmations;
}

static bool is_counted_attempt(const VerifyContext *context) {
    const Baseline *baseline = &context->options.project->baseline;
    if (!context->run_context.is_for_builder)
        return false;
    for (size_t i = 0; i < baseline->checks.count; i++)
        if (context->options.chosen[i] && baseline->checks.items[i].label.hidden)
            return true;
    return false;
}

/* A builder that kills a run has still seen how long it took, so its attempt counts from now on. A
 * shard's entry shows that it can write to the ledger, and so would have recorded a failure. */
static bool announce(const VerifyContext *context, const Digest *snapshot, Error *error) {
    const RunContext *run_context = &context->run_context;
    const bool is_counted = is_counted_attempt(context);
    if (!is_counted && run_context->shard.count == 0)
        return true;
    json_t *data = json_build("{ss}", "snapshot", snapshot->text);
    if (is_counted)
        json_put(data, "change", json_string(run_context->change));
    if (is_counted && run_context->delivers.count > 0)
        json_put(data, "delivers", json_strings(&run_context->delivers));
    if (run_context->shard.count > 0) {
        json_put(data, "shard", json_count(run_context->shard.index));
        json_put(data, "shards", json_count(run_context->shard.count));
    }
    if (!ledger_add_note(context->ledger, ENTRY_ATTEMPT, data, NULL, error))
        return false;
    context->examination->announcement = context->ledger->state.head;
    return true;
}

/* Under one lock, so that runs that start together do not each take the last attempt. */
static bool try_to_begin(VerifyContext *context, const Digest *snapshot, Error *error) {
    Ledger *ledger = context->ledger;
    const Key *key = NULL;
    if (!verify_plan(context, snapshot, error))
        return false;
    if (ledger->state.count == 0 && context->run_context.shard.count > 0) {
        error_set(error, "a shard puts its failures on the ledger, and this machine has none");
        return FAIL_ADVISING(error, "Share the ledger's folder with it, or set project.remote.");
    }
    /* Finds out before the run, not after it, that its evidence could not be recorded. */
    if (ledger->state.count > 0 && !ledger_key(ledger, ROLE_EXAMINER, &key, error))
        return false;
    follow_plan(context);
    return announce(context, snapshot, error);
}

static bool begin(VerifyContext *context, const Digest *snapshot, Error *error) {
    unsigned tries = 0;
    bool has_begun = false;
    do
        has_begun = try_to_begin(context, snapshot, error);
    while (!has_begun && ledger_try_again(&tries, error));
    ledger_close(context->ledger);
    return has_begun;
}

static bool take_pins(VerifyContext *context, Error *error) {
    const BaseOrigin origin = {context->run_context.workspace, context->run_context.target};
    return pin_options_make(context->pool, &context->options, origin, &context->examination->facts,
                            &context->ledger->store, &context->pins, error);
}

static bool on_snapshot(void *thing, const Digest *snapshot, const Tree *unpacked, Error *error) {
    VerifyContext *context = thing;
    if (!verify_list_files(context, unpacked, error) || !begin(context, snapshot, error) ||
        !take_pins(context, error))
        return FAIL_OPENLY(error);
    return true;
}

static bool on_trial(void *thing, const Evidence *begun, const Series *series, Error *error) {
    VerifyContext *context = thing;
    Verification about = verify_describe(context);
    about.hidden = verify_failure_outcome(context, series->check);
    return failure_log_follow(&context->failures, &about, begun, series, error);
}

/* An interrupt that has ended the run must not also end the recording of its failures. */
static bool conclude(VerifyContext *context, bool has_run, Error *error) {
    SCOPED_POOL(local);
    Ledger *ledger = context->ledger;
    ledger->is_insistent = run_has_failure(&context->examination->run);
    if (ledger->is_insistent || !has_run)
        interrupt_postpone(local);
    const bool has_own_entry = has_run && context->run_context.shard.count == 0;
    if (has_own_entry &&
        !(verify_record(context, error) && failure_log_forget(&context->failures, error)))
        return false;
    return failure_log_finish(&context->failures, error);
}

bool examine(Pool *pool, const RunOptions *options, RunContext run_context, Ledger *ledger,
             Examination *examination, Error *error) {
    VerifyContext context = {.pool = pool,
                             .options = *options,
                             .run_context = run_context,
                             .ledger = ledger,
                             .selected = options->chosen,
                             .failures =
                                 failure_log_start(pool, ledger, &options->project->baseline),
                             .examination = examination};
    context.options.on_snapshot = on_snapshot;
    context.options.on_trial = on_trial;
    context.options.context = &context;
    *examination = (Examination){.change = run_context.change, .delivers = run_context.delivers};
    if (!store_hold(&ledger->store, HOLD_TO_ADD, error) || !unrecorded_flush(ledger, error))
        return FAIL_OPENLY(error);

    const Run *run = &examination->run;
    Error broken_off;
    const bool has_run = run_pinned(pool, &context.options, &context.pins, &ledger->store,
                                    &examination->run, &broken_off);
    const bool is_concluded = conclude(&context, has_run, error);
    ledger_close(ledger);
    if (run_context.is_for_builder && run->hidden_began > 0 &&
        !delay_answer(run->hidden_began, error))
        return false;
    if (is_concluded && !has_run)
        *error = broken_off;
    return has_run && is_concluded;
}
