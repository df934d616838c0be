#include "extras/contracts/lib/format/regex.h"

#include "base/text.h"

#include <ctype.h>
#include <string.h>

enum { MOST_STEPS = 2000, DEEPEST = 16, ENDLESS = MOST_STEPS + 1 };

typedef struct {
    uint32_t low;
    uint32_t high;
} Range;

typedef enum { STEP_AMONG, STEP_NOT_AMONG, STEP_FORK, STEP_JUMP, STEP_START, STEP_END } StepKind;

struct RegexStep {
    StepKind kind;
    ptrdiff_t jump; /* from this step, so that a run of steps can be copied */
    VEC(Range) ranges;
};

typedef struct {
    Pool *pool;
    const char *at;
    size_t depth;
} Compiler;

/* Each ends with an empty range. */
static const Range DIGITS[] = {{'0', '9'}, {0}};
static const Range WORD[] = {{'0', '9'}, {'A', 'Z'}, {'a', 'z'}, {'_', '_'}, {0}};
static const Range LINE_ENDS[] = {{'\n', '\n'}, {'\r', '\r'}, {0x2028, 0x2029}, {0}};
static const Range SPACES[] = {{'\t', '\r'},
                               {' ', ' '},
                               {0xa0, 0xa0},
                               {0x1680, 0x1680},
                               {0x2000, 0x200a},
                               {0x2028, 0x2029},
                               {0x202f, 0x202f},
                               {0x205f, 0x205f},
                               {0x3000, 0x3000},
                               {0xfeff, 0xfeff},
                               {0}};

static bool compile_choice(Compiler *compiler, Regex *out);

static bool take(Compiler *compiler, const char *token) {
    if (!starts_with(compiler->at, token))
        return false;
    compiler->at += strlen(token);
    return true;
}

static void add_ranges(const Compiler *compiler, const Range *ranges, RegexStep *step) {
    for (; ranges->high; ranges++)
        VEC_PUSH(compiler->pool, &step->ranges, *ranges);
}

/* \d, \w or \s; with `is_capital`, their opposites. */
static bool take_class(Compiler *compiler, bool is_capital, RegexStep *step) {
    static const struct {
        const char *small;
        const char *capital;
        const Range *ranges;
    } CLASSES[] = {{"\\d", "\\D", DIGITS}, {"\\w", "\\W", WORD}, {"\\s", "\\S", SPACES}};
    for (size_t i = 0; i < LENGTH(CLASSES); i++) {
        if (take(compiler, is_capital ? CLASSES[i].capital : CLASSES[i].small)) {
            add_ranges(compiler, CLASSES[i].ranges, step);
            return true;
        }
    }
    return false;
}

static bool take_character(Compiler *compiler, uint32_t *character) {
    /* These escapes stand for consecutive characters, from the tab on. */
    static const char LETTERS[] = "tnvfr";
    const bool is_escaped = take(compiler, "\\");
    const char first = *compiler->at;
    if (first == '\0')
        return false;
    const size_t size = text_decode(compiler->at, strnlen(compiler->at, 4), character);
    if (size == 0)
        return false;
    compiler->at += size;
    if (!is_escaped)
        return true;

    const char *letter = strchr(LETTERS, first);
    if (letter) {
        *character = '\t' + (uint32_t)(letter - LETTERS);
        return true;
    }
    /* Any other letter or digit, as in \b or \1, has a meaning that is not implemented. */
    return !isalnum((unsigned char)first);
}

static bool compile_set(Compiler *compiler, RegexStep *step) {
    step->kind = take(compiler, "^") ? STEP_NOT_AMONG : STEP_AMONG;
    while (!take(compiler, "]")) {
        Range range = {0};
        if (take_class(compiler, false, step))
            continue;
        if (!take_character(compiler, &range.low))
            return false;
        range.high = range.low;
        /* A "-" at the end of the set is a character of its own. */
        if (starts_with(compiler->at, "-") && !starts_with(compiler->at, "-]")) {
            compiler->at++;
            if (!take_character(compiler, &range.high))
                return false;
            if (range.high < range.low)
                return false;
        }
        VEC_PUSH(compiler->pool, &step->ranges, range);
    }
    return true;
}

static bool compile_step(Compiler *compiler, RegexStep *step) {
    uint32_t character = 0;
    if (take(compiler, "["))
        return compile_set(compiler, step);
    if (take(compiler, "^")) {
        step->kind = STEP_START;
        return true;
    }
    if (take(compiler, "$")) {
        step->kind = STEP_END;
        return true;
    }

    step->kind = STEP_NOT_AMONG;
    if (take(compiler, ".")) {
        add_ranges(compiler, LINE_ENDS, step);
        return true;
    }
    if (take_class(compiler, true, step))
        return true;

    step->kind = STEP_AMONG;
    if (take_class(compiler, false, step))
        return true;
    if (strchr("*+?{", *compiler->at))
        return false;
    if (!take_character(compiler, &character))
        return false;
    VEC_PUSH(compiler->pool, &step->ranges, (Range){character, character});
    return true;
}

static bool compile_group(Compiler *compiler, Regex *out) {
    if (compiler->depth == DEEPEST)
        return false;
    compiler->depth++;
    if (!compile_choice(compiler, out))
        return false;
    compiler->depth--;
    return take(compiler, ")");
}

static bool compile_atom(Compiler *compiler, Regex *out) {
    RegexStep step = {0};
    if (take(compiler, "(?:"))
        return compile_group(compiler, out);
    if (take(compiler, "("))
        return compile_group(compiler, out);
    if (!compile_step(compiler, &step))
        return false;
    VEC_PUSH(compiler->pool, out, step);
    return true;
}

/* What follows the "{" of {N}, {N,} or {N,M}. */
static bool take_counts(Compiler *compiler, uint64_t *least, uint64_t *most) {
    if (!text_number(compiler->at, MOST_STEPS, least, &compiler->at))
        return false;
    *most = *least;
    if (take(compiler, ",")) {
        if (!text_number(compiler->at, MOST_STEPS, most, &compiler->at))
            *most = ENDLESS;
    }
    return take(compiler, "}");
}

/* How often the last atom is repeated: once, if no quantifier follows it. */
static bool take_bounds(Compiler *compiler, uint64_t *least, uint64_t *most) {
    const char sign = *compiler->at;
    *least = 1;
    *most = 1;
    if (sign == '\0' || !strchr("*+?{", sign))
        return true;
    compiler->at++;
    if (sign == '*' || sign == '?')
        *least = 0;
    if (sign == '*' || sign == '+')
        *most = ENDLESS;
    if (sign == '{' && !take_counts(compiler, least, most))
        return false;
    /* Laziness changes what is matched, but not whether anything is. */
    (void)take(compiler, "?");
    return *least <= *most;
}

static bool append(const Compiler *compiler, Regex *out, const Regex *steps) {
    EACH (step, *steps)
        VEC_PUSH(compiler->pool, out, *step);
    return out->count <= MOST_STEPS;
}

static void add_jump(const Compiler *compiler, Regex *out, StepKind kind, ptrdiff_t jump) {
    VEC_PUSH(compiler->pool, out, (RegexStep){.kind = kind, .jump = jump});
}

static bool compile_repeat(Compiler *compiler, Regex *out) {
    Regex atom = {0};
    uint64_t least = 0;
    uint64_t most = 0;
    if (!compile_atom(compiler, &atom))
        return false;
    if (!take_bounds(compiler, &least, &most))
        return false;

    /* The atom is written out once for each repeat. A fork before a copy lets it be skipped. */
    const ptrdiff_t size = (ptrdiff_t)atom.count;
    const bool loops = most == ENDLESS;
    const uint64_t copies = loops ? least + 1 : most;
    for (uint64_t i = 0; i < copies; i++) {
        if (i >= least)
            add_jump(compiler, out, STEP_FORK, size + 1 + loops);
        if (!append(compiler, out, &atom))
            return false;
    }
    if (loops)
        add_jump(compiler, out, STEP_JUMP, -size - 1);
    return true;
}

static bool compile_choice(Compiler *compiler, Regex *out) {
    Regex first = {0};
    Regex others = {0};
    while (!strchr("|)", *compiler->at))
        if (!compile_repeat(compiler, &first))
            return false;
    if (!take(compiler, "|"))
        return append(compiler, out, &first);
    if (!compile_choice(compiler, &others))
        return false;
    add_jump(compiler, out, STEP_FORK, (ptrdiff_t)first.count + 2);
    add_jump(compiler, &first, STEP_JUMP, (ptrdiff_t)others.count + 1);
    if (!append(compiler, out, &first))
        return false;
    return append(compiler, out, &others);
}

bool regex_compile(Pool *pool, const char *text, Regex *pattern) {
    Compiler compiler = {.pool = pool, .at = text};
    *pattern = (Regex){0};
    if (strlen(text) > MOST_STEPS / 2)
        return false;
    if (!compile_choice(&compiler, pattern))
        return false;
    return *compiler.at == '\0';
}

/* Marks a step, and all that it leads to without taking a character. */
static void reach(const Regex *pattern, size_t place, bool at_start, bool at_end, bool *reached) {
    if (reached[place])
        return;
    reached[place] = true;
    if (place == pattern->count)
        return;
    const RegexStep *step = &pattern->items[place];
    if (step->kind == STEP_FORK || step->kind == STEP_JUMP)
        reach(pattern, place + (size_t)step->jump, at_start, at_end, reached);
    const bool is_anchored =
        (step->kind == STEP_START && at_start) || (step->kind == STEP_END && at_end);
    if (step->kind == STEP_FORK || is_anchored)
        reach(pattern, place + 1, at_start, at_end, reached);
}

static bool step_takes(const RegexStep *step, uint32_t character) {
    EACH (range, step->ranges)
        if (range->low <= character && character <= range->high)
            return step->kind == STEP_AMONG;
    return step->kind == STEP_NOT_AMONG;
}

bool regex_search(const Regex *pattern, const char *text, size_t size) {
    SCOPED_POOL(local);
    const size_t places = pattern->count + 1;
    bool *reached = pool_alloc(local, places, sizeof(bool));
    bool *before = pool_alloc(local, places, sizeof(bool));
    reach(pattern, 0, true, size == 0, reached);
    for (size_t at = 0; at < size && !reached[pattern->count];) {
        uint32_t character = 0;
        const size_t length = text_decode(text + at, size - at, &character);
        at += length ? length : 1;
        memcpy(before, reached, places * sizeof(bool));
        memset(reached, 0, places * sizeof(bool));
        for (size_t place = 0; place < pattern->count; place++)
            if (before[place] && step_takes(&pattern->items[place], character))
                reach(pattern, place + 1, false, at == size, reached);
        /* A match may also begin here. */
        reach(pattern, 0, false, at == size, reached);
    }
    return reached[pattern->count];
}
