#include "extras/mutation/program/finder.h"

#include <ctype.h>
#include <string.h>

const char *const EDIT_KIND_NAMES[] = {"comparison", "arithmetic", "constant",
                                       "boolean",    "statement",  NULL};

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

size_t fault_reserve(Finder *finder, const char *at) {
    const Edit edit = {.offset = (size_t)(at - finder->cursor.text), .kind = EDIT_STATEMENT};
    VEC_PUSH(finder->pool, &finder->edits, edit);
    return finder->edits.count - 1;
}

void fault_fill(Finder *finder, size_t place, const char *end, const char *with) {
    Edit *edit = &finder->edits.items[place];
    const char *start = finder->cursor.text + edit->offset;
    for (const char *at = start; at < end; at++)
        if (*at == '\n' || *at == '\r')
            return;
    edit->length = (size_t)(end - start);
    edit->replacement = with;
}

void fault_add(Finder *finder, EditKind kind, const char *at, size_t length, const char *with) {
    const size_t place = fault_reserve(finder, at);
    finder->edits.items[place].kind = kind;
    fault_fill(finder, place, at + length, with);
}

void fault_swap(Finder *finder, SwapPlace place, const char *at, size_t length) {
    /* The new sign could join the next one, as in "a--b" or the start of a comment. */
    if (place == SWAP_BINARY && byte_among(at[length], "+-*/=<>&|"))
        return;
    for (const Swaps *row = SWAPS; row < SWAPS + LENGTH(SWAPS); row++)
        for (size_t i = 0; row->place == place && i < LENGTH(row->swaps); i++) {
            const char *const *swap = row->swaps[i];
            if (!swap[0] || !word_among(at, length, swap[0]))
                continue;
            for (size_t j = 1; j < LENGTH(row->swaps[i]) && swap[j]; j++)
                fault_add(finder, row->kind, at, length, swap[j]);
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

void fault_number(Finder *finder, const char *at, size_t length) {
    static const struct {
        const char *marks, *digits;
        size_t prefix;
        char highest;
    } BASES[] = {{"xX", "0123456789abcdefABCDEF_'", 2, 'f'},
                 {"bB", "01_'", 2, '1'},
                 {"oO", "01234567_'", 2, '7'},
                 {"0123456789", "01234567_'", 1, '7'},
                 {"", "0123456789_'", 0, '9'}};
    /* Python takes 00, but not 01. */
    if (!byte_among(*at, "0123456789") ||
        (finder->cursor.language->family == FAMILY_PYTHON && *at == '0' && byte_among(at[1], "0_")))
        return;
    size_t base = 0;
    while (BASES[base].prefix &&
           !(length > 1 && *at == '0' && byte_among(at[1], BASES[base].marks)))
        base++;
    const size_t prefix = BASES[base].prefix;
    size_t end = prefix;
    while (end < length && byte_among(at[end], BASES[base].digits))
        end++;
    const bool is_whole =
        end + strspn(at + end, "uUlLzZn") >= length ||
        word_among(at + end, length - end, "u8 u16 u32 u64 u128 usize i8 i16 i32 i64 i128 isize");
    if (!is_whole || end == prefix)
        return;
    const char *digits = successor(finder->pool, at + prefix, end - prefix, BASES[base].highest);
    Buf whole = buf_new(finder->pool);
    buf_add(&whole, at, prefix);
    buf_puts(&whole, digits);
    buf_add(&whole, at + end, length - end);
    fault_add(finder, EDIT_CONSTANT, at, length, whole.data);
}

Edits edits_find(Pool *pool, const Language *language, const Buf *text) {
    if (text->size == 0)
        return (Edits){0};
    Finder finder = {.pool = pool, .cursor = cursor_start(language, text)};
    if (language->family == FAMILY_SHELL)
        find_in_shell(&finder);
    else
        find_in_code(&finder);
    size_t kept = 0;
    EACH (edit, finder.edits)
        if (edit->replacement)
            finder.edits.items[kept++] = *edit;
    finder.edits.count = kept;
    return finder.edits;
}
