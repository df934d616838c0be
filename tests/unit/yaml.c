/* YAML as a tree: what is resolved, and what is refused. */
#include "tests/unit/support.h"

static const Node *root;

static bool parses(const char *text) {
    const Buf bytes = buf_of(text);
    return yaml_parse(pool, "a.yaml", &bytes, &root, why);
}

/* On one line, with sorted keys and ~ for null. */
static const char *shown(const Node *node) {
    if (node->kind == NODE_NULL || node->kind == NODE_TEXT)
        return node->kind == NODE_NULL ? "~" : node->text;
    Strings parts = {0};
    EACH (item, node->children)
        VEC_PUSH(pool, &parts,
                 item->key ? pool_printf(pool, "%s=%s", item->key->text, shown(item->value))
                           : shown(item->value));
    if (node->kind == NODE_MAP)
        strings_sort(&parts);
    return pool_printf(pool, node->kind == NODE_MAP ? "{%s}" : "[%s]",
                       strings_join(pool, &parts, " "));
}

static const Example READ[] = {
    {"# only a comment\n", "~"},
    {"[no, 1.10, 010, null, 'null', !!str null]", "[no 1.10 010 ~ null null]"},
    {"\xef\xbb\xbf---\r\na: 1 # note\r\nb: |\r\n  x\r\n  y\r\n", "{a=1 b=x\ny\n}"},
    {"a: 1\n---\n", "{a=1}"},
    {"a: &x [1, 2]\nb: *x", "{a=[1 2] b=[1 2]}"},
    {"[&x 1, *x, &x 2, *x]", "[1 1 2 2]"},
    {"- &x {a: 1, b: 1}\n- {b: 2, <<: *x}\n- {<<: *x, b: 3}", "[{a=1 b=1} {a=1 b=2} {a=1 b=3}]"},
    {"<<: [{a: 1}, {a: 2, b: 2}]", "{a=1 b=2}"},
    {"<<: {<<: {a: 1}, b: 2}", "{a=1 b=2}"},
};

TEST_EACH(anchors_and_merges_are_resolved_and_scalars_stay_text, READ) {
    ASSERT_OK(parses(READ[row].given));
    ck_assert_str_eq(shown(root), READ[row].expected);
}

static const Example REFUSED[] = {
    {"a: 1\nb: 2\n'a': 3", "a.yaml:3: the key \"a\" is repeated"},
    {"<<: {a: 1}\n<<: {b: 1}", "a.yaml:2: the key \"<<\" is repeated"},
    {"a:\n  <<: text", "a.yaml:2: \"<<\" must be followed by a mapping"},
    {"a: 1\nb: *x", "a.yaml:2: no anchor is named \"x\""},
    {"a: &x [*x]", "a.yaml:1: no anchor is named \"x\""},
    {"a:\n- *.log", "put quotes around a value that starts with *"},
    {"a:\n- !venv\n", "a.yaml:2: put quotes around a value that starts with !"},
    {"a: !custom {b: 1}", "a.yaml:1: put quotes around"},
    {"a: 1\n[b]: 2", "a.yaml:2: a key must be a plain word"},
    {"a: \"x\\0y\"", "a.yaml:1: a value holds a NUL"},
    {"a: 1\n---\nb: 2", "a.yaml:3: a second YAML document"},
    {"a:\n\tb: 1", "a.yaml:2: invalid YAML"},
    {"a: 1\nb: caf\xe9 \n", "a.yaml:2: not UTF-8"},
};

TEST_EACH(doubtful_yaml_is_refused_with_line_and_cause, REFUSED) {
    ASSERT_REFUSED(parses(REFUSED[row].given), REFUSED[row].expected);
}

#define NO_BREAK "\xc2\xa0"

static const Example SPACED[] = {
    {"a:\n" NO_BREAK NO_BREAK "b: 1\n", "a.yaml:2: this line holds a no-break space (U+00A0)"},
    {"a:\n  b: 1\n " NO_BREAK "c: 2\n", "a.yaml:3: this line holds a no-break space"},
    {"a: 1\nb:" NO_BREAK "2\nc: 3\n", "a.yaml:2: this line holds a no-break space"},
    {"a: 1\nb:" NO_BREAK "2\n\n\n\nc: 3\n", "a.yaml:2: this line holds a no-break space"},
    {"a: {b:" NO_BREAK "2}\n", "a.yaml:1: this line holds a no-break space"},
    {"a:\n  -" NO_BREAK "src/\n", "a.yaml:2: this line holds a no-break space"},
    {"a: [b," NO_BREAK "c]\n", "a.yaml:1: this line holds a no-break space"},
    {"a: src/" NO_BREAK "\n", "a.yaml:1: this line holds a no-break space"},
    {"a: src/" NO_BREAK "# note\n", "a.yaml:1: this line holds a no-break space"},
    {"a: 1\n" NO_BREAK "\nb: 2\n", "a.yaml:2: this line holds a no-break space"},
    {"a: \xe2\x80\x8bsrc\n", "a.yaml:1: this line holds an invisible space (U+200B)"},
    {"a:\n\tb: 1\n", "a.yaml:2: invalid YAML"},
    {"a:\n-\tb: 1\n", "this line holds a tab"},
    {"a: 1\n\t# note\n", "this line holds a tab"},
    {"a: |\n\tb\n", "this line holds a tab"},
};

TEST_EACH(a_tab_or_an_unusual_space_in_a_plain_ones_place_is_named, SPACED) {
    put_file("a.yaml", SPACED[row].given);
    ASSERT_REFUSED(yaml_load(pool, "a.yaml", &root, why), SPACED[row].expected);
}

TEST(a_no_break_space_stays_in_a_sentence_in_quotes_and_in_a_comment) {
    put_file("a.yaml", "a:\t5" NO_BREAK "kg\t#" NO_BREAK "\nb: '" NO_BREAK "'\n");
    ASSERT_OK(yaml_load(pool, "a.yaml", &root, why));
    ck_assert_str_eq(shown(root), "{a=5" NO_BREAK "kg b=" NO_BREAK "}");
}

static const char *nested(size_t depth) {
    return pool_printf(pool, "%sx%s", repeated("[", depth), repeated("]", depth));
}

TEST(nesting_stops_at_64_levels) {
    ASSERT_OK(parses(nested(64)));
    ASSERT_REFUSED(parses(nested(65)), "limit of 64 levels");
    ASSERT_REFUSED(parses(nested(100000)), "limit of 64 levels");
}

static const Example BOMBS[] = {{"[x]", "[*, *]"}, {"[]", "[*, *]"}, {"{k: v}", "{<<: [*, *]}"}};

TEST_EACH(aliases_that_double_at_each_step_are_refused, BOMBS) {
    Buf text = buf_new(pool);
    buf_printf(&text, "- &a0 %s\n", BOMBS[row].given);
    for (int i = 0; i < 70; i++) {
        const char *aliases = pool_printf(pool, "*a%d, *a%d", i, i);
        buf_printf(&text, "- &a%d %s\n", i + 1, replaced(BOMBS[row].expected, "*, *", aliases));
    }
    ASSERT_REFUSED(parses(text.data), "with aliases expanded");
}

TEST(many_aliases_of_a_long_text_are_refused) {
    ASSERT_REFUSED(
        parses(pool_printf(pool, "[&x %s%s]", repeated("x", 100000), repeated(", *x", 700))),
        "with aliases expanded");
}

TEST(a_file_past_4_mib_is_refused) {
    const char *comment = repeated(repeated("#", KIB), 4 * KIB);
    put_file("a.yaml", comment);
    ASSERT_OK(yaml_load(pool, "a.yaml", &root, why));
    put_file("a.yaml", pool_printf(pool, "%s#", comment));
    ASSERT_REFUSED(yaml_load(pool, "a.yaml", &root, why), "a.yaml");
}
