/* warrant.yaml and checks.yaml: what they mean, what is refused, and what their digests cover. */
#include "tests/unit/support.h"

#include "policy/selector.h"

#define POLICY "warrant.yaml"
#define VISIBLE "checks/public/checks.yaml"
#define HIDDEN "checks/holdout/checks.yaml"
#define OTHER_CHECK "{id: H1, covers: G2, statement: s, strength: tested, run: r"

static Baseline baseline;

static void put_small_project(void) {
    put_project("version: 1\n"
                "gates:\n"
                "  merge: {}\n",
                "checks:\n"
                "  - id: V1\n"
                "    covers: [G1]\n"
                "    statement: It adds.\n"
                "    strength: tested\n"
                "    run: [sh, a.sh]\n"
                "    files: [a.sh]\n",
                NULL);
    put_file("checks/public/a.sh", "true\n");
}

typedef struct {
    const char *file;
    const char *old; /* NULL to append, or to make the file */
    const char *new;
} Edit;

static void apply(Edit edit) {
    const char *text = file_exists(edit.file) ? content_of(edit.file) : "";
    put_file(edit.file, edit.old ? replaced(text, edit.old, edit.new)
                                 : pool_printf(pool, "%s%s\n", text, edit.new));
}

static const Check *first_check(void) {
    ASSERT_OK(load_project(&baseline));
    return baseline.checks.items;
}

/* Worked out apart from this program, from the JSON that each digest is defined over. A change
 * here voids every approval and all evidence. */
TEST(the_digests_of_a_check_and_a_baseline_never_drift) {
    put_small_project();
    ck_assert_str_eq(digest_hex(&first_check()->label.digest),
                     "9bed075bde6d5e3cef816b7f870f6e61d7bbdad4292ae3e77fe79a2b6ae13781");
    ck_assert_str_eq(digest_hex(&baseline.digest),
                     "42351b4c23fdf845b03dd74da0ae223298ab85ebaaa09c262fa1ed6a4a63e653");
}

static const struct {
    Edit edit;
    const char *message;
} REFUSED[] = {
    {{POLICY, "version: 1", "version: 2"}, POLICY ":1: version must be 1"},
    {{POLICY, "version: 1\n", ""}, POLICY ":1: the key \"version\" is missing"},
    {{POLICY, "gates:\n  merge: {}", ""}, POLICY ":1: the key \"gates\" is missing"},
    {{POLICY, "{}", "\n    min_strenght: proved"},
     POLICY ":4: unknown key \"min_strenght\" in the gate merge; the nearest is \"min_strength\""},
    {{POLICY, NULL, "  cover_all_intent: true"}, POLICY ":4: cover_all_intent is a setting"},
    {{POLICY, NULL, "  merge: {}"}, POLICY ":4: the key \"merge\" is repeated"},
    {{POLICY, "{}", "{min_strength: strong}"}, POLICY ":3: min_strength must be"},
    {{POLICY, "{}", "{min_isolation: }"}, POLICY ":3: min_isolation must be"},
    {{POLICY, "{}", "{cover_all_intent: ture}"}, POLICY ":3: cover_all_intent must be true or"},
    {{POLICY, "{}", "{checks: []}"}, POLICY ":3: checks selects nothing"},
    {{POLICY, "{}", "{checks: hidden}"}, POLICY ":3: \"hidden\" is not a selector"},
    {{POLICY, "{}", "{checks: [all, 'tag:x']}"}, POLICY ":3: the selector \"tag:x\" of the gate"},
    {{POLICY, "{}", "{after: test}"}, POLICY ":3: there is no gate \"test\""},
    {{POLICY, "{}", "{after: b}\n  b: {after: merge}"}, POLICY ":4: after: the gate merge would"},
    {{POLICY, NULL, "pending: G9"}, POLICY ":4: pending: the intent has no promise G9"},
    {{POLICY, NULL, "checks: {holdout: gone}"}, POLICY ":4: there is no folder"},
    {{POLICY, NULL, "sandbox: {limits: {memory: 0}}"}, POLICY ":4: memory must be"},
    {{POLICY, NULL, "sandbox: {limits: {disk: 99999999TiB}}"}, POLICY ":4: disk must be"},
    {{POLICY, NULL, "sandbox: {env: {WARRANT_X: 1}}"}, POLICY ":4: WARRANT_X: names that"},
    {{POLICY, NULL, "sandbox: {env: {A=B: 1}}"}, POLICY ":4: \"A=B\" is not the name"},
    {{VISIBLE, "V1", "../V1"}, VISIBLE ":2: id: \"../V1\" is not a name"},
    {{VISIBLE, "[G1]", "[G11]"}, ":3: covers: the intent has no promise G11; the nearest is G1"},
    {{VISIBLE, "[G1]", "[]"}, VISIBLE ":3: covers names no promise"},
    {{VISIBLE, "    strength: tested\n", ""}, ":2: the check V1 lacks the key \"strength\""},
    {{VISIBLE, "[sh, a.sh]", "[]"}, VISIBLE ":6: run has no command"},
    {{VISIBLE, "[sh, a.sh]", "' '"}, VISIBLE ":6: run has no command"},
    {{VISIBLE, "[a.sh]", "[b.sh]"}, VISIBLE ":7: files: \"b.sh\" matches no file"},
    {{VISIBLE, "[a.sh]", "[../holdout]"}, VISIBLE ":7: files: \"../holdout\" does not name"},
    {{VISIBLE, "[a.sh]", "[./checks.yaml]"}, VISIBLE ":7: files: no check may see"},
    {{VISIBLE, "[a.sh]", ""}, VISIBLE ":7: files has no value"},
    {{VISIBLE, NULL, "    timeout: 0"}, VISIBLE ":8: timeout must be"},
    {{VISIBLE, NULL, "    isolation: none"}, VISIBLE ":8: isolation must be shared or split"},
    {{VISIBLE, NULL, "    cwd: workspace\n    isolation: split"}, ":8: V1: \"cwd: workspace\""},
    {{VISIBLE, NULL, "defaults: {run: r}"}, VISIBLE ":8: unknown key \"run\" in defaults"},
    {{HIDDEN, NULL, "# emptied"}, HIDDEN ":1: the key \"checks\" is missing"},
    {{HIDDEN, NULL, "checks:\n- " OTHER_CHECK "}"}, HIDDEN ":2: the hidden check H1 must say"},
    {{HIDDEN, NULL, "checks:\n- {<<: " OTHER_CHECK "}, id: V1, isolation: split}"},
     HIDDEN ":2: another check already has the ID V1"},
    {{HIDDEN, NULL,
      "checks:\n- &a " OTHER_CHECK ", isolation: split}\n- {<<: *a, id: H2, isolation: shared}"},
     HIDDEN ":3: the shared check H2 must list its files"},
};

TEST_EACH(a_mistake_is_refused_with_file_line_and_cause, REFUSED) {
    put_small_project();
    apply(REFUSED[row].edit);
    ASSERT_REFUSED(load_project(&baseline), REFUSED[row].message);
    if (same(REFUSED[row].edit.file, HIDDEN))
        ck_assert(!why->for_builder);
}

typedef enum { NOTHING, ONLY_BASELINE, CHECK_AND_BASELINE } Reach;

static const struct {
    Edit edit;
    Reach reach;
} CHANGES[] = {
    {{POLICY, "gates:\n  merge: {}", "# note\r\n'gates': {merge: }\r"}, NOTHING},
    {{POLICY, "{}", "{checks: all, min_strength: tested, cover_all_intent: no}"}, NOTHING},
    {{POLICY, NULL, "sandbox: {limits: {memory: 4096MiB}}"}, NOTHING},
    {{VISIBLE, "[G1]", "G1, G1"}, NOTHING},
    {{VISIBLE, "[a.sh]", "['*.sh', ./a.sh]"}, NOTHING},
    {{VISIBLE, "    files: [a.sh]\n", ""}, NOTHING},
    {{VISIBLE, "    strength: tested\n", "    <<: {strength: tested}\n"}, NOTHING},
    {{VISIBLE, NULL, "    timeout: 2m\n    network: false\n    cwd: check"}, NOTHING},
    {{"checks/public/unlisted", NULL, "x"}, NOTHING},
    {{"intent.md", "\n", "\r\n"}, NOTHING},
    {{"intent.md", "One", "Uno"}, ONLY_BASELINE},
    {{"intent.md", NULL, "\nSome prose."}, ONLY_BASELINE},
    {{POLICY, "merge", "ship"}, ONLY_BASELINE},
    {{POLICY, "{}", "{checks: public}"}, ONLY_BASELINE},
    {{POLICY, "{}", "{min_strength: judged}"}, ONLY_BASELINE},
    {{POLICY, "{}", "{min_isolation: none}"}, ONLY_BASELINE},
    {{POLICY, "{}", "{cover_all_intent: true}"}, ONLY_BASELINE},
    {{POLICY, "{}", "{require_regressions: true}"}, ONLY_BASELINE},
    {{POLICY, NULL, "pending: G2"}, ONLY_BASELINE},
    {{POLICY, NULL, "snapshot: {exclude: src}"}, ONLY_BASELINE},
    {{POLICY, NULL, "project: {workspace: ../w}"}, ONLY_BASELINE},
    {{HIDDEN, NULL, "checks: [" OTHER_CHECK ", isolation: split}]"}, ONLY_BASELINE},
    {{POLICY, NULL, "sandbox: {env: {TZ: UTC}}"}, CHECK_AND_BASELINE},
    {{POLICY, NULL, "sandbox: {mounts: /usr}"}, CHECK_AND_BASELINE},
    {{POLICY, NULL, "sandbox: {path: /usr}"}, CHECK_AND_BASELINE},
    {{POLICY, NULL, "sandbox: {limits: {processes: 9}}"}, CHECK_AND_BASELINE},
    {{VISIBLE, "V1", "V2"}, CHECK_AND_BASELINE},
    {{VISIBLE, "G1", "G2"}, CHECK_AND_BASELINE},
    {{VISIBLE, "adds", "sums"}, CHECK_AND_BASELINE},
    {{VISIBLE, "tested", "proved"}, CHECK_AND_BASELINE},
    {{VISIBLE, "sh, a.sh", "sh a.sh"}, CHECK_AND_BASELINE},
    {{VISIBLE, "[a.sh]", "[]"}, CHECK_AND_BASELINE},
    {{VISIBLE, NULL, "    isolation: split"}, CHECK_AND_BASELINE},
    {{VISIBLE, NULL, "    cwd: workspace"}, CHECK_AND_BASELINE},
    {{VISIBLE, NULL, "    timeout: 121"}, CHECK_AND_BASELINE},
    {{VISIBLE, NULL, "    tags: a"}, CHECK_AND_BASELINE},
    {{VISIBLE, NULL, "    regression_for: I1"}, CHECK_AND_BASELINE},
    {{VISIBLE, NULL, "    limits: {disk: 1GiB}"}, CHECK_AND_BASELINE},
    {{VISIBLE, NULL, "    env: {A: b}"}, CHECK_AND_BASELINE},
    {{VISIBLE, NULL, "defaults: {network: true}"}, CHECK_AND_BASELINE},
    {{"checks/public/a.sh", "true", "TRUE"}, CHECK_AND_BASELINE},
};

TEST_EACH(digests_change_with_meaning_and_not_with_spelling, CHANGES) {
    put_small_project();
    const Digest check = first_check()->label.digest;
    const Digest whole = baseline.digest;
    apply(CHANGES[row].edit);
    ck_assert_int_eq(digest_equal(&check, &first_check()->label.digest),
                     CHANGES[row].reach != CHECK_AND_BASELINE);
    ck_assert_int_eq(digest_equal(&whole, &baseline.digest), CHANGES[row].reach == NOTHING);
}

static bool digest_is_new(Map *seen) {
    return map_add(pool, seen, first_check()->label.digest.text);
}

TEST(a_check_that_lists_no_files_is_digested_with_its_folder_but_not_its_caches) {
    Map seen = {0};
    put_small_project();
    apply((Edit){VISIBLE, "files: [a.sh]", ""});
    ck_assert(digest_is_new(&seen));
    put_file("checks/public/__pycache__/a.pyc", "x");
    ck_assert(!digest_is_new(&seen));
    for (FileKind kind = FILE_PLAIN; kind <= FILE_LINK; kind++) {
        put("checks/public/lib/\xff", kind, "x");
        ck_assert(digest_is_new(&seen));
        put("checks/public/lib/\xff", kind, "y");
        ck_assert(digest_is_new(&seen));
    }
}

TEST(a_listed_folder_shows_its_files_and_not_its_neighbours) {
    const Strings names = words("lib/a lib/b/c lib.txt library/a");
    Strings seen = {0};
    put_small_project();
    EACH (name, names)
        put_file(pool_printf(pool, "checks/public/%s", *name), "");
    apply((Edit){VISIBLE, "[a.sh]", "lib/"});
    const View *view = first_check()->view;
    EACH_FILE (file, view)
        VEC_PUSH(pool, &seen, (*file)->file->path);
    ASSERT_LIST(seen, "lib/a lib/b/c");
}

TEST(a_file_that_changed_since_it_was_digested_is_not_given_out) {
    Buf bytes = buf_new(pool);
    put_small_project();
    const CheckFile *file = first_check()->view->parts.items[0]->files.items[0];
    ASSERT_OK(folder_read(file, sink_into(&bytes), why));
    ck_assert_str_eq(bytes.data, "true\n");
    put_file("checks/public/a.sh", "exit\n");
    ASSERT_REFUSED(folder_read(file, sink_into(&bytes), why), "a.sh changed");
}

TEST(a_check_adds_to_the_defaults_without_changing_them_for_the_next) {
    put_small_project();
    apply((Edit){VISIBLE, NULL,
                 "    env: {A: own}\n    limits: {disk: 1MiB}\n  - " OTHER_CHECK "}\n"
                 "defaults: {env: {A: a, AB: b}, limits: {memory: 1GiB}}"});
    const Check *checks = first_check();
    ASSERT_LIST(checks[0].env, "A=own AB=b");
    ASSERT_LIST(checks[1].env, "A=a AB=b");
    ck_assert(checks[0].limits.disk == MIB && checks[0].limits.memory == GIB);
    ck_assert(checks[1].limits.disk == 4 * GIB && checks[1].limits.memory == GIB);
    ASSERT_LIST(checks[1].command, "bash -eo pipefail -c r");
}

static const char *const NAMING_HIDDEN[] = {"id:H1", "tag:secret"};

TEST_EACH(a_builders_selector_cannot_probe_for_hidden_names, NAMING_HIDDEN) {
    const Strings selectors = words(NAMING_HIDDEN[row]);
    put_small_project();
    put_file(HIDDEN, "checks: [" OTHER_CHECK ", isolation: split, tags: secret}]");
    ASSERT_OK(load_project(&baseline));
    Selection selection = selector_apply(pool, &selectors, &baseline.checks, SELECT_AMONG_ALL);
    ck_assert(!selection.chosen[0] && selection.chosen[1] && !selection.unmatched);
    selection = selector_apply(pool, &selectors, &baseline.checks, SELECT_NAMING_ONLY_VISIBLE);
    ck_assert(!selection.chosen[1] && selection.unmatched);
}
