/* Differences by lines. */
#include "tests/unit/support.h"

#include "base/diff.h"

static const char *unified(const char *before, const char *after) {
    const Buf old = buf_of(before);
    const Buf new = buf_of(after);
    return diff_unified(pool, &old, &new, 1).data;
}

static const char *identity(const char *before, const char *after) {
    const Buf old = buf_of(before);
    const Buf new = buf_of(after);
    return pool_printf(pool, "%s", diff_identity(&old, &new).text);
}

TEST(hunks_are_written_as_diff_writes_them) {
    ck_assert_str_eq(unified("a\n", "a\n"), "");
    ck_assert_str_eq(unified("", "a\n"), "@@ -0,0 +1,1 @@\n+a\n");
    ck_assert_str_eq(unified("a\nb\nc\nd\ne\nf\n", "x\nb\nc\nd\ne\nf"),
                     "@@ -1,2 +1,2 @@\n-a\n+x\n b\n"
                     "@@ -5,2 +5,2 @@\n e\n-f\n+f\n\\ No newline at end of file\n");
    ck_assert_str_eq(unified("a\nb\nc\nd\n", "b\nc\n"), "@@ -1,4 +1,2 @@\n-a\n b\n c\n-d\n");
}

TEST(binary_and_huge_texts_are_not_shown) {
    Buf binary = buf_of("a");
    buf_add(&binary, "\0b", 2);
    ASSERT_HAS(diff_unified(pool, NULL, &binary, 3).data, "Binary");
    ASSERT_HAS(unified("", repeated("\n", 300000)), "Too large");
}

TEST(a_difference_keeps_its_identity_when_other_lines_move) {
    const char *first = identity("1\n2\n3\na\n", "1\n2\n3\nb\n");
    ck_assert_str_eq(first, identity("0\n1\n2\n3\na\n", "0\n1\n2\n3\nb\n"));
    ck_assert_str_ne(first, identity("1\n2\n3\na\n", "1\n2\n3\nc\n"));
    ck_assert_str_ne(first, identity("1\n2\n4\na\n", "1\n2\n4\nb\n"));
}

TEST_TIMES(the_most_items_are_matched_in_order, 200) {
    enum { MOST = 12 };
    static const char *const ITEMS[] = {"a", "b", "c", "d"};
    Strings lists[2] = {0};
    size_t longest[MOST + 1][MOST + 1] = {0};
    size_t matched = 0;
    size_t next = 0;
    random_seed(row);
    for (size_t i = 0; i < LENGTH(lists); i++)
        for (size_t count = random_below(MOST); count > 0; count--)
            VEC_PUSH(pool, &lists[i], RANDOM_ITEM(ITEMS));
    const size_t *matches = diff_match(pool, &lists[0], &lists[1]);
    for (size_t x = 0; x < lists[0].count; x++) {
        for (size_t y = 0; y < lists[1].count; y++) {
            size_t best = longest[x][y] + same(lists[0].items[x], lists[1].items[y]);
            best = longest[x][y + 1] > best ? longest[x][y + 1] : best;
            longest[x + 1][y + 1] = longest[x + 1][y] > best ? longest[x + 1][y] : best;
        }
        if (matches[x] == DIFF_UNMATCHED)
            continue;
        ck_assert(matches[x] >= next && matches[x] < lists[1].count);
        ck_assert_str_eq(lists[0].items[x], lists[1].items[matches[x]]);
        next = matches[x] + 1;
        matched++;
    }
    ck_assert_uint_eq(matched, longest[lists[0].count][lists[1].count]);
}
