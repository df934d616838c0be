/* Which lines of an intent are promises. */
#include "tests/unit/support.h"

static Intent intent;

static bool parses(const char *text) {
    const Buf bytes = buf_of(text);
    return intent_parse(pool, "intent.md", &bytes, &intent, why);
}

static const char *const TYPED[] = {
    "- G1: It adds up.",
    "* G1:It adds up.",
    "+   G1:   It  adds up.  ",
    "   - G1: It adds up.",
    "-\tG1:\tIt adds up.",
    "1. G1: It adds up.",
    "7) G1: It adds up.",
    "- **G1:** It adds up.",
    "- **G1**: It *adds* up.",
    "- `G1`: It adds up.",
    "- [G1](#g1): It adds up.",
    "- [ ] G1: It adds up.",
    "- [x] **G1:** It adds up.",
    "- G1:\xc2\xa0It adds up.",
    "- G1: It\n  adds\n\n  up.",
    "- G1: It adds\n  - up.",
    "- G1: It adds up. <!-- for now -->",
    "- G1: It adds up.\n---",
    "Some prose.\n- G1: It adds up.\n\nMore prose.",
};

TEST_EACH(a_promise_counts_as_people_type_it, TYPED) {
    ASSERT_OK(parses(TYPED[row]));
    ck_assert_uint_eq(intent.promises.count, 1);
    ck_assert_str_eq(intent.promises.items[0].id, "G1");
    ck_assert_str_eq(intent.promises.items[0].text, "It adds up.");
}

TEST(code_in_a_promise_keeps_its_backquotes_even_as_the_first_word) {
    ASSERT_OK(parses("- G10: `quote` prints `total`.\n- G1: `quote` prints `total`."));
    EACH (promise, intent.promises)
        ck_assert_str_eq(promise->text, "`quote` prints `total`.");
}

TEST(a_promise_knows_its_section_and_line) {
    ASSERT_OK(parses("---\ntitle: Shop\n---\n- G1: a\n\n## The *rules*\n\n- ABC1234: b\n"));
    const Promise *promise = intent_find(&intent, "ABC1234");
    ck_assert_ptr_nonnull(promise);
    ck_assert_str_eq(promise->section, "The rules");
    ck_assert_uint_eq(promise->line, 8);
    ck_assert_str_eq(intent.promises.items[0].section, "");
}

static const char *const NEAR_MISSES[] = {
    "- g2: b",   "- G2 - b",   "- G2 – b",    "- G2. b",    "- G2) b",     "- (G2) b",
    "- [G2] b",  "- G2 : b",   "- G-2: b",    "- G2a: b",   "- G2.1: b",   "- G2：b",
    "- G2 b",    "- **G2** b", "- G12345: b", "- ABCD1: b", "- [ ] g2: b", "  - G2: b",
    "> - G2: b", "G2: b",      "-G2: b",      "• G2: b",    "### G2: b",   "| G2 | b |",
    "  - g2: b", "  - G2 - b", "- ✅ G2: b",   "- Goal1: b",
};

TEST_EACH(a_near_miss_is_reported_with_its_line, NEAR_MISSES) {
    ASSERT_REFUSED(parses(pool_printf(pool, "- G1: a\n\n%s\n", NEAR_MISSES[row])), "intent.md:3: ");
    ASSERT_HAS(why->text, "looks like a promise");
}

TEST(a_line_that_only_lacks_its_bullet_is_reported_unless_it_names_another_promise) {
    ASSERT_REFUSED(parses("- G1: a\nG2: b\n"), "intent.md:2: ");
    ASSERT_OK(parses("- G1: as in\n  G2: b\n- <b>G2:</b> b\n"));
    ck_assert_str_eq(intent.promises.items[1].text, "b");
}

/* With no empty line after a tag, Markdown takes the list for more HTML. */
static const char *const SWALLOWED[] = {"<details>\n- G2: b\n</details>", "<br>\n- G2: b"};

TEST_EACH(a_promise_right_under_an_html_tag_is_not_dropped_in_silence, SWALLOWED) {
    if (parses(pool_printf(pool, "- G1: a\n\n%s\n", SWALLOWED[row])))
        ck_assert_msg(intent_find(&intent, "G2"), "G2 is neither a promise nor reported");
    else
        ASSERT_HAS(why->text, "intent.md:4: ");
}

static const Example COUNTED[] = {
    {"- G1: a\n- Prose.\n-\n- S3 buckets are private.\n- Note: b\n- G2: c", "G1 G2"},
    {"- G1: as in\n  G2: and more\n- G2: b", "G1 G2"},
    {"```\n- G2: b\n- g3: c\n```\n- G1: a", "G1"},
    {"Example:\n\n    - G2: b\n\n- G1: a", "G1"},
    {"- G1: a\n  ~~~\n  - G2: b\n  ~~~", "G1"},
    {"```\n# Out of scope\n```\n- G1: a", "G1"},
    {"<!--\n- G2: b\n-->\n- G1: a", "G1"},
    {"- G1: a\n## Out of scope\n- G2: b\n- g3: c\n## More\n- G4: d", "G1 G4"},
    {"## Non-goals for now\n### Later\n- G2: b\n# Goals\n- G1: a", "G1"},
    {"- G1: a\n\nOUT OF SCOPE\n===\n- G1: b", "G1"},
    {"# What is not out of scope\n- G1: a", "G1"},
    {"---\nowners:\n- G2: b\n---\n- G1: a", "G1"},
    {"\xef\xbb\xbf---\r\n# note\r\nowners:\r\n- G2: b\r\n...\r\n- G1: a", "G1"},
    {"---\n- G1: a\n\n---\n- G2: b", "G1 G2"},
    {"---\ntitle: never closed\n\n- G1: a", "G1"},
};

TEST_EACH(prose_code_front_matter_and_non_goals_promise_nothing, COUNTED) {
    Strings ids = {0};
    ASSERT_OK(parses(COUNTED[row].given));
    EACH (promise, intent.promises)
        VEC_PUSH(pool, &ids, promise->id);
    ASSERT_LIST(ids, COUNTED[row].expected);
}

static const char *const SAVED[] = {"- G1: a\r\n- G2: b\r\n", "- G1: a\r- G2: b\r",
                                    "\xef\xbb\xbf- G1: a\n- G2: b\r\n"};

TEST_EACH(line_ends_and_a_byte_order_mark_are_no_change, SAVED) {
    static const char PLAIN[] = "- G1: a\n- G2: b\n";
    const Digest digest = digest_of(PLAIN, strlen(PLAIN));
    ASSERT_OK(parses(SAVED[row]));
    ck_assert_str_eq(intent.digest.text, digest.text);
    ck_assert_uint_eq(intent.promises.count, 2);
    ck_assert_uint_eq(intent.promises.items[1].line, 2);
}

static const Example REFUSED[] = {
    {"- G1: a\n\n# More\n- G1: b", "intent.md:4: the ID G1 is already used on line 1"},
    {"- G1: a\n- G2:", "intent.md:2: the promise G2 says nothing"},
    {"- G1: a\r\n- G2: caf\xe9", "intent.md:2: not UTF-8"},
    {"# Out of scope\n- G1: a", "intent.md:1: the intent makes no promise"},
    {"", "intent.md:1: the intent makes no promise"},
};

TEST_EACH(a_bad_intent_is_refused_with_line_and_cause, REFUSED) {
    ASSERT_REFUSED(parses(REFUSED[row].given), REFUSED[row].expected);
}

TEST(a_nul_does_not_hide_the_promises_after_it) {
    Buf bytes = buf_of("- G1: a\n?\n- G2: b\n");
    bytes.data[8] = '\0';
    ASSERT_REFUSED(intent_parse(pool, "intent.md", &bytes, &intent, why), "intent.md:2: ");
}
