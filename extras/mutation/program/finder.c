#include "extras/mutation/program/finder.h"

#include <ctype.h>
#include <string.h>

/* A swap is a word, then the one or two that take its place. */
typedef struct {
    SwapPlace place;
    EditKind kind;
    const char *swaps[12][3];
} Swaps;

/* clang-format off */
static const Swaps SWAPS[] = {
    {SWAP_BINARY, EDIT_COMPARISON,
     {{"<", "<=", ">="}, {"<=", "<", ">"}, {">", ">=", "<="}, {">=", ">", "<"},
      {"==", "!="}, {"!=", "=="}, {"===", "!=="}, {"!==", "==="}, {"is", "is not"}}},
    {SWAP_BINARY, EDIT_ARITHMETIC,
     {{"+", "-"}, {"-", "+"}, {"*", "/"}, {"/", "*"}, {"%", "/"}, {"//", "*"},
      {"+=", "-="}, {"-=", "+="}, {"*=", "/="}, {"/=", "*="}, {"%=", "/="}, {"//=", "*="}}},
    {SWAP_BINARY, EDIT_BOOLEAN, {{"&&", "||"}, {"||", "&&"}, {"and", "or"}, {"or", "and"}}},
    {SWAP_LITERAL, EDIT_BOOLEAN,
     {{"true", "false"}, {"false", "true"}, {"True", "False"}, {"False", "True"}}},
    {SWAP_TEST, EDIT_COMPARISON,
     {{"-lt", "-le", "-ge"}, {"-le", "-lt", "-gt"}, {"-gt", "-ge", "-le"}, {"-ge", "-gt", "-lt"},
      {"-eq", "-ne"}, {"-ne", "-eq"}, {"=", "!="}, {"==", "!="}, {"!=", "="},
      {"-z", "-n"}, {"-n", "-z"}}},
};
/* clang-format on */

size_t finder_reserve(Finder *finder, const char *at) {
    const Edit edit = {.offset = (size_t)(at - finder->cursor.text), .kind = EDIT_STATEMENT};
    VEC_PUSH(finder->pool, &finder->edits, edit);
    return finder->edits.count - 1;
}

void finder_fill(Finder *finder, size_t place, const char *end, const char *with) {
    Edit *edit = &finder->edits.items[place];
    const char *start = finder->cursor.text + edit->offset;
    for (const char *at = start; at < end; at++)
        if (*at == '\n' || *at == '\r')
            return;
    edit->length = (size_t)(end - start);
    edit->replacement = with;
}

void finder_add(Finder *finder, EditKind kind, const char *at, size_t length, const char *with) {
    const size_t place = finder_reserve(finder, at);
    finder->edits.items[place].kind = kind;
    finder_fill(finder, place, at + length, with);
}

void finder_add_swaps(Finder *finder, SwapPlace place, const char *at, size_t length) {
    /* The new sign could join the next one, as in "a--b" or the start of a comment. */
    if (place == SWAP_BINARY && byte_among(at[length], "+-*/=<>&|"))
        return;
    for (const Swaps *row = SWAPS; row < SWAPS + LENGTH(SWAPS); row++)
        for (size_t i = 0; row->place == place && i < LENGTH(row->swaps); i++) {
            const char *const *swap = row->swaps[i];
            if (!swap[0] || !word_among(at, length, swap[0]))
                continue;
            for (size_t j = 1; j < LENGTH(row->swaps[i]) && swap[j]; j++)
                finder_add(finder, row->kind, at, length, swap[j]);
        }
}

/* Counts in the digits themselves, which keeps base and separators and cannot overflow. */
static const char *successor(Pool *pool, const char *digits, size_t length, char highest) {
    char *next = pool_alloc(pool, length + 2, 1);
    next[0] = '1';
    memcpy(next + 1, digits, length);
    for (char *digit = next + length; digit > next; digit--) {
        if (byte_among(*digit, "_'"))
            continue;
        if (tolower((unsigned char)*digit) != highest) {
            *digit = (char)(*digit == '9' ? 'a' : *digit + 1);
            return next + 1;
        }
        *digit = '0';
    }
    return next;
}

/* How the integers of one base are written. */
typedef struct {
    const char *marks; /* what may follow the leading "0" */
    const char *digits;
    size_t prefix;
    char highest;
} NumberBase;

static const NumberBase *base_of(const char *at, size_t length) {
    static const NumberBase DECIMAL = {"", "0123456789_'", 0, '9'};
    static const NumberBase PREFIXED[] = {{"xX", "0123456789abcdefABCDEF_'", 2, 'f'},
                                          {"bB", "01_'", 2, '1'},
                                          {"oO", "01234567_'", 2, '7'},
                                          {"0123456789", "01234567_'", 1, '7'}};
    if (length <= 1 || *at != '0')
        return &DECIMAL;
    for (size_t i = 0; i < LENGTH(PREFIXED); i++)
        if (byte_among(at[1], PREFIXED[i].marks))
            return &PREFIXED[i];
    return &DECIMAL;
}

/* True for no suffix at all, too. */
static bool is_integer_suffix(const char *at, size_t length) {
    if (strspn(at, "uUlLzZn") >= length)
        return true;
    return word_among(at, length, "u8 u16 u32 u64 u128 usize i8 i16 i32 i64 i128 isize");
}

void finder_add_number(Finder *finder, const char *at, size_t length) {
    if (!byte_among(*at, "0123456789"))
        return;
    /* Python takes 00, but not 01. */
    const bool is_python = finder->cursor.language->family == FAMILY_PYTHON;
    if (is_python && *at == '0' && byte_among(at[1], "0_"))
        return;

    const NumberBase *base = base_of(at, length);
    size_t end = base->prefix;
    while (end < length && byte_among(at[end], base->digits))
        end++;
    if (end == base->prefix || !is_integer_suffix(at + end, length - end))
        return;

    Buf next = buf_new(finder->pool);
    buf_add(&next, at, base->prefix);
    buf_puts(&next, successor(finder->pool, at + base->prefix, end - base->prefix, base->highest));
    buf_add(&next, at + end, length - end);
    finder_add(finder, EDIT_CONSTANT, at, length, next.data);
}
