#include "extras/mutation/program/mutate.h"

#include "base/interrupt.h"
#include "examiner/reference/known_failures.h"
#include "extras/mutation/lib/policy_key.h"
#include "extras/mutation/program/diagnostics.h"

#include <errno.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>

/* Mutants that do not build are replaced by others, up to a point. */
enum {
    USUAL_MOST = 100,
    DRAWN_FOR_EACH = 4,
    WATCHER_MILLISECONDS = 100,
    SEED_DIGITS = 7,
    MOST_RERUNS = 4
};

const char *const FATE_NAMES[] = {"untried", "unbuilt", "killed", "survived", NULL};

typedef struct {
    Pool *pool;
    const RunOptions *options;
    RunEnv run_env;
    MutantChecks checks;
    Sample sample;
    size_t most;
    size_t next;
    size_t running;
    MutantRun *lanes;
    Mutant **riders; /* for each lane; NULL if it is free */
    Mutation *mutation;
} Campaign;

static uint64_t steps_that_read(const StepRuns *steps, const char *path) {
    uint64_t bits = 0;
    for (size_t i = 0; i < steps->count; i++)
        EACH_FILE (input, &steps->items[i].inputs)
            if (same((*input)->file->path, path))
                bits |= UINT64_C(1) << i;
    return bits;
}

/* Of the files that are inputs of a step, or of the others, which no such step may see. The lane
 * stays 0 if there is none. */
static bool stage_comments(Campaign *campaign, bool of_inputs, Variant *variant, Error *error) {
    SCOPED_POOL(local);
    Stage *stage = &campaign->run_env.stage;
    Unpacker *files = NULL;
    Map done = {0};
    *variant = (Variant){0};
    if (!stage_new_view(local, stage, &variant->patch, &files, error))
        return false;
    EACH (mutant, campaign->sample.mutants) {
        SCOPED_POOL(passing);
        Buf text;
        if (!map_add(local, &done, mutant->file->path))
            continue;
        const uint64_t readers = steps_that_read(&campaign->run_env.steps, mutant->file->path);
        if ((readers != 0) != of_inputs)
            continue;
        variant->lane = 1;
        variant->redone |= readers;
        if (!tree_load(passing, stage->unpacked, mutant->file, &text, error))
            return false;
        buf_printf(&text, "%s%s", text.data[text.size - 1] == '\n' ? "" : "\n",
                   language_comment(mutant->language));
        if (!unpack_file(files, mutant->file->path, mutant->file->kind, &text, error))
            return false;
    }
    return true;
}

static bool run_alone(Campaign *campaign, const MutantChecks *checks, Variant variant, size_t step,
                      Error *error) {
    MutantRun *lane = campaign->lanes;
    mutant_run_release(lane);
    if (!mutant_run_start(lane, &campaign->run_env, checks, variant, step, error))
        return false;
    while (lane->result == FATE_UNTRIED)
        if (!sandbox_await(&lane->job_handle, error) || !mutant_run_advance(lane, error))
            return false;
    return true;
}

static bool passes_alone(Campaign *campaign, MutantCheck check, Variant variant, bool *passes,
                         Error *error) {
    const bool has_run = run_alone(campaign, &(MutantChecks){&check, 1, 1}, variant,
                                   campaign->run_env.stage.plan.terms.steps, error);
    *passes = campaign->lanes->result == FATE_SURVIVED;
    return has_run;
}

/* A check that fails on any edit, as a checksum or a formatter does, would kill every mutant. So
 * would every check, of code that watches its own text. */
static bool drop_touchy_checks(Campaign *campaign, bool of_inputs, Error *error) {
    const MutantChecks all = campaign->checks;
    Variant variant;
    if (!stage_comments(campaign, of_inputs, &variant, error))
        return false;
    if (variant.lane == 0)
        return true;
    if (!run_alone(campaign, &(MutantChecks){0}, variant, 0, error))
        return false;
    if (campaign->lanes->result == FATE_UNBUILT)
        return FAIL(
            error,
            "step %zu of setup fails once a comment is added to the code, so no mutant would build",
            campaign->lanes->step + 1);
    campaign->checks = (MutantChecks){0};
    EACH (run, all) {
        bool passes = false;
        if (!passes_alone(campaign, *run, variant, &passes, error))
            return false;
        if (passes)
            VEC_PUSH(campaign->pool, &campaign->checks, *run);
        else
            VEC_PUSH(campaign->pool, &campaign->mutation->touchy, run->original->check->label.id);
    }
    return true;
}

/* A check that fails by chance would have killed by chance. */
static bool test_killers(Campaign *campaign, Error *error) {
    EACH (run, campaign->checks) {
        size_t reruns = 0;
        EACH (mutant, campaign->sample.mutants) {
            bool passes = true;
            if (mutant->killer == run->original->check && reruns++ < MOST_RERUNS &&
                !passes_alone(campaign, *run, (Variant){0}, &passes, error))
                return false;
            if (passes)
                continue;
            error_set(error,
                      "%s is flaky: it has both passed and failed on the snapshot itself, so its "
                      "kills say nothing",
                      run->original->check->label.id);
            return FAIL_ADVISING(
                error, "Mend it, or give it trials and pass_at_least. Nothing was recorded.");
        }
    }
    return true;
}

static bool start_mutant(Campaign *campaign, size_t place, Error *error) {
    SCOPED_POOL(local);
    RunEnv *run_env = &campaign->run_env;
    Mutant *mutant = &campaign->sample.mutants.items[campaign->next++];
    Variant variant = {.lane = place + 1,
                       .redone = steps_that_read(&run_env->steps, mutant->file->path)};
    Unpacker *files = NULL;
    Buf text;
    if (!tree_load(local, run_env->stage.unpacked, mutant->file, &text, error))
        return false;
    const Buf faulty = sample_apply(local, campaign->pool, &text, mutant);
    campaign->riders[place] = mutant;
    campaign->running++;
    mutant_run_release(&campaign->lanes[place]);
    return stage_new_view(local, &run_env->stage, &variant.patch, &files, error) &&
           unpack_file(files, mutant->file->path, mutant->file->kind, &faulty, error) &&
           mutant_run_start(&campaign->lanes[place], run_env, &campaign->checks, variant, 0, error);
}

static void settle(Campaign *campaign, size_t place) {
    const MutantRun *lane = &campaign->lanes[place];
    Mutant *mutant = campaign->riders[place];
    MutationRun *record = &campaign->mutation->record;
    mutant->result = lane->result;
    /* A check that builds the code, as `make test` does, has then tested nothing. */
    if (lane->result == FATE_KILLED && diagnostics_reject(&lane->series.output, mutant->file->path))
        mutant->result = FATE_UNBUILT;
    if (mutant->result == FATE_KILLED) {
        mutant->killer = lane->series.check;
        mutant->cause = lane->series.outcome.cause;
    }
    record->mutants += mutant->result != FATE_UNBUILT;
    record->killed += mutant->result == FATE_KILLED;
    stage_drop_view(&campaign->run_env.stage, lane->variant.patch);
    campaign->riders[place] = NULL;
    campaign->running--;
}

/* One is started only if it will be needed, so the sample does not depend on which ends first. */
static bool wants_another(const Campaign *campaign) {
    return campaign->next < campaign->sample.mutants.count &&
           campaign->mutation->record.mutants + campaign->running < campaign->most;
}

static bool tend_lanes(Campaign *campaign, Error *error) {
    SCOPED_POOL(local);
    const size_t count = campaign->options->lanes;
    struct pollfd *events = pool_alloc(local, count, sizeof(struct pollfd));
    int deadline = WATCHER_MILLISECONDS;
    for (size_t i = 0; i < count; i++) {
        if (!campaign->riders[i] && wants_another(campaign) && !start_mutant(campaign, i, error))
            return false;
        events[i] = (struct pollfd){
            campaign->riders[i] ? campaign->lanes[i].job_handle.channel : -1, POLLIN, 0};
        if (campaign->riders[i] && campaign->lanes[i].result != FATE_UNTRIED)
            deadline = 0;
    }
    if (poll(events, count, deadline) < 0)
        return errno == EINTR || FAIL_ERRNO(error, "cannot wait for the mutants");
    for (size_t i = 0; i < count; i++) {
        if (events[i].revents && !mutant_run_advance(&campaign->lanes[i], error))
            return false;
        if (campaign->riders[i] && campaign->lanes[i].result != FATE_UNTRIED)
            settle(campaign, i);
    }
    return true;
}

static void add_checks(Campaign *campaign) {
    const Checks *checks = &campaign->options->project->baseline.checks;
    const Run *original = &campaign->mutation->original;
    const Expectation *const *excuses = known_failures_from(campaign->pool, checks, original);
    EACH (run, original->checks)
        VEC_PUSH(campaign->pool, &campaign->checks,
                 (MutantCheck){run, excuses[run->check - checks->items]});
}

static bool try_all(Campaign *campaign, Error *error) {
    RunWatcher *watcher = campaign->options->watcher;
    const size_t total = campaign->sample.mutants.count < campaign->most
                             ? campaign->sample.mutants.count
                             : campaign->most;
    if (watcher)
        watcher(0, 0, "a copy with added comments");
    add_checks(campaign);
    if (!drop_touchy_checks(campaign, false, error) || !drop_touchy_checks(campaign, true, error))
        return false;
    while (campaign->running > 0 || wants_another(campaign)) {
        if (watcher)
            watcher(campaign->mutation->record.mutants, total, "mutants");
        if (!interrupt_check(error) || !tend_lanes(campaign, error))
            return false;
    }
    return test_killers(campaign, error);
}

static int compare_places(const void *left, const void *right) {
    const Mutant *one = left;
    const Mutant *other = right;
    if (one->file != other->file)
        return strcmp(one->file->path, other->file->path);
    if (one->edit.offset != other->edit.offset)
        return one->edit.offset < other->edit.offset ? -1 : 1;
    return strcmp(one->after, other->after);
}

void mutants_sort(Mutants *mutants) {
    VEC_SORT(mutants, compare_places);
}

static uint64_t share_of(Shard shard, uint64_t total) {
    return shard.count == 0 ? total : (total + shard.count - shard.index) / shard.count;
}

/* Every shard draws the same mutants, and takes turns at them. */
static void keep_share(Campaign *campaign, Shard shard) {
    Mutants *mutants = &campaign->sample.mutants;
    size_t kept = 0;
    for (size_t i = 0; i < mutants->count; i++)
        if (shard_has(shard, i))
            mutants->items[kept++] = mutants->items[i];
    mutants->count = kept;
    campaign->most = share_of(shard, campaign->most);
}

/* The baseline's digest covers the hidden checks, so a builder cannot choose its mutants. */
static uint64_t seed_of(const MutationRun *record) {
    SCOPED_POOL(local);
    const char *both = pool_printf(local, "%s %s", record->snapshot.text, record->baseline.text);
    const Digest digest = digest_of(both, strlen(both));
    return strtoull(pool_copy(local, digest_hex(&digest), SEED_DIGITS), NULL, 16);
}

static bool conduct(Pool *running, Campaign *campaign, const MutationOptions *options,
                    Error *error) {
    const Baseline *baseline = &campaign->options->project->baseline;
    Mutation *mutation = campaign->mutation;
    MutationRun *record = &mutation->record;
    if (!run_env_open(running, campaign->pool, campaign->options, NULL, &campaign->run_env, error))
        return false;
    *record =
        (MutationRun){.snapshot = campaign->run_env.snapshot.digest, .baseline = baseline->digest};
    record->seed = options->has_seed ? options->seed : seed_of(record);
    const SampleOptions drawing = {&options->paths, &mutation_policy_of(&baseline->policy)->paths,
                                   record->seed, campaign->most * DRAWN_FOR_EACH};
    if (!sample_draw(campaign->pool, campaign->run_env.stage.unpacked, &drawing, &campaign->sample,
                     error))
        return false;
    if (campaign->sample.possible == 0 && options->paths.count > 0)
        return FAIL(error, "--paths selects no file in which a fault can be made; patterns start "
                           "at the workspace's top");
    mutation->draw =
        json_digest(json_build("[o o o]", json_count(record->seed), json_count(campaign->most),
                               json_strings(&options->paths)));
    keep_share(campaign, options->shard);
    if (!run_on_run_env(campaign->pool, campaign->options, &campaign->run_env, NULL,
                        &mutation->original, error))
        return false;
    mutation->has_passed = true;
    EACH (run, mutation->original.checks)
        mutation->has_passed &= run->evidence.result == RESULT_PASS;
    for (size_t i = 0; i < campaign->options->lanes; i++)
        pool_defer(running, mutant_run_release, &campaign->lanes[i]);
    return !mutation->has_passed || try_all(campaign, error);
}

/* Cells with the host's network share its ports, so one mutant's could fail another's. And they
 * have a way out for what a hidden check beside them might signal. */
static bool has_network(const RunOptions *options) {
    const Baseline *baseline = &options->project->baseline;
    for (size_t i = 0; i < baseline->checks.count; i++)
        if (options->chosen[i] && baseline->checks.items[i].label.network)
            return true;
    EACH (step, baseline->policy.sandbox.setup)
        if (step->network && !step->has_inputs)
            return true;
    return false;
}

bool mutate(Pool *pool, const MutationOptions *options, Mutation *mutation, Error *error) {
    SCOPED_POOL(local);
    const uint64_t demanded = mutation_policy_of(&options->running.project->baseline.policy)->max;
    RunOptions running = options->running;
    running.lanes = has_network(&running) ? 1 : running.at_once;
    running.expectations = known_failures_for_all(pool, &running.project->baseline.checks);
    Campaign campaign = {.pool = pool,
                         .options = &running,
                         .most = options->most > 0 ? options->most
                                 : demanded > 0    ? demanded
                                                   : USUAL_MOST,
                         .lanes = pool_alloc(pool, running.lanes, sizeof(MutantRun)),
                         .riders = pool_alloc(pool, running.lanes, sizeof(Mutant *)),
                         .mutation = mutation};
    *mutation = (Mutation){0};
    const bool is_done = conduct(local, &campaign, options, error);
    if (running.watcher)
        running.watcher(0, 0, NULL);
    if (!is_done)
        return false;
    mutation->mutants = campaign.sample.mutants;
    mutation->mutants.count = campaign.next;
    mutants_sort(&mutation->mutants);
    mutation->files = campaign.sample.files;
    mutation->record.possible = campaign.sample.possible;
    mutation->record.is_whole =
        campaign.sample.is_whole && mutation->record.seed == seed_of(&mutation->record) &&
        (mutation->record.mutants >= share_of(options->shard, demanded) ||
         campaign.next == share_of(options->shard, campaign.sample.possible));
    return true;
}

json_t *mutant_json(const Mutant *mutant) {
    SCOPED_POOL(local);
    return json_build(
        "{ss so ss ss ss ss ss? so}", "path", text_percent_encode(local, mutant->file->path),
        "line", json_count(mutant->line), "kind", EDIT_KIND_NAMES[mutant->edit.kind], "before",
        mutant->before, "after", mutant->after, "fate", FATE_NAMES[mutant->result], "check",
        mutant->killer ? mutant->killer->label.id : NULL, "cause", cause_json(mutant->cause));
}
