/* The Test Anything Protocol, up to version 14. Subtests are indented by four spaces and come
 * before their parent's point. Only points without subtests can earn a pass. */
#include "base/text.h"
#include "examiner/cases/tally.h"

#include <ctype.h>
#include <string.h>

enum { DEEPEST = 64, STEP = 4 };

typedef enum { PLAIN, SKIP, TODO } Directive;
typedef enum { NO_PLAN, PLAN_FIRST, PLAN_LAST } PlanPlace;

typedef struct {
    PlanPlace plan;
    uint64_t planned;
    uint64_t points;
    Cases before; /* the counts when the level began */
} Level;

/* It is counted only once the lines after it have had their say. */
typedef struct {
    const char *name; /* NULL if no point waits */
    bool is_ok;
    bool is_empty; /* a suite or a file: if it has no subtests, nothing ran */
    bool may_be_file;
    Directive directive;
    Cases before; /* the counts before its subtests */
} Point;

typedef struct {
    Tally tally;
    Level levels[DEEPEST + 1];
    size_t depth;
    Point point;
    size_t yaml_indent; /* 0 outside a block */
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
    return !*text || isblank((unsigned char)*text) ? after_blanks(text) : NULL;
}

static void note_line(Tap *tap, const char *text) {
    if (!tap->point.name)
        return;
    tally_note(&tap->tally, text, strlen(text));
    tally_note(&tap->tally, "\n", 1);
}

static void settle_point(Tap *tap) {
    const Point *point = &tap->point;
    Cases *cases = tap->tally.cases;
    if (!point->name)
        return;
    if (point->directive != PLAIN) {
        cases->skipped += cases->passed - point->before.passed;
        cases->passed = point->before.passed;
    }
    if (point->directive == TODO) {
        cases->skipped += cases->failed - point->before.failed;
        cases->failed = point->before.failed;
        cases->failures.count = point->before.failures.count;
    }
    const bool has_failed = cases->failed > point->before.failed;
    const bool has_others =
        cases->passed > point->before.passed || cases->skipped > point->before.skipped;
    if (!has_failed && !point->is_ok && point->directive == PLAIN)
        tally_add(&tap->tally, CASE_FAILED, point->name);
    else if (!has_failed && !has_others)
        tally_add(&tap->tally,
                  point->directive == PLAIN && !point->is_empty ? CASE_PASSED : CASE_SKIPPED, "");
    buf_set_size(&tap->tally.message, 0);
    tap->point.name = NULL;
}

/* Bats does not escape names, and writes "# skip" only after "ok": after "not ok" that is part of
 * the name of a test that failed. */
static Directive directive_of(const char *text, bool is_ok) {
    if (strncasecmp(text, "todo", 4) == 0 && !isalnum((unsigned char)text[4]))
        return TODO;
    return (is_ok ? strncasecmp : strncmp)(text, "SKIP", 4) == 0 ? SKIP : PLAIN;
}

static void describe_point(Tap *tap, char *text) {
    Point *point = &tap->point;
    char *name = after_word(text, "-") ? after_word(text, "-") : text;
    char *end = name;
    for (char *at = name; *at; *end++ = *at++) {
        if (at[0] == '\\' && (at[1] == '\\' || at[1] == '#'))
            at++;
        else if (*at == '#' && (end == name || isblank((unsigned char)end[-1])) &&
                 (point->directive = directive_of(after_blanks(at + 1), point->is_ok)) != PLAIN)
            break;
    }
    trim_end(name, end);
    point->name = name;
    point->may_be_file = tap->depth == 0 && tally_names_script(name);
    /* Libcheck writes "FILE.c:CASE:TEST: MESSAGE". */
    char *message = strstr(name, ": ");
    if (message && memmem(name, (size_t)(message - name), ".c:", 3)) {
        *message = '\0';
        note_line(tap, message + 2);
    }
}

static bool check_plan(const Level *level, Error *error) {
    if (level->plan == NO_PLAN)
        return FAIL(error, "there is no plan, such as 1..%ju", (uintmax_t)level->points);
    if (level->planned != level->points)
        return FAIL(error, "the plan is 1..%ju, but %ju ran", (uintmax_t)level->planned,
                    (uintmax_t)level->points);
    return true;
}

static bool descend(Tap *tap, size_t depth, Error *error) {
    if (depth > DEEPEST)
        return FAIL(error, "subtests are nested too deeply");
    if (depth < tap->depth)
        return FAIL(error, "subtests have no point of their parent after them");
    while (tap->depth < depth)
        tap->levels[++tap->depth] = (Level){.before = *tap->tally.cases};
    return true;
}

static bool count_point(Tap *tap, char **text, Error *error) {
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
    *text = after_blanks(*text + (has_number ? digits : 0));
    if (number == ++level->points)
        return true;
    /* Node numbers a file's own point by its place among the files. That earns no pass. */
    tap->point.is_empty = true;
    return (tap->depth == 0 && starts_with(*text, "- ") && tally_names_script(*text + 2)) ||
           FAIL(error, "test %ju comes where %ju is due", (uintmax_t)number,
                (uintmax_t)level->points);
}

static bool read_point(Tap *tap, size_t depth, bool is_ok, char *text, Error *error) {
    settle_point(tap);
    const bool is_parent = depth + 1 == tap->depth;
    const Level *inner = &tap->levels[tap->depth];
    tap->point = (Point){.is_ok = is_ok,
                         .is_empty = is_parent,
                         .before = is_parent ? inner->before : *tap->tally.cases};
    tap->depth -= is_parent;
    if ((is_parent && !check_plan(inner, error)) || !descend(tap, depth, error) ||
        !count_point(tap, &text, error))
        return false;
    describe_point(tap, text);
    return true;
}

static bool read_plan(Tap *tap, size_t depth, uint64_t planned, Error *error) {
    settle_point(tap);
    if (!descend(tap, depth, error))
        return false;
    Level *level = &tap->levels[depth];
    if (level->plan != NO_PLAN)
        return FAIL(error, "there is a second plan");
    level->plan = level->points > 0 ? PLAN_LAST : PLAN_FIRST;
    level->planned = planned;
    return level->plan == PLAN_FIRST || check_plan(level, error);
}

static bool is_plan(const char *text, uint64_t *planned) {
    if (!starts_with(text, "1..") || !text_number(text + 3, UINT32_MAX, planned, &text))
        return false;
    return !*text || text[strspn(text, " \t")] == '#';
}

static bool read_yaml(Tap *tap, const char *line, size_t indent, Error *error) {
    Point *point = &tap->point;
    if (*line && indent < tap->yaml_indent)
        return FAIL(error, "a YAML block has no end");
    const char *text = *line ? line + tap->yaml_indent : line;
    /* These two keys are Node's. */
    point->is_empty |= same(text, "type: 'suite'");
    if (starts_with(text, "duration_ms:"))
        point->is_empty |= point->may_be_file;
    else if (same(text, "..."))
        tap->yaml_indent = 0;
    else
        note_line(tap, text);
    return true;
}

static bool read_line(Tap *tap, char *line, bool is_ended, Error *error) {
    char *text = after_blanks(line);
    const size_t indent = (size_t)(text - line);
    if (tap->yaml_indent > 0)
        return read_yaml(tap, line, indent, error);
    const bool is_aligned = indent % STEP == 0;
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
    if (passed || failed)
        return read_point(tap, indent / STEP, passed != NULL, passed ? passed : failed, error);
    if (is_aligned && is_plan(text, &planned))
        return read_plan(tap, indent / STEP, planned, error);
    if (indent > 0 && same(text, "---"))
        tap->yaml_indent = indent;
    else if (starts_with(text, "# Subtest"))
        settle_point(tap);
    else /* Libcheck's messages go on in lines with no mark. */
        note_line(tap, *text != '#' ? line : text + 1 + (text[1] == ' '));
    return true;
}

static bool read_lines(Tap *tap, char *line, Error *error) {
    for (size_t number = 1; *line; number++) {
        char *end = strchrnul(line, '\n');
        const bool is_ended = *end != '\0';
        trim_end(line, end);
        if (!read_line(tap, line, is_ended, error))
            return FAIL_WITHIN(error, "line %zu", number);
        line = end + is_ended;
    }
    if (tap->yaml_indent > 0)
        return FAIL(error, "a YAML block has no end");
    return descend(tap, 0, error) && check_plan(&tap->levels[0], error);
}

bool cases_read_tap(Pool *pool, const Buf *bytes, Cases *cases, Error *error) {
    SCOPED_POOL(local);
    Tap tap = {.tally = tally_new(pool, local, cases)};
    if (bytes->size == 0)
        return FAIL(error, "it is empty");
    char *text = pool_alloc(local, bytes->size + 1, 1);
    tally_mend(text, bytes->data, bytes->size);
    const bool is_whole =
        read_lines(&tap, text + (starts_with(text, "\xef\xbb\xbf") ? 3 : 0), error);
    settle_point(&tap);
    return is_whole;
}
