/* The lower half of the shell's parser: blanks, comments, words and here-documents. syntax.c is the
 * upper half, which reads commands. */
#pragma once

#include "policy/script/syntax_tree.h"

typedef struct {
    BashWord delimiter;
    bool strips_tabs;
} HereDocument;

typedef struct BashParser {
    Pool *pool;
    BashScript *script;
    BashFault *fault;
    /* Reads the commands of a substitution such as $(...), and stops before whatever closes it. */
    bool (*read_list)(struct BashParser *parser, const BashCommand **list);
    size_t at;
    size_t end; /* of the script, or of the backquotes that are being read */
    size_t depth;
    VEC(HereDocument) awaited; /* their text starts after the next line end */
} BashParser;

/* The next byte, or NUL at the end. */
char bash_peek(const BashParser *parser);
bool bash_sees(const BashParser *parser, const char *symbol);
/* Steps over `symbol` if it comes next. */
bool bash_take(BashParser *parser, const char *symbol);
/* Whether the next byte is no part of a word. */
bool bash_at_word_end(const BashParser *parser);
/* Records that the syntax that starts at `start` is wrong, and is false. */
MUST_CHECK bool bash_refuse(const BashParser *parser, size_t start, const char *why);
/* Counts one more level of nesting. The caller takes it off `depth` again. */
MUST_CHECK bool bash_descend(BashParser *parser);

/* Steps over blanks and a comment, up to the line's end. */
void bash_skip_blanks(BashParser *parser);
/* Likewise over line ends, and the here-documents that follow them. */
MUST_CHECK bool bash_skip_lines(BashParser *parser);
/* Steps over (( ... )) if it comes next. Two subshells that open together do not count. */
bool bash_take_arithmetic(BashParser *parser);
/* Reads the text that bash_take_arithmetic has just stepped over, which starts at `start`, to find
 * the substitutions in it. */
MUST_CHECK bool bash_read_arithmetic(BashParser *parser, size_t start, BashWord *word);
MUST_CHECK bool bash_read_word(BashParser *parser, BashWord *word);
