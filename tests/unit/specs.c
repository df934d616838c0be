/* Specs as teams write them: spec-kit, Kiro, OpenSpec and Gherkin, alone and in folders. */
#include "policy/separation.h"
#include "tests/unit/support.h"

static Intent intent;

static bool loads(const char *name, const char *text) {
    put_file(name, text);
    return intent_load(pool, name, &intent, why);
}

static const char *ids(void) {
    Strings all = {0};
    EACH (promise, intent.promises)
        VEC_PUSH(pool, &all, promise->id);
    return strings_join(pool, &all, " ");
}

static const char *id_of(const char *text) {
    EACH (promise, intent.promises)
        if (same(promise->text, text))
            return promise->id;
    return "none";
}

#define STORY "### Requirement 1\n\n**User Story:** As a buyer, I pay.\n\n"
#define CRITERIA "#### Acceptance Criteria\n\n"
#define KIRO STORY CRITERIA "1. It adds up.\n2. It is fast.\n"
/* The digits are the first of `printf 'It is fast.' | sha256sum`. */
#define FAST "R-f14aad3d"

static const char *const KIRO_FORMS[] = {
    KIRO,
    STORY CRITERIA "1. It is new.\n2. It is fast.\n3. It adds up.\n",
    KIRO "3. It is fast.\n",
    "## Requirement 7: Speed\n**Acceptance Criteria:**\n\n4. It is\n   **fast**.\n",
    STORY CRITERIA "1.1. It adds up.\n1.2. It is\nfast.\n",
    STORY CRITERIA "- It is fast.\n",
    "### 要件1\n\n#### 受け入れ基準\n\n1. It is fast.\n",
};

#define SHALL "It SHALL be fast."
static const char *const STRAY_CRITERIA[] = {
    "### Requirement 2\n\nAs a buyer.\n\n1. " SHALL "\n",
    "### Requirement 2\n\n### Acceptance Criteria\n\n- It **SHALL** be fast.\n",
    "### Non-Functional Requirement 1\n\n" CRITERIA "1. " SHALL "\n",
    "### Requirement 2: Speed\n\nIt SHALL\nbe fast.\n",
    "### Requirement 2\n\n" CRITERIA "**1.** " SHALL "\n",
    "### Requirement 2\n\n" CRITERIA "2b. " SHALL "\n",
    "## Speed\n\n| # | Criterion |\n|-|-|\n| 1 | " SHALL " |\n",
    "## Speed\n\n2.1 " SHALL "\n\n## Out of scope\n\n- It SHALL fly.\n",
};

TEST_EACH(a_criterion_outside_kiros_headings_is_not_lost, STRAY_CRITERIA) {
    const char *glossary = "## Glossary\n\n- The word SHALL binds.\n\n";
    ASSERT_OK(loads("requirements.md",
                    pool_printf(pool, "%s" KIRO "\n%s", glossary, STRAY_CRITERIA[row])));
    ck_assert_uint_eq(intent.promises.count, 3);
    ck_assert_str_eq(intent.promises.items[2].text, SHALL);
}

TEST(a_criterion_with_an_id_or_a_number_is_one_promise) {
    ASSERT_OK(loads("requirements.md", STORY CRITERIA "1.1 It SHALL add.\n\n## More\n\n"
                                                      "- G1: It SHALL go.\n\nG2: " SHALL "\n"));
    ck_assert_uint_eq(intent.promises.count, 3);
}

TEST_EACH(a_criterion_has_its_id_wherever_it_stands, KIRO_FORMS) {
    ASSERT_OK(loads("requirements.md", KIRO_FORMS[row]));
    ck_assert_str_eq(id_of("It is fast."), FAST);
}

TEST(a_reworded_criterion_loses_its_id) {
    ASSERT_OK(loads("requirements.md", replaced(KIRO, "is fast", "is not fast")));
    ck_assert_ptr_null(intent_find(&intent, FAST));
}

TEST(the_place_of_a_criterion_is_no_id_but_leads_to_it) {
    ASSERT_OK(loads("requirements.md", KIRO));
    ck_assert_ptr_null(intent_find(&intent, "R1.2"));
    ASSERT_HAS(intent_explain_unknown(pool, &intent, "R1.2"), FAST ": It is fast.");
}

TEST(one_sentence_in_two_stories_is_two_promises_in_either_order) {
    const char *other =
        "### Requirement 2\n\nAs a seller, I ship.\n\n" CRITERIA "1. It is fast.\n\n";
    ASSERT_OK(loads("requirements.md", pool_printf(pool, "%s\n%s", KIRO, other)));
    const char *sellers = intent.promises.items[2].id;
    ck_assert_ptr_null(intent_find(&intent, FAST));
    ASSERT_OK(loads("requirements.md", pool_printf(pool, "%s\n%s", other, KIRO)));
    ck_assert_str_eq(intent.promises.items[0].id, sellers);
}

#define OPENSPEC                                                                                   \
    "## Requirements\n### Requirement: Order Total\nIt SHALL\nadd up.\n\n"                         \
    "#### Scenario: Two items\n- **WHEN** it has two\n- FR-2 the total is their sum\n\n"           \
    "### Requirement: G7: Speed\nIt SHALL be fast.\n"

TEST(a_requirement_is_named_by_its_heading) {
    ASSERT_OK(loads("spec.md", OPENSPEC "\n## REMOVED Requirements\n### Requirement: Coupons\n"
                                        "```\n### Requirement: An example\n```\n"));
    ck_assert_str_eq(ids(), "order-total G7");
    ck_assert_str_eq(intent.promises.items[0].text, "Order Total: It SHALL add up.");
}

TEST(an_intent_with_plain_items_gains_no_promise_from_its_headings) {
    ASSERT_OK(loads("intent.md", "### Requirement: Totals\n- G1: One.\n### Requirement: Speed\n"));
    ck_assert_str_eq(ids(), "G1");
}

static const char *const UNLIKE[][2] = {
    {"x < 0", "x > 0"},
    {"C", "C++"},
    {"It takes 1", "It takes -1"},
    {"合計", "速度"},
    {"A name that is much longer than an identifier may be, and then ends in yes",
     "A name that is much longer than an identifier may be, and then ends in no"}};

TEST_EACH(names_that_say_different_things_have_different_ids, UNLIKE) {
    ASSERT_OK(loads("spec.md", pool_printf(pool, "### Requirement: %s\n", UNLIKE[row][0])));
    const char *first = ids();
    ck_assert(is_identifier(first));
    ASSERT_OK(loads("spec.md", pool_printf(pool, "### Requirement: %s\n", UNLIKE[row][1])));
    ck_assert_str_ne(ids(), first);
}

#define FEATURE                                                                                    \
    "# Prices\n@shop\nFeature: Cart\n  Background:\n    Given a cart\n\n"                          \
    "  @fast\n  Scenario: Two items\n    When I add two\n    Then I see:\n"                        \
    "      \"\"\"\n      Scenario: Quoted\n      \"\"\"\n"                                         \
    "  Rule: Members\n    Scenario Outline: Free shipping\n      Then I pay <sum>\n"               \
    "      Examples:\n        | sum |\n        | 0   |\n"

TEST(each_scenario_is_a_promise_however_the_file_was_saved) {
    ASSERT_OK(loads("cart.feature", FEATURE));
    ck_assert_str_eq(ids(), "cart.two-items cart.free-shipping");
    ck_assert_str_eq(intent.promises.items[0].text, "Two items: When I add two; Then I see:");
    ck_assert_str_eq(intent_place(pool, &intent, &intent.promises.items[0]),
                     "line 8 of cart.feature");
    const Digest clean = intent.digest;
    ASSERT_OK(loads("cart.feature", replaced("\xef\xbb\xbf" FEATURE, "\n", "\r\n")));
    ck_assert(digest_equal(&intent.digest, &clean));
    ASSERT_OK(loads("cart.feature", "# language: de\nFunktion: Korb\n Szenario: Zwei\n"));
    ck_assert_str_eq(ids(), "cart.zwei");
}

static const Example BAD_FEATURES[] = {
    {"Scenario: a\n", "a.feature:1: a feature file starts with \"Feature:\""},
    {"Feature: a\n scenario: b\n", "a.feature:2: this looks like a scenario"},
    {"Feature: a\n Scenario 2: b\n", "a.feature:2: this looks like a scenario"},
    {"Feature: a\n Scenario: b\n  \"\"\"\n Scenario: c\n", "a.feature:3: this doc string"},
    {"# language: tlh\n", "in the language \"tlh\""},
    {"Feature: a\n Scenario: G1: b\n Scenario: G1: c\n", "a.feature:3: the ID G1 is already used"},
    {"Feature: a\n<!-- warrant: file b.md -->\n", "no line may start with"},
};

TEST_EACH(a_feature_file_that_would_lose_a_scenario_is_refused, BAD_FEATURES) {
    ASSERT_REFUSED(loads("a.feature", BAD_FEATURES[row].given), BAD_FEATURES[row].expected);
}

static void put_specs(void) {
    put_file("s/001-pay/spec.md", "- **FR-001**: It adds up.");
    put_file("s/001-pay/tasks.md", "- [ ] T001 Write it\n");
    put_file("s/001-pay/checklists/requirements.md", "- [x] CHK001 It is clear\n");
    put_file("s/002-ship/spec.md", "- **FR-001**: It ships.\n");
    put_file("s/README.md", "- G9: An example.\n");
    put_file("s/archive/spec.md", OPENSPEC);
    put_file("s/changes/archive/old/specs/gone/spec.md", OPENSPEC);
    put_file("s/intent.md", "- G1: It works.\n");
    put_file("s/web/cart.feature", FEATURE);
}

TEST(a_folder_makes_the_promises_of_its_specs_and_keeps_them_when_stored) {
    put_specs();
    ASSERT_OK(intent_load(pool, here("s"), &intent, why));
    const char *expected = "001-pay.FR-001 002-ship.FR-001 archive.order-total archive.G7 G1 "
                           "cart.two-items cart.free-shipping";
    ck_assert_str_eq(ids(), expected);
    intent = intent_read_stored(pool, &intent.text);
    ck_assert_str_eq(ids(), expected);
    ck_assert_str_eq(id_of("It ships."), "002-ship.FR-001");
}

TEST(a_change_rewords_a_requirement_under_the_id_that_it_has) {
    put_file("s/specs/cart/spec.md", OPENSPEC);
    put_file("s/changes/tax/specs/cart/spec.md",
             "## MODIFIED Requirements\n### Requirement: Order Total\nWith tax.\n");
    ASSERT_OK(intent_load(pool, here("s"), &intent, why));
    ck_assert_str_eq(ids(), "cart.order-total cart.G7");
    ck_assert_str_eq(intent.promises.items[0].text, "Order Total: With tax.");
}

TEST(a_change_replaces_no_requirement_of_another_spec_with_that_name) {
    put_file("s/specs/api/cart/spec.md", "### Requirement: Total\nIn cents.\n");
    put_file("s/specs/web/cart/spec.md", "### Requirement: Total\nIn bold.\n");
    put_file("s/changes/tax/specs/api/cart/spec.md",
             "## MODIFIED Requirements\n### Requirement: Total\nWith tax.\n");
    ASSERT_OK(intent_load(pool, here("s"), &intent, why));
    ck_assert_uint_eq(intent.promises.count, 2);
    ck_assert_str_eq(intent.promises.items[1].text, "Total: In bold.");
}

TEST(a_bugfix_promises_what_is_expected_and_what_is_to_stay) {
    put_file("s/slow/bugfix.md", "### Current Behavior (Defect)\n\n1.1 It SHALL, but is slow.\n\n"
                                 "### Expected Behavior (Correct)\n\n2.1 " SHALL "\n2.2 It SHALL "
                                 "end.\n\n### Unchanged Behavior\n\n3.1 It SHALL add up.\n");
    put_file("s/slow/tasks.md", "- [ ] T001 Mend it\n");
    put_file("s/slow/notes.md", "- G9: A thought.\n");
    ASSERT_OK(intent_load(pool, here("s"), &intent, why));
    ck_assert_uint_eq(intent.promises.count, 3);
    ASSERT_HAS(id_of(SHALL), "slow.R-");
}

TEST(a_design_without_a_spec_hides_no_file_beside_it) {
    put_file("s/intent.md", "- G1: It works.\n");
    put_file("s/design.md", "- D1: A choice.\n");
    put_file("s/security.md", "- S1: It is safe.\n");
    ASSERT_OK(intent_load(pool, here("s"), &intent, why));
    ck_assert_str_eq(ids(), "G1 S1");
}

static const struct {
    const char *path;
    FileKind kind;
    const char *content;
    const char *message;
} BAD_FILES[] = {
    {"s/003/spec.md", FILE_PLAIN, "It should be good.\n", "003/spec.md:1: this spec makes no"},
    {"s/003/spec.md", FILE_PLAIN, "\n- fr-001: a\n", "003/spec.md:2: \"fr-001: a\" looks like"},
    {"s/more.md", FILE_PLAIN, "- G1: Again.\n", "more.md:1: the ID G1 is already used at"},
    {"s/more.md", FILE_PLAIN, "caf\xe9", "more.md:1: not UTF-8"},
    {"s/more.md", FILE_LINK, "intent.md", "more.md is a link"},
    {"s/more", FILE_LINK, "web", "more is a link"},
};

TEST_EACH(an_error_in_a_folder_names_the_file, BAD_FILES) {
    put_specs();
    put(BAD_FILES[row].path, BAD_FILES[row].kind, BAD_FILES[row].content);
    ASSERT_REFUSED(intent_load(pool, here("s"), &intent, why), BAD_FILES[row].message);
}

TEST(a_folder_of_specs_holds_no_checks) {
    Project project;
    put_file("c/warrant.yaml", "version: 1\nproject: {intent: checks}\ngates: {merge: {}}\n");
    ASSERT_OK(project_open(pool, here("c"), &project, why));
    ASSERT_REFUSED(separation_check_layout(&project, why), "lies inside the intent");
}
