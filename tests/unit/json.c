/* Canonical JSON: RFC 8785, for integers only. */
#include "tests/unit/support.h"

enum { SEEDS = 4, ROUNDS = 100 };

static json_t *parsed(const char *text) {
    json_t *value = json_own(pool, json_loads(text, JSON_ALLOW_NUL, NULL));
    ck_assert_msg(value, "not JSON: %s", text);
    return value;
}

static const char *written(json_t *value) {
    Buf out = buf_new(pool);
    ASSERT_OK(json_write_canonical(&out, value, why));
    return out.data;
}

static bool reads(const char *text, json_t **value) {
    return json_read_canonical(pool, text, strlen(text), value, why);
}

static const Example CANONICAL[] = {
    {" { \"b\" : [ true, false, null ], \"a\" : { } } ", "{\"a\":{},\"b\":[true,false,null]}"},
    {"{\"aa\":1,\"a\":2,\"\":3,\"B\":4,\"10\":5,\"9\":6}",
     "{\"\":3,\"10\":5,\"9\":6,\"B\":4,\"a\":2,\"aa\":1}"},
    /* In UTF-16, what is past U+FFFF sorts between U+D7FF and U+E000. */
    {"{\"\\uffee\":1,\"\\ue000\":2,\"\\ud800\\udc00\":3,\"\\ud7ff\":4,\"z\":5}",
     "{\"z\":5,\"\ud7ff\":4,\"\U00010000\":3,\"\ue000\":2,\"\uffee\":1}"},
    /* Keys sort by their characters, not by their escapes. */
    {"{\"A\":1,\"\\\"\":2,\"\\n\":3}", "{\"\\n\":3,\"\\\"\":2,\"A\":1}"},
    {"[\"\\u0008\\u0009\\u000A\\u000C\\u000D\\u0022\\u005C\"]", "[\"\\b\\t\\n\\f\\r\\\"\\\\\"]"},
    {"[\"\\u0000\\u000B\\u001F\"]", "[\"\\u0000\\u000b\\u001f\"]"},
    {"[\"\\/\\u007f\\u0080\\u00e9\\u2028\"]", "[\"/\x7f\xc2\x80é\u2028\"]"},
    {"[-0,9007199254740991,-9007199254740991]", "[0,9007199254740991,-9007199254740991]"},
};

TEST_EACH(values_are_written_as_rfc_8785_says, CANONICAL) {
    ck_assert_str_eq(written(parsed(CANONICAL[row].given)), CANONICAL[row].expected);
}

static const char *const REFUSED[] = {
    "[9007199254740992]",
    "[-9007199254740992]",
    "[1.0]",
    "[1e2]",
    "[-0]",
    "{\"b\":1,\"a\":2}",
    "[\"\\u0041\"]",
    "[\"\\u001F\"]",
    "[\"\\/\"]",
    "{}\n",
    "{\"a\":1,\"a\":1}",
    "[01]",
    "[-]",
    "[1,]",
    "{\"a\":1,}",
    "[\"\\u0000\"]",
    "[\"\\u000a\"]",
    "[\"\n\"]",
    "{\"\xff\":1}",
    "[18446744073709551617]",
    "7",
    "{}{}",
    "\xef\xbb\xbf{}",
    "[\"\xff\"]",
    "[\"\\ud800\"]",
    "",
};

TEST_EACH(any_other_spelling_is_refused, REFUSED) {
    json_t *value = NULL;
    ASSERT_REFUSED(reads(REFUSED[row], &value), "not JSON in canonical form");
}

TEST(endless_nesting_is_refused) {
    json_t *value = NULL;
    ASSERT_REFUSED(reads(repeated("[", 1000000), &value), "not JSON");
}

static const char *random_text(void) {
    static const char *const PIECES[] = {"a",    "B", "0",      "\"",     "\\",     "/", "\n",
                                         "\x01", "é", "\ud7ff", "\ue000", "\uffee", "😀"};
    Buf text = buf_new(pool);
    while (!one_in(3))
        buf_puts(&text, RANDOM_ITEM(PIECES));
    return text.data;
}

static json_t *random_value(int depth);

static json_t *random_object(int depth) {
    json_t *object = json_object();
    for (size_t left = 1 + random_below(6); left > 0; left--) {
        const char *key = random_text();
        json_put(object, key, random_value(depth));
    }
    return object;
}

static json_t *random_value(int depth) {
    switch (random_below(depth > 0 ? 6 : 4)) {
    case 0:
        return one_in(3) ? json_null() : json_boolean(one_in(2));
    case 1:
        return json_integer(((json_int_t)random_below(2001) - 1000) * 9000000000001);
    case 4:
        return random_object(depth - 1);
    case 5: {
        json_t *array = json_array();
        while (!one_in(3))
            json_push(array, random_value(depth - 1));
        return array;
    }
    default:
        return json_string(random_text());
    }
}

/* An equal value whose members were inserted in another order. */
static json_t *shuffled(json_t *value) {
    if (!json_is_object(value))
        return json_incref(value);
    Strings keys = {0};
    for (void *at = json_object_iter(value); at; at = json_object_iter_next(value, at))
        VEC_PUSH(pool, &keys, json_object_iter_key(at));
    const size_t *order = random_order(keys.count);
    json_t *object = json_object();
    for (size_t i = 0; i < keys.count; i++) {
        const char *key = keys.items[order[i]];
        json_put(object, key, shuffled(json_object_get(value, key)));
    }
    return object;
}

TEST_TIMES(what_is_written_reads_back_equal_and_writes_the_same, SEEDS) {
    random_seed(row);
    for (int round = 0; round < ROUNDS; round++) {
        json_t *value = json_own(pool, random_object(3));
        json_t *again = NULL;
        ASSERT_OK(reads(written(value), &again));
        ck_assert(json_equal(value, again));
        ck_assert_str_eq(written(again), written(value));
    }
}

TEST_TIMES(the_order_of_insertion_is_irrelevant, SEEDS) {
    random_seed(row);
    for (int round = 0; round < ROUNDS; round++) {
        json_t *value = json_own(pool, random_object(3));
        ck_assert_str_eq(written(json_own(pool, shuffled(value))), written(value));
    }
}

TEST_TIMES(another_writers_spelling_is_read_only_if_it_is_ours, SEEDS) {
    static const size_t STYLES[] = {JSON_COMPACT, JSON_COMPACT | JSON_SORT_KEYS,
                                    JSON_COMPACT | JSON_SORT_KEYS | JSON_ENSURE_ASCII,
                                    JSON_SORT_KEYS};
    int refused = 0;
    random_seed(row);
    for (int round = 0; round < ROUNDS; round++) {
        json_t *value = json_own(pool, random_object(1));
        char *text = json_dumps(value, RANDOM_ITEM(STYLES));
        pool_defer(pool, free, text);
        const bool is_ours = same(text, written(value));
        ck_assert_int_eq(reads(text, &value), is_ours);
        refused += !is_ours;
    }
    ck_assert(refused > 0 && refused < ROUNDS);
}

TEST_TIMES(a_damaged_text_is_read_exactly_if_jansson_reads_it_and_it_is_written_so, SEEDS) {
    static const char BYTES[] = "\"\\{}[],:-019aefu \n\x01\x7f\xc3\xed";
    int accepted = 0;
    random_seed(row);
    for (int round = 0; round < 20 * ROUNDS; round++) {
        Buf text = buf_of(written(json_own(pool, random_object(1))));
        Buf again = buf_new(pool);
        json_t *ours = NULL;
        text.data[random_below(text.size)] = BYTES[random_below(sizeof BYTES - 1)];
        json_t *theirs = json_own(pool, json_loads(text.data, JSON_REJECT_DUPLICATES, NULL));
        const bool is_canonical =
            theirs && json_write_canonical(&again, theirs, why) && same(again.data, text.data);
        ck_assert_msg(reads(text.data, &ours) == is_canonical, "%s", text.data);
        ck_assert(!is_canonical || json_equal(ours, theirs));
        accepted += is_canonical;
    }
    ck_assert(accepted > ROUNDS && accepted < 19 * ROUNDS);
}
