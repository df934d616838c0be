/* Which lines of an intent are promises. */
#include "policy/baseline_digest.h"
#include "policy/policy_json.h"
#include "policy/stored.h"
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

TEST(one_word_after_an_id_in_brackets_is_a_promise_and_no_link) {
    ASSERT_OK(parses("- [G1]: Fast.\n\n[G2]: Safe\n"));
    ck_assert_uint_eq(intent.promises.count, 2);
    ck_assert_str_eq(intent.promises.items[0].text, "Fast.");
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

/* Each follows "- G1: a" and an empty line, and promises "It is fast." */
static const Example OTHER_FORMS[] = {
    {"- **FR-002**: It is fast.", "FR-002"},
    {"- **FR-002** It is fast.", "FR-002"},
    {"- FR-002 It is fast.", "FR-002"},
    {"- `FR-002a` It is fast.", "FR-002a"},
    {"- [FR-2] It is fast.", "FR-2"},
    {"- [P1] **PAY-7**: It is fast.", "PAY-7"},
    {"- REQ-SEC-001: It is fast.", "REQ-SEC-001"},
    {"- REQ_E2E_1.2 : It is fast.", "REQ_E2E_1.2"},
    {"- TLS-1: It is fast.", "TLS-1"},
    {"- FR‑002: It is fast.", "FR-002"},
    {"- \xe2\x80\x8bG2\xe2\x80\xaf: It is fast.", "G2"},
    {"- G\xe2\x80\x8d"
     "2: It is fast.",
     "G2"},
    {"- Ⅱ. G2: It is fast.", "G2"},
    {"- [G2]: It is fast.", "G2"},
    {"| Name | Promise |\n|-|-|\n| SEC2 | It is fast. |", "SEC2"},
    {"- G2：It is fast.", "G2"},
    {"- G2 - It is fast.", "G2"},
    {"- C2 — It is fast.", "C2"},
    {"- C1 It is fast.", "C1"},
    {"- G2. It is fast.", "G2"},
    {"- (G2) It is fast.", "G2"},
    {"- ✅ G12345: It is fast.", "G12345"},
    {"- S3: It is fast.", "S3"},
    {"- Speed\n    - G2: It is fast.", "G2"},
    {"- Speed\n\t- G2: It is fast.", "G2"},
    {"G2: It is\nfast.", "G2"},
    {"• G2: It is fast.", "G2"},
    {"-G2: It is fast.", "G2"},
    {"\xc2\xa0\xc2\xa0- G2: It is fast.", "G2"},
    {"### FR-2: It is fast.", "FR-2"},
    {"### Requirement FR-2\n\nIt is fast.", "FR-2"},
    {"| ID | Promise |\n|---|---|\n| FR-2 | It is fast. |", "FR-2"},
    {"| # | Req | Text |\n|-|-|-|\n| 1 | FR-2 | It is fast. |", "FR-2"},
    {"Promise | Req ID\n:-- | --:\nIt is fast. | **P2**", "P2"},
};

TEST_EACH(a_promise_counts_in_the_forms_that_specifications_use, OTHER_FORMS) {
    ASSERT_OK(parses(pool_printf(pool, "- G1: a\n\n%s\n", OTHER_FORMS[row].given)));
    ck_assert_uint_eq(intent.promises.count, 2);
    ck_assert_str_eq(intent.promises.items[1].id, OTHER_FORMS[row].expected);
    ck_assert_str_eq(intent.promises.items[1].text, "It is fast.");
}

/* Each follows "- G1: a" and an empty line. */
static const Example NEAR_MISSES[] = {
    {"- g2: b", "3: \"g2: b\" looks like a promise, but its ID is not in the right form"},
    {"- [ ] g2 - b", "not in the right form"},
    {"  - g2: b", "not in the right form"},
    {"- fr-002: b", "not in the right form"},
    {"- FR 2: b", "not in the right form"},
    {"- G1O: b", "not in the right form"},
    {"- Goal1: b", "not in the right form"},
    {"- С1: b", "3: \"С1: b\" looks like a promise, but its ID holds U+0421"},
    {"- **RΕQ-001** b", "its ID holds U+0395"},
    {"- G２: b", "its ID holds U+FF12"},
    {"- ℂ2: b", "its ID holds U+2102"},
    {"- Ⅽ2: b", "its ID holds U+216D"},
    {"- Ꮯ2: b", "its ID holds U+13DF"},
    {"- G٢: b", "its ID holds U+0662"},
    {"- G२: b", "its ID holds U+0968"},
    {"- G₂: b", "its ID holds U+2082"},
    {"- Sec-2: b", "3: \"Sec-2: b\" looks like a promise, but its ID is not in the right form"},
    {"- Perf-1: b", "not in the right form"},
    {"- G2, G3: b", "3: \"G2, G3: b\" looks like a promise, but it has several IDs"},
    {"- **C2/C3**: b", "it has several IDs"},
    {"- FR-2 the app is fast", "no colon follows"},
    {"- NFR-001 must be fast", "no colon follows"},
    {"- PAY-101 must add up", "no colon follows"},
    {"- SEC-2 No leaks", "no colon follows"},
    {"- **SEC-2** leaks nothing", "no colon follows"},
    {"- C2 It must be fast", "no colon follows"},
    {"| Area | No | Text |\n|-|-|-|\n| Speed | FR-2 | b |", "5: \"| Speed | FR-2 | b |\" looks"},
    {"| Rank | Ref | Text |\n|-|-|-|\n| P1 | PAY-7 | b |", "not in the table's first column"},
    {"| Speed | G2 | b |", "not in the table's first column"},
    {"## Out of scope\n- Tax.\n\n**Security** (must hold)\n\n- C1: b", "may be out of scope"},
    {"## Out of scope\n- Tax.\n\n**Security** (always)\n\n- C1: b", "may be out of scope"},
    {"## Out of scope\n- Tax.\n\nSecurity:\n\n- C1: b", "under \"Security:\""},
    {"## Out-of-scope requests\n- C1: b", "under \"Out-of-scope requests\""},
    {"## Non-goals; limits\n- C1: b", "may be out of scope"},
    {"- G2 b", "3: \"G2 b\" looks like a promise, but no colon follows"},
    {"> - G2: b", "3: \"G2: b\" looks like a promise, but it is in a quotation"},
    {"More:\n\n    - G2: b", "5: \"- G2: b\" looks like a promise, but a tab or four spaces"},
    {"## More\n\t- **FR-002** It is.", "a tab or four spaces"},
    {"```sh\napp\n\n- G2: b", "6: \"- G2: b\" looks like a promise, but it is in code"},
    {"```sh\napp\n\n- G2: b\n\n```sh\napp\n```", "opens on line 3 is not closed"},
    {"```\napp\n\n- G2: b\n\n```\napp\n```", "opens on line 10 is not closed"},
    {"<!-- a note\n\n- G2: b", "opens on line 3 is not closed"},
    {"<!-- a note\n\n- G2: b\n\n<!-- another -->", "opens on line 3 is not closed"},
    {"## Non-goals and constraints\n- C1: b", "4: \"C1: b\" looks like a promise, but under"},
    {"## Out of scope / limits\n- C1: b", "may be out of scope"},
    {"## Out of scope\n- Tax.\n\n**Security**\n\n- C1: b", "under \"Security\" it may be out"},
    {"## Out of scope\n- Tax.\n**Security:**\n- C1: b", "under \"Security:\""},
    {"## Out of scope\n- Tax.\n\nConstraints:\n- C1: b", "under \"Constraints:\""},
    {"## Out of scope\n- Tax.\n\n##Limits\n- C1: b", "may be out of scope"},
    {"# Out of scope\n## Constraints\n- C1: b", "under \"Constraints\""},
    {"- **FR-2** One.\n- **FR-2** Two.", "4: the ID FR-2 is already used on line 3"},
    {"- FR-2: One.\n- **FR-2** Two.", "4: the ID FR-2 is already used on line 3"},
    {"| FR-2 | One. |\n| FR-2 | Two. |", "4: the ID FR-2 is already used on line 3"},
    {"### G1: b", "3: the ID G1 is already used on line 1"},
};

TEST_EACH(a_near_miss_is_reported_with_its_line, NEAR_MISSES) {
    ASSERT_REFUSED(parses(pool_printf(pool, "- G1: a\n\n%s\n", NEAR_MISSES[row].given)),
                   NEAR_MISSES[row].expected);
}

static const char *const PROSE[] = {
    "- UTF-8: all text is in it.",
    "- **SHA-256** is the digest.\n- **SHA-1** Never.",
    "- RFC-3339 Dates are used.\n- RFC 3339: dates\n- ISO-8601 - dates",
    "- **S3** Buckets are private.\n  - P95: 200 ms\n- E2E: on each push\n- IPv6: too",
    "| Digest | Use |\n|---|---|\n| MD5 | none |\n| P1 | first |",
    "## Q3 - Planning\n\n- v2: later\n- utf-8: always\n- Python3 is needed.\n- `AWS_S3`: set",
    "PROJ-123 tracks this, and\nFR-9 was dropped.",
    "- G1 is the one that matters.\n- G1, G7: see above\n- ~~G3: Dropped.~~",
    "| Promise | Test |\n|---|---|\n| G1 | test_a |\n| G1 | test_b |",
    "- 见 S3: 私有\n- Шаг 1: начало",
    "## Out\xe2\x80\xafof\xc2\xa0scope\n- G2: b",
    "- PROJ-123 tracks this.\n- JIRA-4711 Fix the login\n- AVR8 must work.\n- CO₂: low",
    "- Phase-1: design\n- Tier-2: paid\n- S3, EC2: hosting\n- Q3/Q4: launch\n- Latin-1: no",
    "| Target | State |\n|-|-|\n| AVR8 | works |\n| ESP32 | works |\n| \"Z80\" | works |",
    "| Bug | Ticket | Covers | Rank |\n|-|-|-|-|\n| Crash | PROJ-123 | G1 | P1 |",
    "See [G2] and [RFC1].\n\n[G2]: https://example.com/g2\n[RFC1]: rfc.md",
    "## Out of scope for v1\n- G2: b\n\nDeferred:\n- G3: c\n## Out-of-scope items\n- G4: d",
    "Run:\n\n    make G2\n\n```\nnever closed",
    "## Non-goals / Out of scope (for now, at least)\n- G2: b\n\nAlso these:\n- G3: c",
};

TEST_EACH(standards_references_and_other_prose_are_left_alone, PROSE) {
    ASSERT_OK(parses(pool_printf(pool, "- G1: a\n\n%s\n", PROSE[row])));
    ck_assert_uint_eq(intent.promises.count, 1);
}

TEST_TIMES(wherever_an_id_is_written_it_is_a_promise_or_an_error, 10) {
    static const char *const BEFORE[] = {"",
                                         "Text.\n",
                                         "Text.\n\n",
                                         "- Text.\n",
                                         "## Text\n",
                                         "<div>\n",
                                         "```\n",
                                         "<!--\n",
                                         "> a\n",
                                         "## Non-goals and rules\n",
                                         "## Out of scope\n\n**Rules**\n\n",
                                         "| a | b |\n|--|--|\n"};
    static const char *const INDENTS[] = {"", " ", "  ", "    ", "\t", "        ", "\xc2\xa0"};
    static const char *const BULLETS[] = {"- ", "* ",   "1. ", "- [x] ", "",
                                          "• ", "### ", "> ",  "| "};
    static const char *const IDS[] = {"G2", "C1", "FR-2", "PAY-7", "REQ-SEC-001", "NFR-1.2"};
    static const char *const FORMS[] = {"@: ", "**@**: ", "**@:** ", "**@** ", "@ - ", "[@] "};
    random_seed(row);
    for (int i = 0; i < 300; i++) {
        const char *id = RANDOM_ITEM(IDS);
        Buf text = buf_of("- G1: a\n\n");
        buf_puts(&text, RANDOM_ITEM(BEFORE));
        buf_puts(&text, RANDOM_ITEM(INDENTS));
        buf_puts(&text, RANDOM_ITEM(BULLETS));
        buf_printf(&text, "%sIt is fast.\n", replaced(RANDOM_ITEM(FORMS), "@", id));
        ck_assert_msg(!parses(text.data) || intent_find(&intent, id), "lost: %s", text.data);
    }
}

TEST(an_approved_text_lends_its_words_even_if_it_would_now_be_refused) {
    const Buf text = buf_of("### G1 - A title\n- G1: It `adds` up.\n\nMore:\n\n    - G2: b\n");
    ck_assert(!parses(text.data));
    const Intent stored = intent_read_stored(pool, &text);
    ck_assert_str_eq(intent_find(&stored, "G1")->text, "It `adds` up.");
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
    {"---\nNote: a\n\n- G1: a\n\n---\n- G2: b", "G1 G2"},
    {"# SPEC-007: Shop\n**FR-1**: a\n**FR-2**: b\n- FR-3: c\n  - FR-3a: d", "FR-1 FR-2 FR-3 FR-3a"},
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

TEST(a_stored_baseline_has_the_promises_that_it_lists_whatever_its_text_now_means) {
    Baseline approved;
    Baseline stored;
    put_project("version: 1\ngates: {merge: {}}\n",
                "checks: [{id: V, covers: G1, statement: a, strength: tested, run: 'true'}]", NULL);
    ASSERT_OK(load_project(&approved));
    /* The first release saw three promises here. Now there is a fourth, and an error. */
    const Buf text = buf_of("- **FR-002** Fast.\n" THREE_PROMISES "\nMore:\n\n    - G4: b\n");
    approved.intent.digest = digest_of(text.data, text.size);
    json_t *summary = json_own(pool, baseline_json(&approved));
    json_t *policy = json_own(pool, policy_json(&approved.policy));
    ASSERT_OK(stored_baseline(pool, summary, policy, &text, &stored, why));
    ck_assert_uint_eq(stored.intent.promises.count, 3);
    ck_assert_ptr_null(intent_find(&stored.intent, "FR-002"));
    ck_assert_str_eq(stored.intent.promises.items[0].text, "One.");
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

static const char *const WITHIN_A_LINE[] = {"- Speed[G2] : It is fast.",
                                            "- **Speed (G2)** It is fast.",
                                            "- Speed - G2 - It is fast.",
                                            "- Speed (G2, must): It is fast.",
                                            "- It is fast (G2).",
                                            "- It is fast. #G2",
                                            "- Speed [C2]: It is fast.",
                                            "- Speed (PERF-001): It is fast.",
                                            "### Speed (G2)",
                                            "- Speed【G2】：It is fast.",
                                            "- Speed (FR-2): It is fast.",
                                            "- Speed: FR-2: It is fast.",
                                            "- G2: It works. G3: It is fast.",
                                            "- **Speed** (**G2**): It is fast.",
                                            "- Speed [G2]: It is fast.",
                                            "  Too. G3: It is fast."};

TEST_EACH(an_id_that_is_set_off_within_a_line_is_a_promise_elsewhere_or_an_error, WITHIN_A_LINE) {
    const Buf lost = buf_of(pool_printf(pool, "- G1: One.\n%s\n", WITHIN_A_LINE[row]));
    const Buf known = buf_of("- G1: One, in UTF-8: always.\n- G2: Like G1: but on AVR8: too.\n"
                             "- Paper (A4): see (G1), \"(G7)\" and the ticket (PROJ-123): done.\n");
    ASSERT_REFUSED(intent_parse(pool, "intent.md", &lost, &intent, why), "intent.md:2:");
    ASSERT_HAS(why->text, "other words come before its ID");
    ASSERT_OK(intent_parse(pool, "intent.md", &known, &intent, why));
    ck_assert_uint_eq(intent.promises.count, 2);
}

static const char *const BADLY_SET_OFF[] = {"G2; It is fast.",  "G2, It is fast.",
                                            "G2.It is fast.",   "G2-It is fast.",
                                            "G 2: It is fast.", "G#2: It is fast."};

TEST_EACH(an_item_whose_id_is_set_off_in_another_way_is_an_error, BADLY_SET_OFF) {
    const Buf text = buf_of(pool_printf(pool, "- G1: One.\n- %s\n", BADLY_SET_OFF[row]));
    ASSERT_REFUSED(intent_parse(pool, "intent.md", &text, &intent, why), "intent.md:2:");
}
