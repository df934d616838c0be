#include "auditor/replay.h"

#include "auditor/baseline_restore.h"
#include "examiner/reference/pinned_run.h"
#include "examiner/source/archive.h"
#include "gatekeeper/fact_gathering.h"
#include "ledger/line_scan.h"
#include "policy/separation.h"

#include <inttypes.h>

void replay_plan_case(Pool *pool, const DecisionCase *opened, Replay *replay) {
    *replay = (Replay){.snapshot = opened->snapshot, .baseline = opened->baseline};
    EACH (check, opened->decision.binding)
        VEC_PUSH(pool, &replay->checks,
                 (Replayed){.check = *check, .recorded = decision_case_finding(opened, *check)});
}

bool replay_plan_verification(Pool *pool, const Store *store, const Entry *entry, Replay *replay,
                              Error *error) {
    Verification verification;
    Map findings = {0};

    *replay = (Replay){0};
    if (!verification_read(pool, entry, &verification))
        return FAIL(error, "entry %" PRIu64 ": its data is malformed", entry->seq);
    if (!restore_baseline(pool, store, &verification.baseline, &replay->baseline, error))
        return FAIL_WITHIN(error, "entry %" PRIu64 ": its baseline", entry->seq);
    replay->snapshot = verification.snapshot;
    EACH (finding, verification.findings)
        map_put(pool, &findings, finding->check_digest.text, finding);
    EACH (check, replay->baseline.checks) {
        const Finding *finding = map_get(&findings, check->label.digest.text);
        if (!finding)
            continue;
        if (restore_has_check(store, check) &&
            !restore_check(pool, store, &replay->baseline, check, error))
            return false;
        VEC_PUSH(pool, &replay->checks, (Replayed){.check = check, .recorded = finding});
    }
    if (replay->checks.count != verification.findings.count)
        return FAIL(error,
                    "entry %" PRIu64 " has results that are not of the baseline that it names",
                    entry->seq);
    return true;
}

static void note_upgrade(Replay *replay, const Line *line) {
    LineScan scan;
    if (replay->upgraded > 0 || !entry_is_decision(line->type))
        return;
    line_scan(line, &scan);
    if (scan.edition >= EDITION_2)
        replay->upgraded = line->seq;
}

typedef struct {
    Pool *pool;
    Replay *replay;
    Facts facts;
} LedgerReading;

/* Gathers the accepted pins. One that was voided later is kept, because it still says which tests
 * an earlier run was held to. */
static bool read_line(void *context, const Ledger *ledger, const Line *line, Error *error) {
    SCOPED_POOL(scratch);
    LedgerReading *reading = context;
    Event event;

    note_upgrade(reading->replay, line);
    if (line->type != ENTRY_PIN && line->type != ENTRY_APPROVE)
        return true;
    reading->facts.principals = key_registry_principals(&ledger->registry, line->seq);
    event_of_line(&event, scratch, line, &ledger->registry, error);
    const bool is_well_formed = facts_follow(reading->pool, &reading->facts, &event);
    if (!is_well_formed && event.is_damaged)
        return ledger_damaged(ledger, line->seq, error);
    return true;
}

bool replay_read_ledger(Pool *pool, const Ledger *ledger, Replay *replay, Error *error) {
    LedgerReading reading = {.pool = pool, .replay = replay};
    if (!ledger_revisit(ledger, (LedgerVisitor){read_line, &reading}, error))
        return false;
    replay->pins = reading.facts.pins.accepted;
    return true;
}

/* A replay follows the edition of the examiner that the evidence names, with one exception: a pass
 * that names the first edition, but was recorded after the ledger's upgrade, is replayed under the
 * next. Otherwise whoever has an examiner's key could name the edition under which a false pass
 * comes true. */
static uint64_t edition_to_follow(const Replay *replay, const Finding *recorded, uint64_t named) {
    const bool is_after_upgrade = replay->upgraded > 0 && recorded->seq > replay->upgraded;
    const bool is_outdated = is_after_upgrade && named == EXAMINER_FIRST_EDITION;
    return is_outdated && recorded->result == RESULT_PASS ? named + 1 : named;
}

static bool is_in_every_cell(const char *folder) {
    return same(folder, "/usr/bin") || same(folder, "/usr/local/bin") || same(folder, "/bin");
}

/* A stored policy may be a stranger's. Fails if it asks for anything of this machine. */
static bool check_needs_nothing_of_host(const SandboxPolicy *sandbox, Error *error) {
    SCOPED_POOL(local);
    Strings needs = {0};

    EACH (path, sandbox->mounts)
        VEC_PUSH(local, &needs, *path);
    EACH (path, sandbox->path)
        if (!is_in_every_cell(*path))
            VEC_PUSH(local, &needs, *path);
    EACH (step, sandbox->setup) {
        if (step->network && !strings_has(&needs, "the network"))
            VEC_PUSH(local, &needs, "the network");
        EACH (name, step->secrets)
            VEC_PUSH(local, &needs, pool_printf(local, "$%s", *name));
    }
    if (needs.count > 0)
        return FAIL(error, "its policy asks this machine for %s; --allow-host gives that",
                    strings_join(local, &needs, ", "));
    return true;
}

static const char *reason_to_skip(const ReplayOptions *options, const Replayed *replayed) {
    const Check *check = replayed->check;
    if (!replayed->recorded)
        return "it had no result";
    if (!check->statement)
        return "it is hidden, and not in the pack";
    if (!options->allows_host && (check->label.network || check->secrets.count > 0))
        return "it asks for the network or for secrets, which --allow-host gives";
    return NULL;
}

static bool list_snapshot(Pool *pool, const ReplayOptions *options, const Digest *snapshot,
                          const Tree **tree, Error *error) {
    const char *cache = options->project->cache.real;
    if (options->tar)
        return archive_list(pool, options->tar, cache, TREE_MOST_BYTES, tree, error);
    return archive_list_stored(pool, &options->ledger->store, snapshot, cache, tree, error);
}

static bool choose_checks(const ReplayOptions *options, Replay *replay, bool *chosen,
                          Error *error) {
    EACH (replayed, replay->checks) {
        if (!options->tar && !replayed->check->statement)
            return FAIL(error, "the stored check %s is missing", replayed->check->label.id);
        replayed->skipped = reason_to_skip(options, replayed);
        chosen[replayed->check - replay->baseline.checks.items] = !replayed->skipped;
        replay->ran += !replayed->skipped;
    }
    if (replay->checks.count == 0)
        return FAIL(error, "there is no check to replay");
    if (replay->ran == 0)
        return FAIL(error, "no check can be replayed; of %s, for one, %s",
                    replay->checks.items[0].check->label.id, replay->checks.items[0].skipped);
    return true;
}

/* The checks that can be replayed in one run: they had the same edition of the examiner, the same
 * pinning and the same reference. */
typedef struct {
    uint64_t edition;
    Pinning pinning;
    Digest reference;
    bool *chosen;
    const char *tag;
} Batch;

typedef VEC(Batch) Batches;

static Batch *batch_for(Pool *pool, Batches *batches, uint64_t edition, const PinnedRun *pinned,
                        size_t checks) {
    const Pinning pinning = pinned ? pinned->pinning : (Pinning){0};
    const Digest reference = pinned ? pinned->reference : (Digest){0};

    EACH (batch, *batches)
        if (batch->edition == edition && pinning_equal(&batch->pinning, &pinning) &&
            digest_equal(&batch->reference, &reference))
            return batch;
    VEC_PUSH(pool, batches,
             (Batch){.edition = edition,
                     .pinning = pinning,
                     .reference = reference,
                     .chosen = pool_alloc(pool, checks, sizeof(bool))});
    return &batches->items[batches->count - 1];
}

static bool recall_inputs(Pool *pool, const Ledger *ledger, const Replay *replay, Trials *trials,
                          Batches *batches, Error *error) {
    const Checks *checks = &replay->baseline.checks;
    EACH (replayed, replay->checks) {
        Evidence evidence;
        if (replayed->skipped)
            continue;
        if (!evidence_load(pool, ledger, replayed->recorded, &replay->snapshot, &evidence, error))
            return false;
        if (evidence.edition < EXAMINER_FIRST_EDITION || evidence.edition > EXAMINER_NEWEST_EDITION)
            return FAIL(error,
                        "%s was run by edition %" PRIu64
                        " of the examiner, which this warrant does not know",
                        replayed->check->label.id, evidence.edition);
        const ptrdiff_t place = replayed->check - checks->items;
        const uint64_t edition = edition_to_follow(replay, replayed->recorded, evidence.edition);
        Batch *batch = batch_for(pool, batches, edition, evidence.pinned, checks->count);
        trials[place] = evidence.trials;
        batch->chosen[place] = true;
        if (evidence.tag)
            batch->tag = evidence.tag;
    }
    return true;
}

bool replay_differs(const Replayed *replayed) {
    return replayed->run && (replayed->run->evidence.result != replayed->recorded->result ||
                             replayed->run->evidence.cause != replayed->recorded->cause);
}

static bool run_batch(Pool *pool, RunOptions options, const Store *store, const Tree *stored,
                      const Batch *batch, Replay *replay, Error *error) {
    Tree *tagged = POOL_NEW(pool, Tree);
    Run run;

    *tagged = *stored;
    tagged->tag = batch->tag;
    options.workspace = tagged;
    options.chosen = batch->chosen;
    options.is_first_edition = batch->edition == EXAMINER_FIRST_EDITION;
    const PinOptions pins = {.pinning = batch->pinning,
                             .pins = replay->pins,
                             .landed = batch->reference,
                             .store = store};
    if (!run_pinned(pool, &options, &pins, NULL, &run, error))
        return false;
    if (!digest_equal(&run.snapshot.digest, &replay->snapshot))
        return FAIL(error, "the stored tar is not a snapshot as warrant makes one");

    /* Both lists are in the baseline's order. */
    const CheckRun *next = run.checks.items;
    EACH (replayed, replay->checks) {
        if (!batch->chosen[replayed->check - replay->baseline.checks.items])
            continue;
        replayed->run = next++;
        replay->differing += replay_differs(replayed);
    }
    return true;
}

bool replay_run(Pool *pool, const ReplayOptions *options, Replay *replay, Error *error) {
    Baseline *baseline = &replay->baseline;
    bool *chosen = pool_alloc(pool, baseline->checks.count, sizeof(bool));
    Project *project = POOL_NEW(pool, Project);
    Trials *earlier = pool_alloc(pool, baseline->checks.count, sizeof(Trials));
    RunOptions running = {.project = project,
                          .earlier = earlier,
                          .at_once = options->at_once,
                          .is_bare = options->is_bare,
                          .watcher = options->watcher};
    Batches batches = {0};
    const Tree *stored = NULL;

    if (!options->allows_host && !check_needs_nothing_of_host(&baseline->policy.sandbox, error))
        return false;
    if (!choose_checks(options, replay, chosen, error))
        return false;
    if (!recall_inputs(pool, options->ledger, replay, earlier, &batches, error))
        return false;
    if (!restore_files(pool, &options->ledger->store, options->project->cache.real,
                       &baseline->checks, chosen, error))
        return false;

    /* The stored policy must pass the same checks of separation as a project's own. */
    if (!project_adopt(pool, options->project, baseline, project, error))
        return false;
    if (!separation_check_layout(project, error))
        return false;
    if (project->workspace.real && !separation_check(project, project->workspace.real, error))
        return false;

    if (!list_snapshot(pool, options, &replay->snapshot, &stored, error))
        return false;
    EACH (batch, batches)
        if (!run_batch(pool, running, &options->ledger->store, stored, batch, replay, error))
            return false;
    return true;
}
