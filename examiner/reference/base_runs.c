#include "examiner/reference/base_runs.h"

#include "base/path.h"
#include "examiner/bridge/runtime.h"
#include "examiner/prepare/host_state.h"

#define LARGEST_ROSTER (256 * MIB)

/* A replay trusts nothing that this machine remembers, and leaves nothing behind. */
static bool uses_cache(const BaseRuns *runs) {
    return !runs->options->earlier;
}

static Digest digest_crossing(const Crossing *crossing) {
    const Digest runtime = bridge_digest();
    json_t *tests = crossing->tests ? json_strings(crossing->tests) : NULL;
    return json_digest(json_build("{ss so*}", "runtime", runtime.text, "tests", tests));
}

static bool cache_key(BaseRuns *runs, const Check *check, const Digest *tree, Digest *key,
                      Error *error) {
    if (runs->host.text[0] == '\0') {
        if (!host_state(runs->options->project, &runs->host, error))
            return FAIL_OPENLY(error);
    }
    const Digest bridge = runs->crossing ? digest_crossing(runs->crossing) : DIGEST_ZERO;
    *key = json_digest(json_build("{ss ss ss ss sb ss}", "examiner", WARRANT_VERSION, "check",
                                  check->label.digest.text, "tree", tree->text, "host",
                                  runs->host.text, "bare", runs->options->is_bare, "bridge",
                                  bridge.text));
    return true;
}

static const char *path_in_cache(Pool *pool, const BaseRuns *runs, const Digest *key) {
    return pool_printf(pool, "%s/" ROSTER_CACHE "/%s/roster.json",
                       runs->options->project->cache.real, digest_hex(key));
}

static bool read_cached(const BaseRuns *runs, const Digest *key, TestRoster *roster) {
    SCOPED_POOL(local);
    json_t *value = NULL;
    Error ignored;
    Buf bytes;
    if (!uses_cache(runs))
        return false;
    if (!file_read(local, path_in_cache(local, runs, key), LARGEST_ROSTER, &bytes, &ignored))
        return false;
    if (!json_read_canonical(runs->pool, bytes.data, bytes.size, &value, &ignored))
        return false;
    return test_roster_read(runs->pool, value, roster);
}

/* Returns the one roster in memory for `key`. It is empty if the cache has none that can be read,
 * so that the check is run again. */
static TestRoster *find_roster(BaseRuns *runs, const Digest *key) {
    TestRoster *roster = map_get(&runs->rosters, key->text);
    if (roster)
        return roster;

    roster = POOL_NEW(runs->pool, TestRoster);
    map_put(runs->pool, &runs->rosters, pool_printf(runs->pool, "%s", key->text), roster);
    if (!read_cached(runs, key, roster))
        *roster = (TestRoster){0};
    return roster;
}

static bool add_run(BaseRuns *runs, const CheckRun *run, const Digest *key, Error *error) {
    SCOPED_POOL(local);
    TestRoster *roster = find_roster(runs, key);
    const char *path = path_in_cache(local, runs, key);

    /* A run that ends in an error says nothing of the tests, and the error may not come again. */
    if (run->evidence.result == RESULT_ERROR)
        return true;

    test_roster_add_run(runs->pool, roster, &run->cases, run->against_base.has_passed_whole);
    roster->milliseconds = run->evidence.milliseconds;
    if (!uses_cache(runs))
        return true;

    const Buf bytes = json_canonical(local, test_roster_json(roster));
    if (!folder_make(path_parent(local, path), 0700, error))
        return FAIL_OPENLY(error);
    if (!file_save(path, &bytes, 0600, DRAFT_REPLACE, error))
        return FAIL_OPENLY(error);
    return true;
}

bool base_runs_repeat(BaseRuns *runs, const Check *check, LazyTree *tree, Error *error) {
    SCOPED_POOL(local);
    const Checks *checks = &runs->options->project->baseline.checks;
    bool *chosen = pool_alloc(local, checks->count, sizeof(bool));
    Digest key;
    Run run;
    if (!cache_key(runs, check, &tree->digest, &key, error))
        return false;
    if (!sources_open(runs->sources, tree, error))
        return false;

    /* The run is given `runs->tag`, and no repository in which to look for another. */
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

    /* A step that uses the network may have failed by chance. Any other would fail again. */
    const StepRun *failed = setup_failure(&run.steps);
    find_roster(runs, &key)->is_unbuilt =
        failed && failed->result == RESULT_FAIL && !failed->step->network;
    return add_run(runs, &run.checks.items[0], &key, error);
}

bool base_runs_get(BaseRuns *runs, const Check *check, LazyTree *tree, TestRoster **roster,
                   Error *error) {
    Digest key;
    if (!cache_key(runs, check, &tree->digest, &key, error))
        return false;
    /* Ask before find_roster, which makes the entry. */
    const bool was_tried = map_get(&runs->rosters, key.text) != NULL;
    *roster = find_roster(runs, &key);
    /* A single run that broke off is repeated, or the roster would lack tests for good. */
    const bool is_known = (*roster)->has_finished || (*roster)->runs > 1;
    if (was_tried || runs->only_recalls || is_known)
        return true;
    return base_runs_repeat(runs, check, tree, error);
}

bool base_runs_remember(BaseRuns *runs, const CheckRun *run, const Digest *tree, Error *error) {
    Digest key;
    if (!cache_key(runs, run->check, tree, &key, error))
        return false;
    return add_run(runs, run, &key, error);
}
