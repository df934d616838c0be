#include "examiner/test_report/printed_counts.h"

#include "examiner/test_report/tally.h"

#include <ctype.h>
#include <string.h>

enum { LONGEST_LINE = 512, MOST_DIGITS = 9 };

typedef enum {
    NOTHING,   /* the runner has spoken, but of no test that passed */
    PASSED,    /* so many tests passed */
    TOTAL,     /* so many passed, unless other lines take them back */
    TAKE_BACK, /* so many of a total did not run after all */
} Meaning;

/* In a pattern, "*" is any text, "@" is the count, and "~" is a number to subtract from it. Without
 * "@" the count is 1. A row with no runner can only show that tests passed. */
typedef struct {
    const char *runner;
    const char *pattern;
    Meaning meaning;
} Row;

/* The first row that matches a line holds. */
static const Row ROWS[] = {
    {"unittest", "Ran @ test* in *s", TOTAL},
    {NULL, "OK (*skipped=@*)", TAKE_BACK},
    {NULL, "* ... ok", PASSED},
    {"pytest", "no tests ran in *s", NOTHING},
    {"pytest", "=*= no tests ran in *s =*", NOTHING},

    {"go test", "? * [no test files]", NOTHING},
    {"go test", "ok * [no tests to run]", NOTHING},
    {"go test", "ok * (cached)*", TOTAL},
    {"go test", "ok * *.*s", TOTAL},
    {"go test", "ok * *.*s coverage: *", TOTAL},
    {"go test", "* coverage: 0.0% of statements", NOTHING},
    {"go test", "testing: warning: no tests to run", TAKE_BACK},
    {NULL, "--- SKIP: *", TAKE_BACK},
    {NULL, "--- PASS: *", PASSED},
    {NULL, "Benchmark* @ * ns/op*", PASSED},
    {NULL, "fuzz: elapsed: *execs: @ *", PASSED},
    {NULL, "{*\"Action\":\"pass\",*\"Test\":*", PASSED},
    {"go test", "{*\"Action\":\"*\",\"Package\":*", NOTHING},
    {"gotestsum", "DONE @ test*, ~ skipped*", PASSED},
    {"gotestsum", "DONE @ test* in *s", PASSED},

    /* A target with a harness of its own is announced too, but prints no result. */
    {NULL, "Running * (*/deps/*)", TOTAL},
    {NULL, "Doc-tests *", TOTAL},
    {"cargo test", "test result: ok. 0 passed; * 0 measured;*", TAKE_BACK},
    {NULL, "test result: ok. *", PASSED},

    {"node --test", "# pass @", TOTAL},
    {"node --test", "\u2139 pass @", TOTAL},
    {"jest", "No tests found, exiting with code 0", NOTHING},
    {"jest", "Test Suites: * total", NOTHING},
    {"vitest", "No test files found, exiting with code 0", NOTHING},
    {"vitest", "Test Files * (*)", NOTHING},
    {"mocha", "@ passing (*s)", PASSED},
    {"mocha", "@ passing (*m)", PASSED},

    {"ctest", "No tests were found!!!", NOTHING},
    {"ctest", "No test configuration file found!", NOTHING},
    {"ctest", "*/* Test #*: * Passed * sec", PASSED},
    {"ctest", "*/* Test #*: *Skipped * sec", NOTHING},
    {"meson test", "No tests defined.", NOTHING},
    {"meson test", "Unexpected Pass: @", NOTHING},
    {NULL, "Ok: @", PASSED},
    {"GoogleTest", "[ PASSED ] @ test*.", PASSED},
    {"check", "*%: Checks: @, Failures: *", PASSED},

    {"Maven", "[INFO] No tests to run.", NOTHING},
    {"Maven", "*Tests run: @, Failures: *, Skipped: ~*", PASSED},
    {"RSpec", "@ example*, 0 failures, ~ pending", PASSED},
    {"RSpec", "@ example*, 0 failures", PASSED},
    {"Minitest", "@ runs, * assertions, * ~ skips", PASSED},
    {"PHPUnit", "No tests executed!", NOTHING},
    {"PHPUnit", "Tests: @, Assertions: *Skipped: ~*", PASSED},
    {"PHPUnit", "Tests: @, Assertions: *", PASSED},
    {NULL, "OK (@ test*", PASSED},

    {"prove", "Files=*, Tests=@, *", PASSED},
    {"bats", "@ test*, 0 failures, ~ skipped*", PASSED},
    {"bats", "@ test*, 0 failures*", PASSED},
    {"a TAP runner", "1..0", NOTHING},
    {"a TAP runner", "1..0 #*", NOTHING},
    {"a TAP runner", "ok *# skip*", NOTHING},
    {"a TAP runner", "ok *# SKIP*", NOTHING},
    {NULL, "ok @*", PASSED},

    {NULL, "*@ passed*", PASSED},
    {NULL, "*@ tests passed*", PASSED},
    {"pytest", "@ skipped* in *.*s*", NOTHING},
    {"pytest", "=*= @ skipped* in *.*s* =*", NOTHING},
};

typedef struct {
    int64_t count;
    int64_t less;
} Numbers;

/* Gives what follows the number, or NULL if `text` starts with none. */
static const char *after_number(const char *text, int64_t *number) {
    const char *at = text;
    *number = 0;
    for (; isdigit((unsigned char)*at) && at < text + MOST_DIGITS; at++)
        *number = *number * 10 + (*at - '0');
    return at > text ? at : NULL;
}

/* Matches one character of a pattern, other than a star. Gives the rest of the text, or NULL. */
static const char *match_one(char sign, const char *text, Numbers *numbers) {
    if (sign == '@')
        return after_number(text, &numbers->count);
    if (sign == '~')
        return after_number(text, &numbers->less);
    if (sign == '\0' || sign != *text)
        return NULL;
    return text + 1;
}

/* Only the latest star is ever tried again, so a hostile line cannot make this slow. */
static bool matches(const char *pattern, const char *text, Numbers *numbers) {
    const char *after_star = NULL;
    const char *star_end = NULL;
    *numbers = (Numbers){.count = 1};
    while (*pattern || *text) {
        if (*pattern == '*') {
            pattern++;
            after_star = pattern;
            star_end = text;
            continue;
        }
        text = match_one(*pattern, text, numbers);
        if (text) {
            pattern++;
        } else if (after_star && *star_end) {
            /* Let the star take one more byte, and try again from there. */
            star_end++;
            pattern = after_star;
            text = star_end;
        } else {
            return false;
        }
    }
    return true;
}

/* Copies the start of a line without its colours, and with one space between its words. */
static void copy_plain(char *plain, const char *at, const char *end) {
    size_t size = 0;
    for (; at < end && size < LONGEST_LINE; at++) {
        if (*at == '\x1b') {
            while (at + 1 < end && !isalpha((unsigned char)*at))
                at++;
        } else if ((unsigned char)*at > ' ') {
            plain[size++] = *at;
        } else if (size > 0 && plain[size - 1] != ' ') {
            plain[size++] = ' ';
        }
    }
    if (size > 0 && plain[size - 1] == ' ')
        size--;
    plain[size] = '\0';
}

/* Node counts a file in which no test ran as one that passed: "ok 1 - FILE" or "✔ FILE (9ms)". */
static bool is_node_file(const char *line) {
    static const char TICK[] = "\u2714 ";
    const char *dash = strstr(line, " - ");
    if (starts_with(line, "ok ") && dash)
        return tally_names_script(dash + strlen(" - "));
    const char *time = strrchr(line, '(');
    if (!starts_with(line, TICK) || !time || time <= line + strlen(TICK))
        return false;
    char name[LONGEST_LINE + 1] = "";
    copy_plain(name, line + strlen(TICK), time);
    return tally_names_script(name);
}

/* Unittest prints a dot for each pass, and then a line of dashes. Its counts alone cannot show that
 * a test passed, because a skipped class adds to the skips but not to the tests. */
static bool is_unittest_progress(const char *line) {
    return line[strspn(line, ".sx")] == '\0' && strchr(line, '.');
}

/* make prints one of these if a folder has the target's name, or if the target has no recipe. */
static bool is_idle_make(const char *line) {
    static const char *const PATTERNS[] = {
        "make: Nothing to be done for 'test*'.", "make: Nothing to be done for 'check'.",
        "make: 'test' is up to date.", "make: 'tests' is up to date.",
        "make: 'check' is up to date."};
    Numbers numbers;
    for (size_t i = 0; i < LENGTH(PATTERNS); i++)
        if (matches(PATTERNS[i], line, &numbers))
            return true;
    return false;
}

typedef struct {
    const char *runner;
    bool ends_with_idle_make; /* a later line may come from a program of that name */
    bool has_pass;
    bool follows_progress;
    int64_t total;
} Reading;

static void read_line(Reading *reading, const char *line) {
    if (!starts_with(line, "make: Leaving directory"))
        reading->ends_with_idle_make = is_idle_make(line);
    if (is_node_file(line)) {
        reading->total--;
        return;
    }
    reading->has_pass |= reading->follows_progress && starts_with(line, "-----");
    reading->follows_progress = is_unittest_progress(line);
    for (const Row *row = ROWS; row < ROWS + LENGTH(ROWS); row++) {
        Numbers numbers;
        if (!matches(row->pattern, line, &numbers))
            continue;
        const int64_t count = numbers.count - numbers.less;
        if (row->runner)
            reading->runner = row->runner;
        if (row->meaning == PASSED)
            reading->has_pass |= count > 0;
        else if (row->meaning == TOTAL)
            reading->total += count;
        else if (row->meaning == TAKE_BACK)
            reading->total -= count;
        return;
    }
}

const char *printed_counts_idle_runner(const Buf *output) {
    const char *const end = output->data + output->size;
    Reading reading = {0};
    for (const char *line = output->data; line < end && !reading.has_pass;) {
        const char *newline = memchr(line, '\n', (size_t)(end - line));
        const char *next = newline ? newline + 1 : end;
        char plain[LONGEST_LINE + 1] = "";
        copy_plain(plain, line, next);
        if (*plain)
            read_line(&reading, plain);
        line = next;
    }
    if (reading.ends_with_idle_make)
        reading.runner = "make";
    if (reading.has_pass || reading.total > 0)
        return NULL;
    return reading.runner;
}
