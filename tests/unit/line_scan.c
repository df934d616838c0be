/* A scan reads the members of an entry's own data, whatever its texts and nested values hold. */
#include "tests/unit/support.h"

#include "ledger/line_scan.h"

static LineScan scanned;

static const LineScan *scan(json_t *data) {
    const Buf bytes =
        json_canonical(pool, json_build("{ss so si}", "actor", "\",\"data\":{\"change\":\"x\"}",
                                        "data", data, "v", 1));
    line_scan(&(Line){.bytes = bytes.data, .size = bytes.size}, &scanned);
    return &scanned;
}

TEST(members_of_nested_values_are_not_the_entrys) {
    const Digest own = digest_of("own", 3);
    scan(json_build("{s[{ss ss ss}] s{sb} ss s[{ss}]}", "a", "change", "inner", "hidden", "passed",
                    "commit", "c", "b", "deploys", true, "snapshot", own.text, "z", "snapshot",
                    DIGEST_ZERO.text));
    ck_assert_str_eq(scanned.change, "");
    ck_assert_int_eq(scanned.hidden, HIDDEN_UNRUN);
    ck_assert(!scanned.is_commit && !scanned.deploys);
    ck_assert_str_eq(scanned.snapshot.text, own.text);
}

TEST(members_of_another_form_are_empty) {
    scan(json_build("{si ss ss ss sn}", "change", 7, "run", "7", "snapshot", "sha256:short",
                    "hidden", "maybe", "commit"));
    ck_assert_str_eq(scanned.change, "");
    ck_assert_str_eq(scanned.snapshot.text, "");
    ck_assert(scanned.run == 0 && scanned.hidden == HIDDEN_UNRUN && !scanned.is_commit);
    ck_assert_str_eq(scan(json_build("{ss}", "change", repeated("x", CHANGE_ROOM)))->change, "");
}

TEST(only_failures_that_stand_are_listed) {
    scan(json_build("{s[{sn ss ss} {sn ss ss} {ss ss ss} {ss ss ss}]}", "results", "cause", "check",
                    "A", "result", "pass", "cause", "check", "B", "result", "fail", "cause",
                    "setup", "check", "C", "result", "error", "cause", "timeout", "check", "D",
                    "result", "error"));
    const Strings failures = line_scan_failures(pool, &scanned);
    ASSERT_LIST(failures, "B D");
}

static const char *random_text(void) {
    static const char *const PIECES[] = {"\"", "\\", "{",  "}",   "[", "]",
                                         ",",  ":",  "\n", "run", "1"};
    Buf text = buf_new(pool);
    for (size_t left = random_below(8); left > 0; left--)
        buf_puts(&text, RANDOM_ITEM(PIECES));
    return text.data;
}

static json_t *random_value(int depth) {
    if (depth == 0 || one_in(3))
        return json_string(random_text());
    if (one_in(2))
        return json_build("[o o]", random_value(depth - 1), random_value(depth - 1));
    return json_build("{so so si}", random_text(), random_value(depth - 1), "change",
                      random_value(depth - 1), "run", 1);
}

TEST_TIMES(a_scan_agrees_with_the_parser_and_survives_any_cut, 4) {
    random_seed(row);
    for (int i = 0; i < 200; i++) {
        json_t *data = json_build("{so ss so si so}", "a", random_value(3), "change", "c", "reason",
                                  random_value(3), "run", 42, "z", random_value(3));
        const Buf bytes = json_canonical(pool, json_incref(data));
        ck_assert_str_eq(scan(data)->change, "c");
        ck_assert_uint_eq(scanned.run, 42);
        /* A copy of the exact size, so that a sanitizer sees a read past its end. */
        const size_t size = 1 + random_below(bytes.size);
        const char *cut = memcpy(pool_alloc(pool, size, 1), bytes.data, size);
        line_scan_data((JsonSpan){cut, cut + size}, &scanned);
        ck_assert(scanned.run == 0 || scanned.run == 42);
    }
}
