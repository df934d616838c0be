/* The Test Anything Protocol, up to version 14. Subtests are indented by four spaces and come
 * before their parent's point, or after it in braces, as vitest writes them. Only points without
 * subtests can earn a pass. A report may be several streams, each with a plan of its own. */
#include "base/text.h"
#include "examiner/test_report/case_names.h"
#include "examiner/test_report/colours.h"
#include "examiner/test_report/prove.h"
#include "examiner/test_report/tally.h"

#include <ctype.h>
#include <string.h>

enum { DEEPEST = 64, INDENT_STEP = 4 };

typedef enum { PLAIN, SKIP, TODO } Directive;
typedef enum { NO_PLAN, PLAN_FIRST, PLAN_LAST } PlanPlace;

/* A test point: a line that starts with "ok" or "not ok". It waits to be counted until the lines
 * after it have been read, because they can change its outcome. */
typedef struct {
    const char *name; /* NULL if no point waits */
    bool is_ok;
    bool is_empty; /* a suite or a file: if it has no subtests, nothing ran */
    bool may_be_file;
    bool is_timed;     /* as all of vitest's are, if they ran */
    bool may_be_owner; /* of subtests in braces */
    Directive directive;
    TestReport before; /* the counts before its subtests */
} Point;

typedef VEC(uint32_t) Numbers;

/* The top level of a stream, or the subtests of one point. */
typedef struct {
    PlanPlace plan;
    uint64_t planned;
    uint64_t points;
    Numbers strays;    /* the numbers that came out of order */
    Numbers due;       /* the numbers that were due in the places of the strays */
    TestReport before; /* the counts when the level began */
    Point owner;       /* the point whose brace opened the level; its name is NULL if none did */
} Level;

typedef struct {
    Pool *pool;
    bool is_first_edition;
    Tally tally;
    Level levels[DEEPEST + 1];
    size_t depth;
    Point point;
    size_t yaml_indent; /* 0 outside a block */
    bool has_version;
    bool is_from_prove;
    uint64_t prove_points; /* the points of the files since prove's last totals */
} Tap;

static char *after_blanks(char *text) {
    return text + strspn(text, " \t");
}

static void trim_end(const char *start, char *end) {
    while (end > start && isspace((unsigned char)end[-1]))
        end--;
    *end = '\0';
}

/* What follows `word` and a blank, or NULL. */
static char *after_word(char *text, const char *word) {
    if (!starts_with(text, word))
        return NULL;
    text += strlen(word);
    if (*text && !isblank((unsigned char)*text))
        return NULL;
    return after_blanks(text);
}

/* Bats does not escape "# TODO" or "# SKIP" in a name, and Node writes SKIP for a test that fails
 * after it asked to be skipped. Only the lines after such a point show that the test has failed. */
static bool shows_failure(const Point *point, const char *text) {
    text += strspn(text, " \t");
    if (starts_with(text, "(in test file ") || starts_with(text, "(from function `"))
        return true;
    return point->directive == SKIP && starts_with(text, "failureType:");
}

static void note_line(Tap *tap, const char *text) {
    if (!tap->point.name)
        return;
    if (!tap->is_first_edition && !tap->point.is_ok && shows_failure(&tap->point, text))
        tap->point.directive = PLAIN;
    tally_note(&tap->tally, text, strlen(text));
    tally_note(&tap->tally, "\n", 1);
}

/* Gives the waiting point's name and directive to the listed cases that are its subtests. */
static void name_subtests(Tap *tap) {
    const Point *point = &tap->point;
    TestReport *cases = tap->tally.cases;
    for (size_t i = point->before.named.count; i < cases->named.count; i++) {
        CaseOutcome *outcome = &cases->named.items[i].outcome;
        if (point->directive == TODO || (point->directive == SKIP && *outcome == CASE_PASSED))
            *outcome = CASE_SKIPPED;
    }
    named_group(tap->tally.pool, cases, point->before.named.count, point->name);
}

static void count_waiting_point(Tap *tap) {
    const Point *point = &tap->point;
    TestReport *cases = tap->tally.cases;
    if (!point->name)
        return;
    name_subtests(tap);

    /* Under SKIP or TODO no subtest counts as passed, and under TODO none counts as failed. */
    if (point->directive != PLAIN) {
        cases->skipped += cases->passed - point->before.passed;
        cases->passed = point->before.passed;
    }
    if (point->directive == TODO) {
        cases->skipped += cases->failed - point->before.failed;
        cases->failed = point->before.failed;
        cases->failures.count = point->before.failures.count;
    }

    /* The point is a case itself if it has no subtests, or fails while none of them does. */
    const bool has_failed = cases->failed > point->before.failed;
    const bool has_others =
        cases->passed > point->before.passed || cases->skipped > point->before.skipped;
    const bool may_pass = point->directive == PLAIN && !point->is_empty;
    if (!has_failed && !point->is_ok && point->directive == PLAIN)
        tally_add(&tap->tally, CASE_FAILED, point->name);
    else if (!has_failed && !has_others)
        tally_add(&tap->tally, may_pass ? CASE_PASSED : CASE_SKIPPED, point->name);
    buf_set_size(&tap->tally.message, 0);
    tap->point.name = NULL;
}

/* Where no version is declared, "not ok" with a SKIP is a failure, as it is to prove. */
static Directive directive_of(const Tap *tap, const char *text) {
    if (strncasecmp(text, "todo", 4) == 0 && !isalnum((unsigned char)text[4]))
        return TODO;
    if (tap->is_first_edition && starts_with(text, "SKIP"))
        return SKIP;
    const bool may_skip = tap->point.is_ok || tap->has_version;
    if (may_skip && strncasecmp(text, "skip", 4) == 0)
        return SKIP;
    return PLAIN;
}

/* Takes off what vitest puts after a name: " # time=2ms {". */
static void cut_vitest_ending(Point *point, char *text) {
    const size_t length = strlen(text);
    point->may_be_owner = length > 0 && text[length - 1] == '{';
    char *time = strstr(text, " # time=");
    if (!time)
        return;
    const char *rest = strchrnul(time + strlen(" # time="), ' ');
    point->is_timed = !*rest || same(rest, " {");
    if (point->is_timed)
        *time = '\0';
}

/* Unescapes the name in place, and ends it before any directive, which the waiting point gets. */
static void split_name(Tap *tap, char *name) {
    char *end = name;
    for (char *at = name; *at; at++) {
        const bool is_escape = at[0] == '\\' && (at[1] == '\\' || at[1] == '#');
        const bool starts_word = end == name || isblank((unsigned char)end[-1]);
        if (is_escape) {
            at++;
        } else if (*at == '#' && starts_word) {
            tap->point.directive = directive_of(tap, after_blanks(at + 1));
            if (tap->point.directive != PLAIN)
                break;
        }
        *end = *at;
        end++;
    }
    trim_end(name, end);
}

/* Reads what follows a point's number. */
static void describe_point(Tap *tap, char *text) {
    Point *point = &tap->point;
    if (!tap->is_first_edition)
        cut_vitest_ending(point, text);
    char *name = after_word(text, "-");
    if (!name)
        name = text;
    split_name(tap, name);

    point->name = name;
    point->may_be_file = tap->depth == 0 && tally_names_script(name);
    point->is_empty |= point->may_be_file && point->is_timed;

    /* Libcheck writes "FILE.c:CASE:TEST: MESSAGE". */
    char *message = strstr(name, ": ");
    if (message && memmem(name, (size_t)(message - name), ".c:", 3)) {
        *message = '\0';
        note_line(tap, message + 2);
    }
}

static int compare_numbers(const void *left, const void *right) {
    const uint32_t one = *(const uint32_t *)left;
    const uint32_t other = *(const uint32_t *)right;
    return (one > other) - (one < other);
}

/* Points may come in any order, but each number of the plan must come once. */
static bool check_numbers(Level *level, Error *error) {
    VEC_SORT(&level->strays, compare_numbers);
    for (size_t i = 0; i < level->strays.count; i++) {
        const uint32_t stray = level->strays.items[i];
        if (stray < level->due.items[i])
            return FAIL(error, "test %ju is repeated, or not in the plan", (uintmax_t)stray);
        if (stray > level->due.items[i])
            return FAIL(error, "test %ju is missing", (uintmax_t)level->due.items[i]);
    }
    return true;
}

static bool check_plan(Level *level, Error *error) {
    if (level->plan == NO_PLAN)
        return FAIL(error, "there is no plan, such as 1..%ju", (uintmax_t)level->points);
    if (level->planned != level->points)
        return FAIL(error, "the plan is 1..%ju, but %ju ran", (uintmax_t)level->planned,
                    (uintmax_t)level->points);
    return check_numbers(level, error);
}

/* Opens levels down to `depth`. Fails if a deeper level is still open. */
static bool descend(Tap *tap, size_t depth, Error *error) {
    if (depth > DEEPEST)
        return FAIL(error, "subtests are nested too deeply");
    if (depth < tap->depth && tap->levels[tap->depth].owner.name)
        return FAIL(error, "subtests have no closing brace");
    if (depth < tap->depth)
        return FAIL(error, "subtests have no point of their parent after them");
    while (tap->depth < depth) {
        tap->depth++;
        tap->levels[tap->depth] = (Level){.before = *tap->tally.cases};
    }
    return true;
}

static bool take_point_number(Tap *tap, char **text, Error *error) {
    Level *level = &tap->levels[tap->depth];
    const size_t digits = strspn(*text, "0123456789");
    const bool has_number = digits > 0 && after_word(*text + digits, "");
    uint64_t number = level->points + 1;
    const char *rest = NULL;
    if (has_number && !text_number(*text, UINT32_MAX, &number, &rest))
        return FAIL(error, "a test's number is too large");
    /* Each of libcheck's runners counts from 1, and ends with a plan of its own. */
    if (level->plan == PLAN_LAST && tap->depth == 0 && has_number && number == 1)
        *level = (Level){0};
    if (level->plan == PLAN_LAST)
        return FAIL(error, "a test follows the closing plan");

    if (has_number)
        *text += digits;
    *text = after_blanks(*text);
    level->points++;
    if (number == level->points)
        return true;

    /* Node numbers the point for a whole file by its place among the files. Such a point is
     * allowed, but is no pass. */
    if (tap->depth == 0 && starts_with(*text, "- ") && tally_names_script(*text + 2)) {
        tap->point.is_empty = true;
        return true;
    }
    if (tap->is_first_edition)
        return FAIL(error, "test %ju is out of order", (uintmax_t)number);
    VEC_PUSH(tap->pool, &level->strays, (uint32_t)number);
    VEC_PUSH(tap->pool, &level->due, (uint32_t)level->points);
    return true;
}

/* The waiting point is put aside until the closing brace, since its subtests come after it. */
static bool open_brace(Tap *tap, Error *error) {
    if (!descend(tap, tap->depth + 1, error))
        return false;
    tap->levels[tap->depth].owner = tap->point;
    tap->point = (Point){0};
    return true;
}

static bool close_brace(Tap *tap, Error *error) {
    count_waiting_point(tap);
    Level *inner = &tap->levels[tap->depth];
    tap->depth--;
    tap->point = inner->owner;
    tap->point.is_empty = true;
    tap->point.may_be_owner = false;
    return check_plan(inner, error);
}

static bool end_stream(Tap *tap, Error *error) {
    count_waiting_point(tap);
    if (!descend(tap, 0, error))
        return false;
    Level *top = &tap->levels[0];
    const bool has_begun = tap->has_version || top->plan != NO_PLAN || top->points > 0;
    if (has_begun && !check_plan(top, error))
        return false;
    tap->prove_points += top->points;
    tap->has_version = false;
    *top = (Level){0};
    return true;
}

static bool read_point(Tap *tap, size_t depth, bool is_ok, char *text, Error *error) {
    count_waiting_point(tap);
    Level *inner = &tap->levels[tap->depth];
    const bool is_parent = depth + 1 == tap->depth && !inner->owner.name;
    tap->point = (Point){.is_ok = is_ok,
                         .is_empty = is_parent,
                         .before = is_parent ? inner->before : *tap->tally.cases};

    /* A parent's point closes the level of its subtests. */
    if (is_parent) {
        tap->depth--;
        if (!check_plan(inner, error))
            return false;
    }
    if (!descend(tap, depth, error))
        return false;
    if (!take_point_number(tap, &text, error))
        return false;
    describe_point(tap, text);
    return true;
}

static bool read_plan(Tap *tap, size_t depth, uint64_t planned, Error *error) {
    count_waiting_point(tap);
    if (!descend(tap, depth, error))
        return false;
    Level *level = &tap->levels[depth];
    if (level->plan != NO_PLAN)
        return FAIL(error, "there is a second plan");
    level->plan = level->points > 0 ? PLAN_LAST : PLAN_FIRST;
    level->planned = planned;
    if (level->plan == PLAN_LAST)
        return check_plan(level, error);
    return true;
}

static bool is_plan(const char *text, uint64_t *planned) {
    if (!starts_with(text, "1.."))
        return false;
    if (!text_number(text + strlen("1.."), UINT32_MAX, planned, &text))
        return false;
    return !*text || text[strspn(text, " \t")] == '#';
}

static bool read_yaml(Tap *tap, const char *line, size_t indent, Error *error) {
    Point *point = &tap->point;
    /* Vitest does not indent the later lines of a failure's message. */
    const bool may_lack_indent = point->name && point->is_timed && !point->is_ok;
    const bool is_indented = indent >= tap->yaml_indent;
    if (*line && !is_indented && !may_lack_indent)
        return FAIL(error, "a YAML block has no end");
    const char *text = is_indented ? line + tap->yaml_indent : line;
    /* These two keys are Node's. */
    point->is_empty |= same(text, "type: 'suite'");
    if (starts_with(text, "duration_ms:"))
        point->is_empty |= point->may_be_file;
    else if (is_indented && same(text, "..."))
        tap->yaml_indent = 0;
    else
        note_line(tap, text);
    return true;
}

/* What follows the "#" of a comment, and one space. */
static const char *comment_text(const char *comment) {
    return comment[1] == ' ' ? comment + 2 : comment + 1;
}

/* `text` is `line` without its indentation. `is_ended` tells whether a line end followed. */
static bool read_tap_line(Tap *tap, const char *line, char *text, bool is_ended, Error *error) {
    const size_t indent = (size_t)(text - line);
    const bool is_aligned = indent % INDENT_STEP == 0;
    char *passed = is_aligned ? after_word(text, "ok") : NULL;
    char *failed = after_word(text, "not ok");
    uint64_t planned = 0;
    if (strncasecmp(text, "Bail out!", strlen("Bail out!")) == 0)
        return FAIL(error, "%.*s", (int)text_valid_length(text, strnlen(text, CASES_LONGEST_NAME)),
                    text);
    if (failed && !is_aligned)
        return FAIL(error, "a failed test is not indented by a multiple of four spaces");
    if (passed && !is_ended)
        return FAIL(error, "the line has no end, and may have lost a SKIP");

    if (passed)
        return read_point(tap, indent / INDENT_STEP, true, passed, error);
    if (failed)
        return read_point(tap, indent / INDENT_STEP, false, failed, error);
    if (is_aligned && is_plan(text, &planned))
        return read_plan(tap, indent / INDENT_STEP, planned, error);
    if (indent > 0 && same(text, "---"))
        tap->yaml_indent = indent;
    else if (starts_with(text, "# Subtest"))
        count_waiting_point(tap);
    else if (*text == '#')
        note_line(tap, comment_text(text));
    else /* Libcheck's messages go on in lines with no mark. */
        note_line(tap, line);
    return true;
}

static bool read_prove_line(Tap *tap, ProveLine kind, uint64_t tests, Error *error) {
    if (!end_stream(tap, error))
        return false;
    if (kind == PROVE_FILE_SKIPPED)
        tally_add(&tap->tally, CASE_SKIPPED, "");
    if (kind == PROVE_FAILED && tap->tally.cases->failed == 0)
        tally_add(&tap->tally, CASE_FAILED, "prove says \"Result: FAIL\"");
    if (kind != PROVE_TOTALS)
        return true;
    const uint64_t shown = tap->prove_points;
    tap->prove_points = 0;
    if (shown != tests)
        return FAIL(error, "prove ran %ju tests, but shows %ju; it needs -v", (uintmax_t)tests,
                    (uintmax_t)shown);
    return true;
}

/* While a stream's plan is not yet met, a line that looks like prove's is the stream's own. */
static bool is_between_streams(const Tap *tap, ProveLine kind) {
    const Level *top = &tap->levels[0];
    if (top->plan != NO_PLAN)
        return tap->depth == 0 && top->points >= top->planned;
    return tap->depth == 0 && top->points == 0 && kind != PROVE_FILE_PASSED;
}

static bool read_line(Tap *tap, char *line, bool is_ended, Error *error) {
    char *text = after_blanks(line);
    const size_t indent = (size_t)(text - line);
    if (tap->yaml_indent > 0)
        return read_yaml(tap, line, indent, error);

    uint64_t tests = 0;
    const ProveLine kind = tap->is_from_prove ? prove_read_line(line, &tests) : PROVE_OTHER;
    if (kind != PROVE_OTHER && is_between_streams(tap, kind))
        return read_prove_line(tap, kind, tests, error);

    const bool starts_stream = !tap->is_first_edition && starts_with(line, "TAP version ");
    if (starts_stream && is_between_streams(tap, kind)) {
        const bool is_whole = end_stream(tap, error);
        tap->has_version = true;
        return is_whole;
    }

    const bool is_deeper = indent == (tap->depth + 1) * INDENT_STEP;
    const bool opens_brace = tap->point.name && tap->point.may_be_owner && is_deeper;
    tap->point.may_be_owner = false;
    if (opens_brace && !open_brace(tap, error))
        return false;
    const bool is_in_braces = tap->levels[tap->depth].owner.name != NULL;
    if (is_in_braces && same(text, "}") && indent + INDENT_STEP == tap->depth * INDENT_STEP)
        return close_brace(tap, error);
    return read_tap_line(tap, line, text, is_ended, error);
}

static bool read_lines(Tap *tap, char *line, Error *error) {
    for (size_t number = 1; *line; number++) {
        char *end = strchrnul(line, '\n');
        const bool is_ended = *end != '\0';
        trim_end(line, end);
        if (!read_line(tap, line, is_ended, error))
            return FAIL_WITHIN(error, "line %zu", number);
        line = is_ended ? end + 1 : end;
    }
    if (tap->yaml_indent > 0)
        return FAIL(error, "a YAML block has no end");
    /* Prove has said that its last file ended. */
    if (tap->is_from_prove)
        return end_stream(tap, error);
    if (!descend(tap, 0, error))
        return false;
    return check_plan(&tap->levels[0], error);
}

static bool read_report(Pool *pool, const Buf *bytes, bool is_first_edition, TestReport *cases,
                        Error *error) {
    SCOPED_POOL(local);
    Tap tap = {.pool = local,
               .is_first_edition = is_first_edition,
               .tally = tally_new(pool, local, cases)};
    if (bytes->size == 0)
        return FAIL(error, "it is empty");
    const Buf plain = is_first_edition ? *bytes : colours_remove(local, bytes->data, bytes->size);
    char *text = pool_alloc(local, plain.size + 1, 1);
    tally_mend(text, plain.data, plain.size);
    if (starts_with(text, BYTE_ORDER_MARK))
        text += strlen(BYTE_ORDER_MARK);
    tap.is_from_prove = !is_first_edition && prove_wrote(text);
    const bool is_whole = read_lines(&tap, text, error);
    count_waiting_point(&tap);
    return is_whole;
}

bool cases_read_tap(Pool *pool, const Buf *bytes, TestReport *cases, Error *error) {
    return read_report(pool, bytes, false, cases, error);
}

bool cases_read_tap_first_edition(Pool *pool, const Buf *bytes, TestReport *cases, Error *error) {
    return read_report(pool, bytes, true, cases, error);
}
