/* The table of programming languages, with what the tokenizer must know of each. */
#pragma once

#include "base/buf.h"
#include "base/vec.h"

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

typedef enum { FAMILY_C, FAMILY_PYTHON, FAMILY_SHELL } Family;

typedef enum {
    HAS_DIRECTIVES = 1 << 0,
    HAS_SPLICES = 1 << 1, /* a backslash continues even a comment */
    HAS_NESTED_COMMENTS = 1 << 2,
    HAS_GENERICS = 1 << 3,
    HAS_POINTERS = 1 << 4,
    HAS_LIFETIMES = 1 << 5,
    HAS_DIGIT_QUOTES = 1 << 6, /* 1'000 */
    HAS_REGEXES = 1 << 7,
    HAS_MARKUP = 1 << 8,
    HAS_BARE_LINES = 1 << 9,     /* a statement needs no semicolon */
    HAS_TOP_STATEMENTS = 1 << 10 /* a statement needs no function around it */
} Trait;

/* How a raw string chooses its own end: R"name(...)name" in C++, r##"..."## in Rust, or a run of
 * quotes. */
typedef enum { FENCE_NONE, FENCE_NAME, FENCE_HASHES, FENCE_QUOTES } Fence;

typedef struct {
    const char *open;
    const char *close;
    const char *hole; /* opens code inside the string, as "${" does; or NULL */
    bool is_raw;
    bool is_long; /* may hold line ends */
    Fence fence;
} Quote;

/* Each list is of words with spaces between. */
typedef struct {
    const char *extensions;
    const char *interpreters;
    Family family;
    unsigned traits;
    const Quote *quotes;  /* the first that fits is taken; ends with an empty row */
    const char *keywords; /* only words that cannot be operands, so not `true` or `this` */
} Language;

/* By the file's extension; without one, by the "#!" line in `head`, its first bytes. NULL if it is
 * in no language that we know. */
const Language *language_of(const char *path, const Buf *head);
/* A whole line, with its end, that changes nothing where it is added at the end of a file. */
const char *language_comment(const Language *language);
/* Whether the `length` bytes at `word` are one of the words of `list`, which spaces separate. */
bool word_among(const char *word, size_t length, const char *list);
