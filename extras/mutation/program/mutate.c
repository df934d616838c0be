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

const char *const MUTANT_RESULT_NAMES[] = {"untried", "unbuilt", "killed", "survived", NULL};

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
    Mutant **lane_mutants; /* for each lane; NULL if it is free */
    Mutation *mutation;
} MutationWork;

static uint64_t steps_that_read(const StepRuns *steps, const char *path) {
    uint64_t bits = 0;
    for (size_t i = 0; i < steps->count; i++)
        EACH_FILE (input, &steps->items[i].inputs)
            if (same((*input)->file->path, path))
                bits |= UINT64_C(1) << i;
    return bits;
}

/* Makes a variant in which the sampled files each end in an added comment. With `of_inputs` it
 * takes the files that are inputs of a step of setup; without, the others. The variant's lane stays
 * 0 if there is no such file. */
static bool stage_comments(MutationWork *work, bool of_inputs, Variant *variant, Error *error) {
    SCOPED_POOL(local);
    Stage *stage = &work->run_env.stage;
    Unpacker *files = NULL;
    Map done = {0};
    *variant = (Variant){0};
    if (!stage_new_view(local, stage, &variant->patch, &files, error))
        return false;
    EACH (mutant, work->sample.mutants) {
        SCOPED_POOL(passing);
        Buf text;
        if (!map_add(local, &done, mutant->file->path))
            continue;
        const uint64_t readers = steps_that_read(&work->run_env.steps, mutant->file->path);
        if ((readers != 0) != of_inputs)
            continue;
        variant->lane = 1;
        variant->redone |= readers;
        if (!tree_load(passing, stage->unpacked, mutant->file, &text, error))
            return false;
        if (text.data[text.size - 1] != '\n')
            buf_puts(&text, "\n");
        buf_puts(&text, language_comment(mutant->language));
        if (!unpack_file(files, mutant->file->path, mutant->file->kind, &text, error))
            return false;
    }
    return true;
}

static bool run_alone(MutationWork *work, const MutantChecks *checks, Variant variant, size_t step,
                      Error *error) {
    MutantRun *lane = work->lanes;
    mutant_run_release(lane);
    if (!mutant_run_start(lane, &work->run_env, checks, variant, step, error))
        return false;
    while (lane->result == MUTANT_UNTRIED) {
        if (!sandbox_await(&lane->job_handle, error))
            return false;
        if (!mutant_run_advance(lane, error))
            return false;
    }
    return true;
}

static bool passes_alone(MutationWork *work, MutantCheck check, Variant variant, bool *passes,
                         Error *error) {
    const bool has_run = run_alone(work, &(MutantChecks){&check, 1, 1}, variant,
                                   work->run_env.stage.plan.settings.steps, error);
    *passes = work->lanes->result == MUTANT_SURVIVED;
    return has_run;
}

/* A check that fails on any edit, as a checksum or a formatter does, would kill every mutant. So
 * would every check, of code that watches its own text. */
static bool drop_comment_sensitive_checks(MutationWork *work, bool of_inputs, Error *error) {
    const MutantChecks all = work->checks;
    Variant variant;
    if (!stage_comments(work, of_inputs, &variant, error))
        return false;
    if (variant.lane == 0)
        return true;
    if (!run_alone(work, &(MutantChecks){0}, variant, 0, error))
        return false;
    if (work->lanes->result == MUTANT_UNBUILT)
        return FAIL(
            error,
            "step %zu of setup fails once a comment is added to the code, so no mutant would build",
            work->lanes->step + 1);
    work->checks = (MutantChecks){0};
    EACH (run, all) {
        bool passes = false;
        if (!passes_alone(work, *run, variant, &passes, error))
            return false;
        if (passes)
            VEC_PUSH(work->pool, &work->checks, *run);
        else
            VEC_PUSH(work->pool, &work->mutation->left_out, run->original->check->label.id);
    }
    return true;
}

/* Runs a check again on the snapshot itself, once for each of its kills, up to MOST_RERUNS. */
static bool rerun_killer(MutationWork *work, const MutantCheck *check, Error *error) {
    size_t kills = 0;
    EACH (mutant, work->sample.mutants)
        kills += mutant->killer == check->original->check;

    for (size_t i = 0; i < kills && i < MOST_RERUNS; i++) {
        bool passes = true;
        if (!passes_alone(work, *check, (Variant){0}, &passes, error))
            return false;
        if (passes)
            continue;
        error_set(error,
                  "%s is flaky: it has both passed and failed on the snapshot itself, so its "
                  "kills say nothing",
                  check->original->check->label.id);
        return FAIL_ADVISING(error,
                             "Mend it, or give it trials and pass_at_least. Nothing was recorded.");
    }
    return true;
}

/* A check that fails by chance would have killed by chance. */
static bool test_killers(MutationWork *work, Error *error) {
    EACH (check, work->checks)
        if (!rerun_killer(work, check, error))
            return false;
    return true;
}

static bool start_mutant(MutationWork *work, size_t place, Error *error) {
    SCOPED_POOL(local);
    RunEnv *run_env = &work->run_env;
    Mutant *mutant = &work->sample.mutants.items[work->next];
    work->next++;
    Variant variant = {.lane = place + 1,
                       .redone = steps_that_read(&run_env->steps, mutant->file->path)};
    Unpacker *files = NULL;
    Buf text;
    if (!tree_load(local, run_env->stage.unpacked, mutant->file, &text, error))
        return false;
    const Buf faulty = sample_apply(local, work->pool, &text, mutant);
    work->lane_mutants[place] = mutant;
    work->running++;
    mutant_run_release(&work->lanes[place]);
    if (!stage_new_view(local, &run_env->stage, &variant.patch, &files, error))
        return false;
    if (!unpack_file(files, mutant->file->path, mutant->file->kind, &faulty, error))
        return false;
    return mutant_run_start(&work->lanes[place], run_env, &work->checks, variant, 0, error);
}

static void settle(MutationWork *work, size_t place) {
    const MutantRun *lane = &work->lanes[place];
    Mutant *mutant = work->lane_mutants[place];
    MutationRun *record = &work->mutation->record;
    mutant->result = lane->result;
    /* A check that builds the code, as `make test` does, has then tested nothing. */
    if (lane->result == MUTANT_KILLED &&
        diagnostics_reject(&lane->series.output, mutant->file->path))
        mutant->result = MUTANT_UNBUILT;
    if (mutant->result == MUTANT_KILLED) {
        mutant->killer = lane->series.check;
        mutant->cause = lane->series.outcome.cause;
    }
    record->mutants += mutant->result != MUTANT_UNBUILT;
    record->killed += mutant->result == MUTANT_KILLED;
    stage_drop_view(&work->run_env.stage, lane->variant.patch);
    work->lane_mutants[place] = NULL;
    work->running--;
}

/* A mutant is started only if it is sure to be needed, so that the sample does not depend on which
 * mutant ends first. */
static bool wants_another(const MutationWork *work) {
    return work->next < work->sample.mutants.count &&
           work->mutation->record.mutants + work->running < work->most;
}

static bool has_ended(const MutationWork *work, size_t lane) {
    return work->lane_mutants[lane] && work->lanes[lane].result != MUTANT_UNTRIED;
}

/* Fills the free lanes, waits a moment for any job to end, and moves those lanes on. */
static bool advance_lanes(MutationWork *work, Error *error) {
    SCOPED_POOL(local);
    const size_t count = work->options->lanes;
    struct pollfd *events = pool_alloc(local, count, sizeof(struct pollfd));
    int timeout = WATCHER_MILLISECONDS;
    for (size_t i = 0; i < count; i++) {
        const bool should_start = !work->lane_mutants[i] && wants_another(work);
        if (should_start && !start_mutant(work, i, error))
            return false;
        /* poll passes over a negative descriptor. */
        const int channel = work->lane_mutants[i] ? work->lanes[i].job_handle.channel : -1;
        events[i] = (struct pollfd){.fd = channel, .events = POLLIN};
        if (has_ended(work, i))
            timeout = 0;
    }

    if (poll(events, count, timeout) < 0) {
        if (errno != EINTR)
            return FAIL_ERRNO(error, "cannot wait for the mutants");
        return true;
    }

    for (size_t i = 0; i < count; i++) {
        if (events[i].revents && !mutant_run_advance(&work->lanes[i], error))
            return false;
        if (has_ended(work, i))
            settle(work, i);
    }
    return true;
}

static void add_checks(MutationWork *work) {
    const Checks *checks = &work->options->project->baseline.checks;
    const Run *original = &work->mutation->original;
    const Expectation *const *excuses = known_failures_from(work->pool, checks, original);
    EACH (run, original->checks)
        VEC_PUSH(work->pool, &work->checks,
                 (MutantCheck){run, excuses[run->check - checks->items]});
}

static bool try_all(MutationWork *work, Error *error) {
    RunWatcher *watcher = work->options->watcher;
    const size_t drawn = work->sample.mutants.count;
    const size_t total = drawn < work->most ? drawn : work->most;
    if (watcher)
        watcher(0, 0, "a copy with added comments");
    add_checks(work);
    if (!drop_comment_sensitive_checks(work, false, error))
        return false;
    if (!drop_comment_sensitive_checks(work, true, error))
        return false;
    while (work->running > 0 || wants_another(work)) {
        if (watcher)
            watcher(work->mutation->record.mutants, total, "mutants");
        if (!interrupt_check(error))
            return false;
        if (!advance_lanes(work, error))
            return false;
    }
    return test_killers(work, error);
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

/* How many of `total` mutants fall to this shard. */
static uint64_t shard_part(Shard shard, uint64_t total) {
    if (shard.count == 0)
        return total;
    return (total + shard.count - shard.index) / shard.count;
}

/* Every shard draws the same mutants, and takes turns at them. */
static void keep_shard_part(MutationWork *work, Shard shard) {
    Mutants *mutants = &work->sample.mutants;
    size_t kept = 0;
    for (size_t i = 0; i < mutants->count; i++)
        if (shard_has(shard, i))
            mutants->items[kept++] = mutants->items[i];
    mutants->count = kept;
    work->most = shard_part(shard, work->most);
}

/* The baseline's digest covers the hidden checks, so a builder cannot choose its mutants. */
static uint64_t seed_of(const MutationRun *record) {
    SCOPED_POOL(local);
    const char *both = pool_printf(local, "%s %s", record->snapshot.text, record->baseline.text);
    const Digest digest = digest_of(both, strlen(both));
    return strtoull(pool_copy(local, digest_hex(&digest), SEED_DIGITS), NULL, 16);
}

static bool draw_and_try(Pool *running, MutationWork *work, const MutationOptions *options,
                         Error *error) {
    const Baseline *baseline = &work->options->project->baseline;
    Mutation *mutation = work->mutation;
    MutationRun *record = &mutation->record;
    if (!run_env_open(running, work->pool, work->options, NULL, &work->run_env, error))
        return false;
    *record =
        (MutationRun){.snapshot = work->run_env.snapshot.digest, .baseline = baseline->digest};
    record->seed = options->has_seed ? options->seed : seed_of(record);
    const SampleOptions drawing = {.paths = &options->paths,
                                   .policy_paths = &mutation_policy_of(&baseline->policy)->paths,
                                   .seed = record->seed,
                                   .most = work->most * DRAWN_FOR_EACH};
    if (!sample_draw(work->pool, work->run_env.stage.unpacked, &drawing, &work->sample, error))
        return false;
    if (work->sample.possible == 0 && options->paths.count > 0)
        return FAIL(error, "--paths selects no file in which a fault can be made; patterns start "
                           "at the workspace's top");
    mutation->draw = json_digest(json_build("[o o o]", json_count(record->seed),
                                            json_count(work->most), json_strings(&options->paths)));
    keep_shard_part(work, options->shard);
    if (!run_checks_in(work->pool, work->options, &work->run_env, NULL, &mutation->original, error))
        return false;
    mutation->has_passed = true;
    EACH (run, mutation->original.checks)
        mutation->has_passed &= run->evidence.result == RESULT_PASS;
    for (size_t i = 0; i < work->options->lanes; i++)
        pool_defer(running, mutant_run_release, &work->lanes[i]);
    if (!mutation->has_passed)
        return true;
    return try_all(work, error);
}

/* If so, mutants run one at a time. Cells with the host's network share its ports, so one mutant's
 * cell could make another's fail. Such a cell could also send out what a hidden check, running
 * beside it, might signal. */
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

static uint64_t mutants_to_try(const MutationOptions *options, uint64_t demanded) {
    if (options->most > 0)
        return options->most;
    if (demanded > 0)
        return demanded;
    return USUAL_MOST;
}

/* Whether a gate may count the run: see `is_whole` in MutationRun. */
static bool is_whole(const MutationWork *work, Shard shard, uint64_t demanded) {
    const MutationRun *record = &work->mutation->record;
    if (!work->sample.is_whole || record->seed != seed_of(record))
        return false;
    const bool has_enough = record->mutants >= shard_part(shard, demanded);
    const bool has_tried_all = work->next == shard_part(shard, work->sample.possible);
    return has_enough || has_tried_all;
}

bool mutate(Pool *pool, const MutationOptions *options, Mutation *mutation, Error *error) {
    SCOPED_POOL(local);
    const uint64_t demanded = mutation_policy_of(&options->running.project->baseline.policy)->max;
    RunOptions running = options->running;
    running.lanes = has_network(&running) ? 1 : running.at_once;
    running.expectations = known_failures_for_all(pool, &running.project->baseline.checks);
    MutationWork work = {.pool = pool,
                         .options = &running,
                         .most = mutants_to_try(options, demanded),
                         .lanes = pool_alloc(pool, running.lanes, sizeof(MutantRun)),
                         .lane_mutants = pool_alloc(pool, running.lanes, sizeof(Mutant *)),
                         .mutation = mutation};
    *mutation = (Mutation){0};
    const bool is_done = draw_and_try(local, &work, options, error);
    if (running.watcher)
        running.watcher(0, 0, NULL);
    if (!is_done)
        return false;
    mutation->mutants = work.sample.mutants;
    mutation->mutants.count = work.next;
    mutants_sort(&mutation->mutants);
    mutation->files = work.sample.files;
    mutation->record.possible = work.sample.possible;
    mutation->record.is_whole = is_whole(&work, options->shard, demanded);
    return true;
}

json_t *mutant_json(const Mutant *mutant) {
    SCOPED_POOL(local);

    json_t *object = json_build("{}");
    json_put(object, "path", json_string(text_percent_encode(local, mutant->file->path)));
    json_put(object, "line", json_count(mutant->line));
    json_put(object, "kind", json_string(EDIT_KIND_NAMES[mutant->edit.kind]));
    json_put(object, "before", json_string(mutant->before));
    json_put(object, "after", json_string(mutant->after));
    json_put(object, "fate", json_string(MUTANT_RESULT_NAMES[mutant->result]));
    json_put(object, "check", json_text_or_null(mutant->killer ? mutant->killer->label.id : NULL));
    json_put(object, "cause", cause_json(mutant->cause));
    return object;
}
