#include "examiner/examine.h"

#include "base/interrupt.h"
#include "examiner/record/answer_delay.h"
#include "examiner/record/verify_context.h"
#include "examiner/reference/pin_options.h"
#include "examiner/reference/pinned_run.h"

/* Narrows the run to the checks that are due and have no earlier result to reuse. */
static void choose_planned_checks(VerifyContext *context) {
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

/* Writes an `attempt` entry before any check runs. A builder that kills a run has still seen how
 * long it took, so the attempt must count from the start. A shard writes the entry to prove that it
 * can write to this ledger, and so would have recorded a failure. */
static bool record_attempt(const VerifyContext *context, const Digest *snapshot, Error *error) {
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

/* Counts the earlier attempts and records this one under a single lock of the ledger. Otherwise
 * several runs that start together could each take the last attempt. */
static bool try_to_begin_run(VerifyContext *context, const Digest *snapshot, Error *error) {
    Ledger *ledger = context->ledger;
    const Key *key = NULL;
    if (!verify_plan(context, snapshot, error))
        return false;
    if (ledger->state.count == 0 && context->run_context.shard.count > 0) {
        error_set(error, "a shard puts its failures on the ledger, and this machine has none");
        return FAIL_ADVISING(error, "Share the ledger's folder with it, or set project.remote.");
    }

    /* Load the signing key now, so that no run is wasted whose evidence cannot be signed. */
    if (ledger->state.count > 0 && !ledger_key(ledger, ROLE_EXAMINER, &key, error))
        return false;

    choose_planned_checks(context);
    return record_attempt(context, snapshot, error);
}

static bool begin_run(VerifyContext *context, const Digest *snapshot, Error *error) {
    unsigned tries = 0;
    bool has_begun = false;
    do
        has_begun = try_to_begin_run(context, snapshot, error);
    while (!has_begun && ledger_try_again(&tries, error));
    ledger_close(context->ledger);
    return has_begun;
}

static bool load_pins(VerifyContext *context, Error *error) {
    const BaseOrigin origin = {context->run_context.workspace, context->run_context.target};
    return pin_options_make(context->pool, &context->options, origin, &context->examination->facts,
                            &context->ledger->store, &context->pins, error);
}

/* Called once the snapshot is unpacked, before any of its code runs. */
static bool on_snapshot(void *opaque, const Digest *snapshot, const Tree *unpacked, Error *error) {
    VerifyContext *context = opaque;
    if (!verify_list_files(context, unpacked, error))
        return FAIL_OPENLY(error);
    if (!begin_run(context, snapshot, error))
        return FAIL_OPENLY(error);
    if (!load_pins(context, error))
        return FAIL_OPENLY(error);
    return true;
}

static bool on_trial(void *opaque, const Evidence *begun, const Series *series, Error *error) {
    VerifyContext *context = opaque;
    Verification about = verify_describe(context);
    about.hidden = verify_failure_outcome(context, series->check);
    return failure_log_follow(&context->failures, &about, begun, series, error);
}

/* An interrupt that has ended the run must not also end the recording of its failures. */
static bool record_results(VerifyContext *context, bool has_run, Error *error) {
    SCOPED_POOL(local);
    Ledger *ledger = context->ledger;
    ledger->waits_through_interrupts = run_has_failure(&context->examination->run);
    if (ledger->waits_through_interrupts || !has_run)
        interrupt_postpone(local);

    /* A shard's results go into its bundle, not into an entry. */
    const bool has_own_entry = has_run && context->run_context.shard.count == 0;
    if (has_own_entry) {
        if (!verify_record(context, error))
            return false;
        /* Only now that the entry holds the failures is it safe to drop their separate copies. */
        if (!failure_log_forget(&context->failures, error))
            return false;
    }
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

    if (!store_hold(&ledger->store, HOLD_TO_ADD, error))
        return FAIL_OPENLY(error);
    /* Failures that an earlier run left unrecorded must be on the ledger before we plan. */
    if (!unrecorded_flush(ledger, error))
        return FAIL_OPENLY(error);

    const Run *run = &examination->run;
    Error run_error;
    const bool has_run = run_pinned(pool, &context.options, &context.pins, &ledger->store,
                                    &examination->run, &run_error);
    const bool is_recorded = record_results(&context, has_run, error);
    ledger_close(ledger);

    /* Delay errors too: the time that a hidden check took must not show either way. */
    const bool must_hide_duration = run_context.is_for_builder && run->hidden_began > 0;
    if (must_hide_duration && !delay_answer(run->hidden_began, error))
        return false;
    if (is_recorded && !has_run)
        *error = run_error;
    return has_run && is_recorded;
}
