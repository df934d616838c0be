/* Adding to the user's files, and checks that bring a folder of their own. */
#include "policy/edit/file_edits.h"
#include "policy/edit/intent_edit.h"
#include "policy/edit/yaml_edit.h"
#include "tests/unit/support.h"

static const char *appended(const char *text, const char *key, const YamlItem *item) {
    const Buf before = buf_of(text);
    const Node *root = NULL;
    Buf after;
    ASSERT_OK(yaml_append(pool, "a.yaml", &before, key, item, &after, why));
    ASSERT_OK(yaml_parse(pool, "a.yaml", &after, &root, why));
    return after.data;
}

static const Example PENDING[] = {
    {"a: 1 # one\n", "a: 1 # one\n\npending: [G2]\n"},
    {"a: 1", "a: 1\n\npending: [G2]\n"},
    {"---\na:\n  pending: x\n...\n", "---\na:\n  pending: x\n\npending: [G2]\n...\n"},
    {"pending: []  # none\na: 1\n", "pending: [G2]  # none\na: 1\n"},
    {"pending:\na: 1\n", "pending: [G2]\na: 1\n"},
    {"pending: ~\n", "pending: [G2]\n"},
    {"pending: G1 # soon\n", "pending: [G1, G2] # soon\n"},
    {"\xef\xbb\xbf# é\r\né: ü\r\npending: [é, \"G1\",]\r\n",
     "\xef\xbb\xbf# é\r\né: ü\r\npending: [é, \"G1\", G2,]\r\n"},
    {"pending: [\n  # none\n]\n", "pending: [\n  # none\nG2]\n"},
    {"pending:\r\n- G1 # soon\r\n\r\n# Gates\r\na: 1\r\n",
     "pending:\r\n- G1 # soon\r\n- G2\r\n\r\n# Gates\r\na: 1\r\n"},
    {"{\"a\": 1}", "{\"pending\": [G2], \"a\": 1}"},
};

TEST_EACH(a_word_joins_a_list_however_that_is_written, PENDING) {
    const YamlItem item = {.flow = "G2"};
    ck_assert_str_eq(appended(PENDING[row].given, "pending", &item), PENDING[row].expected);
}

static const Example CHECKS[] = {
    {"checks: [] # none\n", "checks: # none\n  - a\n    b\n"},
    {"checks:\n# none\n", "checks:\n  - a\n    b\n# none\n"},
    {"checks:\n-   id: x\n    tags: [t]", "checks:\n-   id: x\n    tags: [t]\n-   a\n    b\n"},
    {"checks:\n  # - old\n    - run: |\n        x\n        # y\ndefaults: {}\n",
     "checks:\n  # - old\n    - run: |\n        x\n        # y\n    - a\n      b\ndefaults: {}\n"},
    {"checks:\n - &x {id: x}\n - *x\n", "checks:\n - &x {id: x}\n - *x\n - a\n   b\n"},
    {"{\"checks\": [{\"id\": \"x\"}]}", "{\"checks\": [{\"id\": \"x\"}, {a}]}"},
};

TEST_EACH(an_item_of_several_lines_is_indented_as_the_others_are, CHECKS) {
    const YamlItem item = {"{a}", words("a b")};
    ck_assert_str_eq(appended(CHECKS[row].given, "checks", &item), CHECKS[row].expected);
}

static const char *const TEXTS[] = {"plain words", "a: b # c", "null", "- \"x\" \\",
                                    "é",           "a ",       "[x]"};

TEST_EACH(a_text_is_read_back_as_it_was_given, TEXTS) {
    const Buf text = buf_of(pool_printf(pool, "{a: %s}", yaml_spell(pool, TEXTS[row])));
    const Node *root = NULL;
    ASSERT_OK(yaml_parse(pool, "a.yaml", &text, &root, why));
    ck_assert_int_eq(yaml_member(root, "a")->kind, NODE_TEXT);
    ck_assert_str_eq(yaml_member(root, "a")->text, TEXTS[row]);
}

static const Example INTENTS[] = {
    {"", "# Promises\n\n- G9: New.\n"},
    {"- G1: a\n  b\n\n## Out of scope\n\n- c\n",
     "- G1: a\n  b\n- G9: New.\n\n## Out of scope\n\n- c\n"},
    {"* **G1:** a\r\n* C1: b", "* **G1:** a\r\n* **G9:** New.\r\n* C1: b"},
    {"9. [x] **FR-001**: a", "9. [x] **FR-001**: a\n10. [ ] **G9**: New.\n"},
    {"- G1: a\n\n- G2: b\nc\n\nProse.\n", "- G1: a\n\n- G2: b\nc\n\n- G9: New.\n\nProse.\n"},
    {"### G1\na\n# Non-goals\n", "### G1\na\n# Non-goals\n\n# Promises\n\n- G9: New.\n"},
    {"### Requirement: A\nb\n", "### Requirement: A\nb\n\n### Requirement: G9\n\nNew.\n"},
    {"## Requirement 1\n### Acceptance Criteria\n1. a\n",
     "## Requirement 1\n### Acceptance Criteria\n1. a\n\n## Promises\n\n- G9: New.\n"},
};

TEST_EACH(a_promise_is_written_as_its_neighbours_are, INTENTS) {
    const Buf before = buf_of(INTENTS[row].given);
    Buf after;
    ASSERT_OK(intent_append(pool, "intent.md", &before, "G9", "New.", &after, why));
    ck_assert_str_eq(after.data, INTENTS[row].expected);
}

TEST(a_promise_joins_a_feature_file_as_a_scenario) {
    const Buf before = buf_of("# language: fr\nFonctionnalité: a\n");
    Buf after;
    Intent intent;
    ASSERT_OK(intent_append(pool, "a.feature", &before, "G9", "New.", &after, why));
    put_file("a.feature", after.data);
    ASSERT_OK(intent_load(pool, "a.feature", &intent, why));
    ck_assert_str_eq(intent_find(&intent, "G9")->text, "New.");
}

TEST(edits_that_cannot_all_be_made_are_all_undone) {
    const char *const paths[] = {"old", "new/deep/file", "raced"};
    Edits edits = {0};
    put_file("old", "as it was");
    put_file("raced", "mine");
    for (size_t i = 0; i < LENGTH(paths); i++) {
        FileEdit *edit = NULL;
        ASSERT_OK(edits_open(pool, &edits, here(paths[i]), 0600, &edit, why));
        edit->after = buf_of("edited");
    }
    put_file("raced", "theirs");
    ASSERT_REFUSED(edits_write(pool, &edits, why), "raced was changed meanwhile");
    ck_assert_str_eq(content_of("new/deep/file"), "edited");
    ASSERT_OK(edits_undo(&edits, why));
    ck_assert_str_eq(content_of("old"), "as it was");
    ck_assert_str_eq(content_of("raced"), "theirs");
    ck_assert(!file_exists("new"));
}

#define POLICY "version: 1\ngates: {merge: {}}\n"
#define WHOLE "checks:\n- {id: V1, covers: G1, statement: s, strength: tested, run: ./a}\n"
#define OWN(folder) "- {id: V2, covers: G2, statement: s, tests: pytest, folder: " folder "}\n"

TEST(a_check_with_its_own_folder_changes_the_digest_of_no_other) {
    Baseline before;
    Baseline after;
    put_project(POLICY, WHOLE, NULL);
    put_file("checks/public/own.txt", "data");
    ASSERT_OK(load_project(&before));
    put_project(POLICY, WHOLE OWN("own"), NULL);
    put_file("checks/public/own/tests/test_a.py", "def test_a(): pass");
    ASSERT_OK(load_project(&after));
    ck_assert(
        digest_equal(&before.checks.items[0].label.digest, &after.checks.items[0].label.digest));
    const Part *part = after.checks.items[1].view->parts.items[0];
    ck_assert_str_eq(part->files.items[0]->file->path, "tests/test_a.py");
}

static const Example BAD_FOLDERS[] = {{WHOLE OWN("../holdout"), "folder must name one beside"},
                                      {WHOLE OWN("[a]"), "folder must name one beside"},
                                      {WHOLE OWN("link"), "no files in a folder \"link\""}};

TEST_EACH(a_checks_own_folder_lies_beside_its_manifest, BAD_FOLDERS) {
    Baseline baseline;
    put_project(POLICY, BAD_FOLDERS[row].given, "checks: []");
    put("checks/public/link", FILE_LINK, "../holdout");
    ASSERT_REFUSED(load_project(&baseline), BAD_FOLDERS[row].expected);
}
