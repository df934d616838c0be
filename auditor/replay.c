#include "auditor/replay.h"

#include "auditor/restore.h"

#include "examiner/source/packed.h"
#include "policy/separation.h"

#include <inttypes.h>

enum { EDITIONS = EXAMINER_NEWEST_EDITION - EXAMINER_FIRST_EDITION + 1 };

void replay_plan_case(Pool *pool, const Case *opened, Replay *replay) {
    *replay = (Replay){.snapshot = opened->snapshot, .baseline = opened->baseline};
    EACH (check, opened->decision.binding)
        VEC_PUSH(pool, &replay->checks,
                 (Replayed){.check = *check, .recorded = case_finding(opened, *check)});
}

bool replay_plan_verification(Pool *pool, const Store *store, const Entry *entry, Replay *replay,
                              Error *error) {
    Verification verification;
    Index findings = {0};
    *replay = (Replay){0};
    if (!verification_read(pool, entry, &verification))
        return FAIL(error, "entry %" PRIu64 ": its data is malformed", entry->seq);
    if (!restore_baseline(pool, store, &verification.baseline, &replay->baseline, error))
        return FAIL_WITHIN(error, "entry %" PRIu64 ": its baseline", entry->seq);
    replay->snapshot = verification.snapshot;
    EACH (finding, verification.findings)
        index_put(pool, &findings, finding->check_digest.text, finding);
    EACH (check, replay->baseline.checks) {
        const Finding *finding = index_get(&findings, check->label.digest.text);
        if (finding && restore_has_check(store, check) &&
            !restore_check(pool, store, &replay->baseline, check, error))
            return false;
        if (finding)
            VEC_PUSH(pool, &replay->checks, (Replayed){.check = check, .recorded = finding});
    }
    return replay->checks.count == verification.findings.count ||
           FAIL(error, "entry %" PRIu64 " has results that are not of the baseline that it names",
                entry->seq);
}

static bool is_in_every_cell(const char *folder) {
    return same(folder, "/usr/bin") || same(folder, "/usr/local/bin") || same(folder, "/bin");
}

static bool check_needs(const SandboxPolicy *sandbox, Error *error) {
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
    return needs.count == 0 ||
           FAIL(error, "its policy asks this machine for %s; --allow-host gives that",
                strings_join(local, &needs, ", "));
}

static const char *reason_to_skip(const ReplayOrder *order, const Replayed *replayed) {
    const Check *check = replayed->check;
    if (!replayed->recorded)
        return "it had no result";
    if (!check->statement)
        return "it is hidden, and not in the pack";
    if (!order->allows_host && (check->label.network || check->secrets.count > 0))
        return "it asks for the network or for secrets, which --allow-host gives";
    return NULL;
}

static bool list_snapshot(Pool *pool, const ReplayOrder *order, const Digest *snapshot,
                          const Tree **tree, Error *error) {
    const char *cache = order->project->cache.real;
    return order->tar
               ? packed_list(pool, order->tar, cache, TREE_MOST_BYTES, tree, error)
               : packed_list_stored(pool, &order->ledger->store, snapshot, cache, tree, error);
}

static bool choose(const ReplayOrder *order, Replay *replay, bool *chosen, Error *error) {
    EACH (replayed, replay->checks) {
        if (!order->tar && !replayed->check->statement)
            return FAIL(error, "the stored check %s is missing", replayed->check->label.id);
        replayed->skipped = reason_to_skip(order, replayed);
        chosen[replayed->check - replay->baseline.checks.items] = !replayed->skipped;
        replay->ran += !replayed->skipped;
    }
    if (replay->checks.count == 0)
        return FAIL(error, "there is no check to replay");
    return replay->ran > 0 ||
           FAIL(error, "no check can be replayed; of %s, for one, %s",
                replay->checks.items[0].check->label.id, replay->checks.items[0].skipped);
}

/* The checks that one edition of the examiner ran, and what they depended on besides the snapshot.
 */
typedef struct {
    bool *chosen;
    size_t count;
    const char *tag;
} Batch;

/* `batches` has one for each edition, from the first. */
static bool recall_inputs(Pool *pool, const Ledger *ledger, const Replay *replay, Trials *trials,
                          Batch *batches, Error *error) {
    const Checks *checks = &replay->baseline.checks;
    for (size_t i = 0; i < EDITIONS; i++)
        batches[i] = (Batch){.chosen = pool_alloc(pool, checks->count, sizeof(bool))};
    EACH (replayed, replay->checks) {
        Evidence evidence;
        if (replayed->skipped)
            continue;
        if (!evidence_recall(pool, ledger, replayed->recorded, &replay->snapshot, &evidence, error))
            return false;
        if (evidence.edition < EXAMINER_FIRST_EDITION || evidence.edition > EXAMINER_NEWEST_EDITION)
            return FAIL(error,
                        "%s was run by edition %" PRIu64
                        " of the examiner, which this warrant does not know",
                        replayed->check->label.id, evidence.edition);
        const ptrdiff_t place = replayed->check - checks->items;
        Batch *batch = &batches[evidence.edition - EXAMINER_FIRST_EDITION];
        trials[place] = evidence.trials;
        batch->chosen[place] = true;
        batch->count++;
        if (evidence.tag)
            batch->tag = evidence.tag;
    }
    return true;
}

bool replay_differs(const Replayed *replayed) {
    return replayed->run && (replayed->run->evidence.result != replayed->recorded->result ||
                             replayed->run->evidence.cause != replayed->recorded->cause);
}

static bool run_batch(Pool *pool, RunOrder order, const Tree *stored, const Batch *batch,
                      Replay *replay, Error *error) {
    Tree *tagged = POOL_NEW(pool, Tree);
    Run run;
    *tagged = *stored;
    tagged->tag = batch->tag;
    order.workspace = tagged;
    order.chosen = batch->chosen;
    if (!run_checks(pool, &order, NULL, &run, error))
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

bool replay_run(Pool *pool, const ReplayOrder *order, Replay *replay, Error *error) {
    Baseline *baseline = &replay->baseline;
    bool *chosen = pool_alloc(pool, baseline->checks.count, sizeof(bool));
    Project *project = POOL_NEW(pool, Project);
    Trials *earlier = pool_alloc(pool, baseline->checks.count, sizeof(Trials));
    RunOrder running = {.project = project,
                        .earlier = earlier,
                        .at_once = order->at_once,
                        .is_bare = order->is_bare,
                        .watcher = order->watcher};
    Batch batches[EDITIONS];
    const Tree *stored = NULL;
    if ((!order->allows_host && !check_needs(&baseline->policy.sandbox, error)) ||
        !choose(order, replay, chosen, error) ||
        !recall_inputs(pool, order->ledger, replay, earlier, batches, error) ||
        !restore_files(pool, &order->ledger->store, order->project->cache.real, &baseline->checks,
                       chosen, error) ||
        !project_adopt(pool, order->project, baseline, project, error) ||
        !separation_check_layout(project, error) ||
        (project->workspace.real && !separation_check(project, project->workspace.real, error)) ||
        !list_snapshot(pool, order, &replay->snapshot, &stored, error))
        return false;
    for (size_t i = 0; i < EDITIONS; i++) {
        running.is_first_edition = i == 0;
        if (batches[i].count > 0 && !run_batch(pool, running, stored, &batches[i], replay, error))
            return false;
    }
    return true;
}
