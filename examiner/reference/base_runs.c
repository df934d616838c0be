#include "examiner/reference/base_runs.h"

#include "base/path.h"
#include "examiner/bridge/runtime.h"
#include "examiner/prepare/host_state.h"

#define LARGEST_ROSTER (256 * MIB)

/* A replay trusts nothing that this machine remembers, and leaves nothing behind. */
static bool uses_cache(const BaseRuns *runs) {
    return !runs->options->earlier;
}

static Digest name_crossing(const Crossing *crossing) {
    const Digest runtime = bridge_digest();
    json_t *tests = crossing->tests ? json_strings(crossing->tests) : NULL;
    return json_digest(json_build("{ss so*}", "runtime", runtime.text, "tests", tests));
}

static bool name_in_cache(BaseRuns *runs, const Check *check, const Digest *tree, Digest *name,
                          Error *error) {
    if (runs->host.text[0] == '\0' && !host_state(runs->options->project, &runs->host, error))
        return FAIL_OPENLY(error);
    const Digest bridge = runs->crossing ? name_crossing(runs->crossing) : DIGEST_ZERO;
    *name = json_digest(json_build("{ss ss ss ss sb ss}", "examiner", WARRANT_VERSION, "check",
                                   check->label.digest.text, "tree", tree->text, "host",
                                   runs->host.text, "bare", runs->options->is_bare, "bridge",
                                   bridge.text));
    return true;
}

static const char *path_in_cache(Pool *pool, const BaseRuns *runs, const Digest *name) {
    return pool_printf(pool, "%s/" ROSTER_CACHE "/%s/roster.json",
                       runs->options->project->cache.real, digest_hex(name));
}

/* One that cannot be read is taken again. */
static TestRoster *recall(BaseRuns *runs, const Digest *name) {
    SCOPED_POOL(local);
    TestRoster *roster = map_get(&runs->rosters, name->text);
    json_t *value = NULL;
    Error absent;
    Buf bytes;
    if (roster)
        return roster;
    roster = POOL_NEW(runs->pool, TestRoster);
    map_put(runs->pool, &runs->rosters, pool_printf(runs->pool, "%s", name->text), roster);
    const bool is_read =
        uses_cache(runs) &&
        file_read(local, path_in_cache(local, runs, name), LARGEST_ROSTER, &bytes, &absent) &&
        json_read_canonical(runs->pool, bytes.data, bytes.size, &value, &absent);
    if (!is_read || !test_roster_read(runs->pool, value, roster))
        *roster = (TestRoster){0};
    return roster;
}

/* An error says nothing of the tests, and may not come again. */
static bool add_run(BaseRuns *runs, const CheckRun *run, const Digest *name, Error *error) {
    SCOPED_POOL(local);
    TestRoster *roster = recall(runs, name);
    const char *path = path_in_cache(local, runs, name);
    if (run->evidence.result == RESULT_ERROR)
        return true;
    test_roster_add_run(runs->pool, roster, &run->cases, run->against_base.has_passed_whole);
    roster->milliseconds = run->evidence.milliseconds;
    if (!uses_cache(runs))
        return true;
    const Buf bytes = json_canonical(local, test_roster_json(roster));
    if (!folder_make(path_parent(local, path), 0700, error) ||
        !file_save(path, &bytes, 0600, DRAFT_REPLACE, error))
        return FAIL_OPENLY(error);
    return true;
}

bool base_runs_repeat(BaseRuns *runs, const Check *check, LazyTree *tree, Error *error) {
    SCOPED_POOL(local);
    const Checks *checks = &runs->options->project->baseline.checks;
    bool *chosen = pool_alloc(local, checks->count, sizeof(bool));
    Digest name;
    Run run;
    if (!name_in_cache(runs, check, &tree->digest, &name, error) ||
        !sources_open(runs->sources, tree, error))
        return false;
    Tree tagged = *tree->tree;
    tagged.repository = NULL;
    tagged.tag = runs->tag;
    chosen[check - checks->items] = true;
    const Expectation nothing = {.crossing = runs->crossing};
    const Expectation **expectations = pool_alloc(local, checks->count, sizeof(Expectation *));
    expectations[check - checks->items] = &nothing;
    const RunOptions options = {.project = runs->options->project,
                                .reference = runs->crossing ? tree->tree : NULL,
                                .expectations = expectations,
                                .workspace = &tagged,
                                .chosen = chosen,
                                .earlier = runs->options->earlier,
                                .at_once = 1,
                                .is_bare = runs->options->is_bare,
                                .watcher = runs->options->watcher};
    if (!run_checks(local, &options, NULL, &run, error))
        return false;
    const StepRun *failed = setup_failure(&run.steps);
    recall(runs, &name)->is_unbuilt =
        failed && failed->result == RESULT_FAIL && !failed->step->network;
    return add_run(runs, &run.checks.items[0], &name, error);
}

bool base_runs_get(BaseRuns *runs, const Check *check, LazyTree *tree, TestRoster **roster,
                   Error *error) {
    Digest name;
    if (!name_in_cache(runs, check, &tree->digest, &name, error))
        return false;
    const bool was_tried = map_get(&runs->rosters, name.text) != NULL;
    *roster = recall(runs, &name);
    /* One run that broke off by chance would otherwise leave the roster short for good. */
    const bool is_known = (*roster)->has_finished || (*roster)->runs > 1;
    if (was_tried || runs->only_recalls || is_known)
        return true;
    return base_runs_repeat(runs, check, tree, error);
}

bool base_runs_remember(BaseRuns *runs, const CheckRun *run, const Digest *tree, Error *error) {
    Digest name;
    return name_in_cache(runs, run->check, tree, &name, error) && add_run(runs, run, &name, error);
}
