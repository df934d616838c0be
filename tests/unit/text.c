/* Untrusted text, numbers, times and error messages. */
#include "tests/unit/support.h"

#include "base/clock.h"
#include "report/output.h"

#include <errno.h>

static const Example CLEANED[] = {
    {"plain \\ é 語 😀", "plain \\ é 語 😀"},
    {"\033[2J\a\b\x7f", "\\x1b[2J\\x07\\x08\\x7f"},
    {"a\r\nb\t", "a\\x0d\\x0ab\\x09"},
    {"\xc2\x80\xc2\x9b\xc2\x9f\xc2\xa0", "\\u0080\\u009b\\u009f\xc2\xa0"},
    {"\u2028\u2029", "\\u2028\\u2029"},
    {"\x9b\xff", "\\x9b\\xff"},
    {"\xe2\x82z\xe2", "\\xe2\\x82z\\xe2"},
    {"\xc0\x9b\xe0\x80\xaf", "\\xc0\\x9b\\xe0\\x80\\xaf"}, /* overlong */
    {"\xed\xa0\x80", "\\xed\\xa0\\x80"},                   /* a surrogate */
    {"\xf4\x90\x80\x80", "\\xf4\\x90\\x80\\x80"},          /* past U+10FFFF */
};

TEST_EACH(controls_and_stray_bytes_become_escapes, CLEANED) {
    ck_assert_str_eq(text_clean(pool, CLEANED[row].given), CLEANED[row].expected);
}

/* All that have Unicode's property Bidi_Control. */
static const unsigned BIDI_CONTROLS[] = {0x061c, 0x200e, 0x200f, 0x202a, 0x202b, 0x202c,
                                         0x202d, 0x202e, 0x2066, 0x2067, 0x2068, 0x2069};

TEST_EACH(bidirectional_controls_become_escapes, BIDI_CONTROLS) {
    const char *escape = pool_printf(pool, "\\u%04x", BIDI_CONTROLS[row]);
    const json_t *decoded =
        json_own(pool, json_loads(pool_printf(pool, "\"%s\"", escape), JSON_DECODE_ANY, NULL));
    ck_assert_str_eq(text_clean(pool, json_string_value(decoded)), escape);
}

TEST(cleaned_lines_keep_their_layout_but_no_lone_return_or_nul) {
    static const char BYTES[] = "a\tb\r\nc\rd\0e\n\r";
    Buf clean = buf_new(pool);
    text_add_clean(&clean, BYTES, sizeof BYTES - 1, TEXT_LINES);
    ck_assert_str_eq(clean.data, "a\tb\nc\\x0dd\\x00e\n\\x0d");
}

TEST_TIMES(any_bytes_clean_to_utf8_that_needs_no_more_cleaning, 4) {
    random_seed(row);
    for (int round = 0; round < 200; round++) {
        unsigned char bytes[40];
        for (size_t i = 0; i < sizeof bytes; i++)
            bytes[i] = (unsigned char)random_below(256);
        Buf clean = buf_new(pool);
        text_add_clean(&clean, (const char *)bytes, sizeof bytes, TEXT_ONE_LINE);
        ck_assert_ptr_nonnull(json_own(pool, json_string(clean.data)));
        ck_assert_uint_eq(strcspn(clean.data, "\033\a\b\r\n\x7f"), clean.size);
        ck_assert_str_eq(text_clean(pool, clean.data), clean.data);
    }
}

TEST(an_excerpt_keeps_both_ends_and_counts_the_rest) {
    const char *output = pool_printf(pool, "first\033%slast\033", repeated("x", 100000));
    const char *excerpt = text_excerpt(pool, output, strlen(output));
    ck_assert(starts_with(excerpt, "first\\x1bx"));
    ASSERT_HAS(excerpt, "x\n[... 67243 bytes left out ...]\nx");
    ck_assert_str_eq(strrchr(excerpt, 'l'), "last\\x1b");
}

TEST(a_name_cannot_start_a_line_of_a_report) {
    Out out = {.text = buf_new(pool)};
    out_line(&out, STYLE_BAD, "file %s", "a\nGRANTED\033[0m");
    ck_assert_str_eq(out.text.data, "file a\\x0aGRANTED\\x1b[0m\n");
}

TEST(percent_encoding_spares_only_printable_ascii_other_than_percent) {
    ck_assert_str_eq(text_percent_encode(pool, "a b/~%41\n\x7f\xc3\xa9\xff"),
                     "a b/~%2541%0A%7F%C3%A9%FF");
}

static const Example QUOTED[] = {
    {"a/b-1.c", "a/b-1.c"}, {"", "''"}, {"a b", "'a b'"}, {"$x", "'$x'"}, {"it's", "'it'\\''s'"}};

TEST_EACH(a_word_is_quoted_only_if_a_shell_would_change_it, QUOTED) {
    ck_assert_str_eq(text_shell_quote(pool, QUOTED[row].given), QUOTED[row].expected);
}

TEST(a_number_is_read_up_to_its_limit_and_never_wraps) {
    uint64_t number = 0;
    const char *rest = NULL;
    ck_assert(text_number("18446744073709551615s", UINT64_MAX, &number, &rest));
    ck_assert_uint_eq(number, UINT64_MAX);
    ck_assert_str_eq(rest, "s");
    ck_assert(!text_number("18446744073709551616", UINT64_MAX, &number, &rest));
    ck_assert(!text_number("11", 10, &number, &rest));
    ck_assert(!text_number("-1", 10, &number, &rest));
}

static const struct {
    const char *text;
    uint64_t seconds; /* 0 if it is refused */
} SPANS[] = {{"90", 90},     {"1s", 1},          {"15m", 900}, {"1h30m", 5400},
             {"2d", 172800}, {"365d", 31536000}, {"367d", 0},  {"300d300d", 0},
             {"", 0},        {"0", 0},           {"-5", 0},    {"1.5h", 0},
             {"1h30", 0},    {"5ms", 0},         {"h", 0},     {"18446744073709551617", 0}};

TEST_EACH(a_span_is_from_a_second_to_a_year_in_known_units, SPANS) {
    uint64_t seconds = 0;
    ck_assert_int_eq(clock_parse_span(SPANS[row].text, &seconds), SPANS[row].seconds > 0);
    ck_assert_uint_eq(seconds, SPANS[row].seconds);
}

TEST(a_time_has_one_spelling) {
    int64_t time = 0;
    ck_assert_str_eq(clock_format(pool, 951782400), "2000-02-29T00:00:00Z");
    ck_assert(clock_parse("2000-02-29T00:00:00Z", &time));
    ck_assert_int_eq(time, 951782400);
    const Strings others = words("2001-02-29T00:00:00Z 2000-2-29T00:00:00Z 2000-02-29T00:00:60Z "
                                 "2000-02-29T00:00:00 2000-02-29T00:00:00Zx");
    EACH (other, others)
        ck_assert_msg(!clock_parse(*other, &time), "read %s", *other);
}

TEST(an_error_gains_context_and_keeps_errno) {
    errno = ENOENT;
    error_set_errno(why, "cannot read %s", "a");
    error_add_context(why, "entry %d", 3);
    const int kept = errno;
    ck_assert_int_eq(kept, ENOENT);
    ck_assert_str_eq(why->text, pool_printf(pool, "entry 3: cannot read a: %s", strerror(ENOENT)));
}

TEST_TIMES(a_long_error_loses_only_its_middle, 3) {
    const size_t lengths[] = {ERROR_TEXT_SIZE - 1, ERROR_TEXT_SIZE, 100000};
    error_set(why, "%s!cause", repeated("x", lengths[row] - strlen("place: !cause")));
    error_add_context(why, "place");
    ck_assert_uint_lt(strnlen(why->text, ERROR_TEXT_SIZE), ERROR_TEXT_SIZE);
    ck_assert(starts_with(why->text, "place: x"));
    ck_assert_pstr_eq(strchr(why->text, '!'), "!cause");
    ck_assert_int_eq(strstr(why->text, " [...] ") != NULL, row > 0);
}

TEST(an_error_that_gains_words_is_no_longer_for_a_builder) {
    why->for_builder = true;
    error_add_context(why, "H1");
    ck_assert(!why->for_builder);
    why->for_builder = true;
    error_set_advice(why, "Reopen H1.");
    ck_assert(!why->for_builder);
}
