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
    const bool is_there = starts_with(compiler->at, token);
    compiler->at += is_there ? strlen(token) : 0;
    return is_there;
}

static void add_ranges(const Compiler *compiler, const Range *ranges, RegexStep *step) {
    for (; ranges->high; ranges++)
        VEC_PUSH(compiler->pool, &step->ranges, *ranges);
}

/* \d, \w or \s; with `is_capital`, their opposites. */
static bool take_class(Compiler *compiler, bool is_capital, RegexStep *step) {
    const Range *ranges = take(compiler, is_capital ? "\\D" : "\\d")   ? DIGITS
                          : take(compiler, is_capital ? "\\W" : "\\w") ? WORD
                          : take(compiler, is_capital ? "\\S" : "\\s") ? SPACES
                                                                       : NULL;
    if (ranges)
        add_ranges(compiler, ranges, step);
    return ranges != NULL;
}

static bool take_character(Compiler *compiler, uint32_t *character) {
    static const char LETTERS[] = "tnvfr";
    const bool is_escaped = take(compiler, "\\");
    const size_t size =
        *compiler->at ? text_decode(compiler->at, strnlen(compiler->at, 4), character) : 0;
    if (size == 0)
        return false;
    const char first = *compiler->at;
    const char *letter = is_escaped ? strchr(LETTERS, first) : NULL;
    compiler->at += size;
    if (letter)
        *character = '\t' + (uint32_t)(letter - LETTERS);
    return !is_escaped || letter || !isalnum((unsigned char)first);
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
        if (!starts_with(compiler->at, "-]") && take(compiler, "-") &&
            (!take_character(compiler, &range.high) || range.high < range.low))
            return false;
        VEC_PUSH(compiler->pool, &step->ranges, range);
    }
    return true;
}

static bool compile_step(Compiler *compiler, RegexStep *step) {
    uint32_t character = 0;
    if (take(compiler, "["))
        return compile_set(compiler, step);
    if (*compiler->at == '^' || *compiler->at == '$') {
        step->kind = *compiler->at++ == '^' ? STEP_START : STEP_END;
        return true;
    }
    step->kind = STEP_NOT_AMONG;
    if (take(compiler, "."))
        add_ranges(compiler, LINE_ENDS, step);
    if (step->ranges.count > 0 || take_class(compiler, true, step))
        return true;
    step->kind = STEP_AMONG;
    if (take_class(compiler, false, step))
        return true;
    if (strchr("*+?{", *compiler->at) || !take_character(compiler, &character))
        return false;
    VEC_PUSH(compiler->pool, &step->ranges, (Range){character, character});
    return true;
}

static bool compile_atom(Compiler *compiler, Regex *out) {
    RegexStep step = {0};
    if (take(compiler, "(?:") || take(compiler, "(")) {
        const bool is_group = ++compiler->depth <= DEEPEST && compile_choice(compiler, out);
        compiler->depth--;
        return is_group && take(compiler, ")");
    }
    if (!compile_step(compiler, &step))
        return false;
    VEC_PUSH(compiler->pool, out, step);
    return true;
}

static bool take_bounds(Compiler *compiler, uint64_t *least, uint64_t *most) {
    const char sign = *compiler->at;
    *least = sign != '*' && sign != '?';
    *most = sign == '*' || sign == '+' ? ENDLESS : 1;
    if (!sign || !strchr("*+?{", sign))
        return true;
    compiler->at++;
    if (sign == '{') {
        if (!text_number(compiler->at, MOST_STEPS, least, &compiler->at))
            return false;
        *most = *least;
        if (take(compiler, ",") && !text_number(compiler->at, MOST_STEPS, most, &compiler->at))
            *most = ENDLESS;
        if (!take(compiler, "}"))
            return false;
    }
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
    if (!compile_atom(compiler, &atom) || !take_bounds(compiler, &least, &most))
        return false;
    const ptrdiff_t size = (ptrdiff_t)atom.count;
    const bool loops = most == ENDLESS;
    for (uint64_t i = 0; i < (loops ? least + 1 : most); i++) {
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
    return append(compiler, out, &first) && append(compiler, out, &others);
}

bool regex_compile(Pool *pool, const char *text, Regex *pattern) {
    Compiler compiler = {pool, text, 0};
    *pattern = (Regex){0};
    return strlen(text) <= MOST_STEPS / 2 && compile_choice(&compiler, pattern) && !*compiler.at;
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
    if (step->kind == STEP_FORK || (step->kind == STEP_START && at_start) ||
        (step->kind == STEP_END && at_end))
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
        reach(pattern, 0, false, at == size, reached);
    }
    return reached[pattern->count];
}
