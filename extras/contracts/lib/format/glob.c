#include "extras/contracts/lib/format/glob.h"

#include "base/text.h"

#include <string.h>

enum { PAST_UNICODE = 0x110000 };

typedef enum { PIECE_CHARACTER, PIECE_ONE, PIECE_SET, PIECE_ANY } PieceKind;

typedef struct {
    PieceKind kind;
    uint32_t character;
    const char *text; /* of the character, or between a set's brackets */
    size_t size;
} Piece;

typedef VEC(Piece) Pieces;

/* A byte that is not UTF-8 counts as a character of its own, as in a file's name. */
static Piece character_at(const char *at) {
    Piece piece = {.kind = PIECE_CHARACTER, .text = at};
    piece.size = text_decode(at, strnlen(at, 4), &piece.character);
    if (piece.size == 0)
        return (Piece){.kind = PIECE_CHARACTER,
                       .character = PAST_UNICODE + (uint32_t)(unsigned char)*at,
                       .text = at,
                       .size = 1};
    return piece;
}

/* A set's first member may be "]". */
static const char *set_end(const char *opening) {
    const char *first = opening + 1 + (opening[1] == '!');
    if (*first == '\0')
        return NULL;
    return strchr(first + 1, ']');
}

/* A set of one, such as "[*]", is just that character. */
static Piece read_set(const char *start, const char *end) {
    const Piece first = character_at(start);
    if (start + first.size == end)
        return first;
    return (Piece){.kind = PIECE_SET, .text = start, .size = (size_t)(end - start)};
}

/* Reads one piece of a pattern, and gives the place after it. */
static const char *read_piece(const char *at, Piece *piece) {
    const char *closing = *at == '[' ? set_end(at) : NULL;
    if (closing) {
        *piece = read_set(at + 1, closing);
        return closing + 1;
    }
    *piece = character_at(at);
    if (*at == '*')
        piece->kind = PIECE_ANY;
    if (*at == '?')
        piece->kind = PIECE_ONE;
    return at + piece->size;
}

static Pieces split_pattern(Pool *pool, const char *pattern) {
    Pieces pieces = {0};
    for (const char *at = pattern; *at;) {
        Piece piece;
        at = read_piece(at, &piece);
        VEC_PUSH(pool, &pieces, piece);
    }
    return pieces;
}

static Pieces split_text(Pool *pool, const char *text) {
    Pieces pieces = {0};
    for (const char *at = text; *at;) {
        const Piece piece = character_at(at);
        at += piece.size;
        VEC_PUSH(pool, &pieces, piece);
    }
    return pieces;
}

static bool set_has(const Piece *set, uint32_t character) {
    const bool is_negated = set->text[0] == '!';
    const char *end = set->text + set->size;
    for (const char *at = set->text + is_negated; at < end;) {
        const Piece low = character_at(at);
        const char *next = at + low.size;
        const bool is_range = next + 1 < end && *next == '-';
        const Piece high = is_range ? character_at(next + 1) : low;
        if (low.character <= character && character <= high.character)
            return !is_negated;
        at = high.text + high.size;
    }
    return is_negated;
}

static bool piece_covers(const Piece *outer, const Piece *inner) {
    if (outer->kind == PIECE_ONE)
        return inner->kind != PIECE_ANY;
    if (outer->kind == PIECE_SET && inner->kind == PIECE_CHARACTER)
        return set_has(outer, inner->character);
    return outer->kind == inner->kind && outer->size == inner->size &&
           memcmp(outer->text, inner->text, inner->size) == 0;
}

/* Only the latest star is ever tried again: what an earlier one could take, this one can too. */
static bool pieces_cover(const Pieces *outer, const Pieces *inner) {
    size_t place = 0;
    size_t after_star = 0; /* the place in `outer` after its latest star, or 0 */
    size_t star_end = 0;   /* how far into `inner` that star has reached */
    for (size_t at = 0; at < inner->count;) {
        if (place < outer->count && outer->items[place].kind == PIECE_ANY) {
            place++;
            after_star = place;
            star_end = at;
        } else if (place < outer->count && piece_covers(&outer->items[place], &inner->items[at])) {
            place++;
            at++;
        } else if (after_star > 0) {
            place = after_star;
            star_end++;
            at = star_end;
        } else {
            return false;
        }
    }
    while (place < outer->count && outer->items[place].kind == PIECE_ANY)
        place++;
    return place == outer->count;
}

static bool pattern_covers(const char *pattern, const Pieces *inner) {
    SCOPED_POOL(local);
    const Pieces outer = split_pattern(local, pattern);
    return pieces_cover(&outer, inner);
}

bool globs_match(const Strings *patterns, const char *text) {
    SCOPED_POOL(local);
    if (strlen(text) > GLOB_LONGEST_TEXT)
        return false;
    const Pieces characters = split_text(local, text);
    EACH (pattern, *patterns)
        if (pattern_covers(*pattern, &characters))
            return true;
    return false;
}

bool glob_covers(const char *outer, const char *inner) {
    SCOPED_POOL(local);
    const Pieces pieces = split_pattern(local, inner);
    return pattern_covers(outer, &pieces);
}

const char *glob_escape(Pool *pool, const char *text) {
    Buf pattern = buf_new(pool);
    for (const char *at = text; *at; at++)
        if (strchr("*?[", *at))
            buf_printf(&pattern, "[%c]", *at);
        else
            buf_add(&pattern, at, 1);
    return pattern.data;
}

const char *glob_literal(Pool *pool, const char *pattern) {
    SCOPED_POOL(local);
    const Pieces pieces = split_pattern(local, pattern);
    Buf text = buf_new(pool);
    EACH (piece, pieces) {
        if (piece->kind != PIECE_CHARACTER)
            return NULL;
        buf_add(&text, piece->text, piece->size);
    }
    return text.data;
}
