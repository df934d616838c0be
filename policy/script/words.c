#include "policy/script/words.h"

#include <string.h>

enum { DEEPEST = 200 };

/* A word that is being read. */
typedef struct {
    BashParser *parser;
    Buf text;
    BashCommands substitutions;
} WordDraft;

static bool read_piece(WordDraft *draft, bool in_quotes);

char bash_peek(const BashParser *parser) {
    if (parser->at >= parser->end)
        return '\0';
    return parser->script->text[parser->at];
}

bool bash_sees(const BashParser *parser, const char *symbol) {
    return parser->at + strlen(symbol) <= parser->end &&
           starts_with(parser->script->text + parser->at, symbol);
}

bool bash_take(BashParser *parser, const char *symbol) {
    if (!bash_sees(parser, symbol))
        return false;
    parser->at += strlen(symbol);
    return true;
}

static bool sees_process_substitution(const BashParser *parser) {
    return bash_sees(parser, "<(") || bash_sees(parser, ">(");
}

bool bash_at_word_end(const BashParser *parser) {
    return strchr(" \t\n;&|()<>", bash_peek(parser)) && !sees_process_substitution(parser);
}

bool bash_refuse(const BashParser *parser, size_t start, const char *why) {
    *parser->fault = (BashFault){{start, parser->end},
                                 why,
                                 "Mend the script's syntax; `bash -n` checks it. A long script "
                                 "can go in a file of its own."};
    return false;
}

bool bash_descend(BashParser *parser) {
    parser->depth++;
    if (parser->depth > DEEPEST)
        return bash_refuse(parser, parser->at, "is nested too deeply");
    return true;
}

static void skip_to_line_end(BashParser *parser) {
    while (!strchr("\n", bash_peek(parser)))
        parser->at++;
}

void bash_skip_blanks(BashParser *parser) {
    while (bash_take(parser, " ") || bash_take(parser, "\t") || bash_take(parser, "\\\n"))
        continue;
    if (bash_peek(parser) != '#')
        return;
    const size_t start = parser->at;
    skip_to_line_end(parser);
    VEC_PUSH(parser->pool, &parser->script->comments, (BashSpan){start, parser->at});
}

/* If a here-document is not closed, bash takes the rest of the script for its text, and runs none
 * of it. */
static bool skip_here_document(BashParser *parser, const HereDocument *document) {
    while (bash_peek(parser) != '\0') {
        while (document->strips_tabs && bash_take(parser, "\t"))
            continue;
        if (bash_take(parser, document->delimiter.text) && strchr("\n", bash_peek(parser))) {
            (void)bash_take(parser, "\n");
            return true;
        }
        skip_to_line_end(parser);
        (void)bash_take(parser, "\n");
    }
    *parser->fault =
        (BashFault){{document->delimiter.start, document->delimiter.end},
                    "opens a here-document that is never closed, so nothing after it would run",
                    "Put the closing word alone on a line, indented as the script's first line."};
    return false;
}

bool bash_skip_lines(BashParser *parser) {
    for (bash_skip_blanks(parser); bash_take(parser, "\n"); bash_skip_blanks(parser)) {
        EACH (document, parser->awaited)
            if (!skip_here_document(parser, document))
                return false;
        parser->awaited.count = 0;
    }
    return true;
}

bool bash_take_arithmetic(BashParser *parser) {
    const size_t start = parser->at;
    if (!bash_take(parser, "(("))
        return false;
    for (size_t open = 1; open > 0 && bash_peek(parser) != '\0'; parser->at++) {
        open += bash_peek(parser) == '(';
        open -= bash_peek(parser) == ')';
    }
    if (bash_take(parser, ")"))
        return true;
    parser->at = start;
    return false;
}

static void copy_byte(WordDraft *draft) {
    BashParser *parser = draft->parser;
    if (bash_peek(parser) == '\0')
        return;
    buf_add(&draft->text, parser->script->text + parser->at, 1);
    parser->at++;
}

static bool close_with(BashParser *parser, size_t start, const char *closing) {
    if (!bash_take(parser, closing))
        return bash_refuse(parser, start, "is never closed");
    return true;
}

static bool read_single_quoted(WordDraft *draft, size_t start, bool has_escapes) {
    BashParser *parser = draft->parser;
    while (!strchr("'", bash_peek(parser))) {
        if (has_escapes && bash_peek(parser) == '\\')
            copy_byte(draft);
        copy_byte(draft);
    }
    return close_with(parser, start, "'");
}

static bool read_pieces_until(WordDraft *draft, size_t start, const char *closing, bool in_quotes) {
    BashParser *parser = draft->parser;
    if (!bash_descend(parser))
        return false;
    while (!strchr(closing, bash_peek(parser)))
        if (!read_piece(draft, in_quotes))
            return false;
    parser->depth--;
    return close_with(parser, start, closing);
}

static bool read_commands(WordDraft *draft) {
    const BashCommand *list = NULL;
    if (!draft->parser->read_list(draft->parser, &list))
        return false;
    VEC_PUSH(draft->parser->pool, &draft->substitutions, list);
    buf_puts(&draft->text, BASH_OUTPUT);
    return true;
}

/* A here-document of the line around it starts only after the substitution has ended. */
static bool read_substitution(WordDraft *draft, size_t start) {
    BashParser *parser = draft->parser;
    const BashParser outer = *parser;
    memset(&parser->awaited, 0, sizeof parser->awaited);
    if (!read_commands(draft))
        return false;
    parser->awaited = outer.awaited;
    return close_with(parser, start, ")");
}

static bool read_backquoted(WordDraft *draft, size_t start) {
    BashParser *parser = draft->parser;
    const size_t outer_end = parser->end;
    while (!strchr("`", bash_peek(parser)))
        parser->at += bash_peek(parser) == '\\' ? 2 : 1;
    if (!close_with(parser, start, "`"))
        return false;

    /* Go back and read the commands, with the closing backquote as the end of the text. */
    parser->end = parser->at - 1;
    parser->at = start + 1;
    if (!read_commands(draft))
        return false;
    parser->at = parser->end + 1;
    parser->end = outer_end;
    return true;
}

/* For the (( ... )) that starts at `start`, and has just been stepped over. */
static bool read_arithmetic(WordDraft *draft, size_t start) {
    BashParser *parser = draft->parser;
    const BashParser after = *parser;
    const size_t text_size = draft->text.size;
    const size_t substitutions = draft->substitutions.count;
    if (!bash_descend(parser))
        return false;
    parser->at = start + strlen("((");
    parser->end = after.at - strlen("))");
    while (parser->at < parser->end)
        if (!read_piece(draft, true))
            return false;
    *parser = after;
    if (draft->substitutions.count > substitutions)
        VEC_PUSH(parser->pool, &parser->script->arithmetic, (BashSpan){start, after.at});
    buf_set_size(&draft->text, text_size);
    buf_puts(&draft->text, BASH_NUMBER);
    return true;
}

bool bash_read_arithmetic(BashParser *parser, size_t start, BashWord *word) {
    WordDraft draft = {.parser = parser, .text = buf_new(parser->pool)};
    if (!read_arithmetic(&draft, start))
        return false;
    *word = (BashWord){.start = start,
                       .end = parser->at,
                       .text = BASH_NUMBER,
                       .substitutions = draft.substitutions};
    return true;
}

static bool read_expansion(WordDraft *draft, size_t start, bool in_quotes) {
    BashParser *parser = draft->parser;
    if (!in_quotes && bash_take(parser, "'"))
        return read_single_quoted(draft, start, true);
    if (bash_take_arithmetic(parser))
        return read_arithmetic(draft, start + strlen("$"));
    if (bash_take(parser, "("))
        return read_substitution(draft, start);
    buf_puts(&draft->text, "$");
    if (bash_peek(parser) == '$') {
        copy_byte(draft);
    } else if (bash_peek(parser) == '{') {
        if (!read_pieces_until(draft, start, "}", false))
            return false;
        buf_puts(&draft->text, "}");
    }
    return true;
}

static void read_escape(WordDraft *draft, bool in_quotes) {
    if (bash_take(draft->parser, "\n"))
        return;
    if (in_quotes && !strchr("$`\"\\", bash_peek(draft->parser)))
        buf_puts(&draft->text, "\\");
    copy_byte(draft);
}

/* One byte, or one whole quotation or expansion. */
static bool read_piece(WordDraft *draft, bool in_quotes) {
    BashParser *parser = draft->parser;
    const size_t start = parser->at;
    if (bash_take(parser, "$"))
        return read_expansion(draft, start, in_quotes);
    if (bash_take(parser, "`"))
        return read_backquoted(draft, start);
    if (bash_take(parser, "\""))
        return read_pieces_until(draft, start, "\"", true);
    if (!in_quotes && bash_take(parser, "'"))
        return read_single_quoted(draft, start, false);
    if (bash_take(parser, "\\"))
        read_escape(draft, in_quotes);
    else
        copy_byte(draft);
    return true;
}

/* The items of an array, as in a=(b c), or the choices of a pattern, as in @(b|c). */
static bool read_parenthesized(WordDraft *draft, size_t start) {
    BashParser *parser = draft->parser;
    const bool is_array = parser->script->text[start - 1] == '=';
    for (size_t open = 1; open > 0;) {
        if (is_array && strchr(" \t\n", bash_peek(parser)) && !bash_skip_lines(parser))
            return false;
        if (bash_peek(parser) == '\0')
            return close_with(parser, start, ")");
        open += bash_peek(parser) == '(';
        open -= bash_peek(parser) == ')';
        if (!read_piece(draft, false))
            return false;
    }
    return true;
}

static bool sees_parenthesized(const BashParser *parser, size_t word_start) {
    return bash_peek(parser) == '(' && parser->at > word_start &&
           strchr("=?*+@!", parser->script->text[parser->at - 1]);
}

static bool read_unquoted_piece(WordDraft *draft) {
    BashParser *parser = draft->parser;
    const size_t start = parser->at;
    if (bash_take(parser, "<(") || bash_take(parser, ">("))
        return read_substitution(draft, start);
    if (bash_take(parser, "("))
        return read_parenthesized(draft, start);
    if ((unsigned char)bash_peek(parser) >= 0x80)
        VEC_PUSH(parser->pool, &parser->script->non_ascii, start);
    return read_piece(draft, false);
}

bool bash_read_word(BashParser *parser, BashWord *word) {
    SCOPED_POOL(local);
    const size_t start = parser->at;
    WordDraft draft = {.parser = parser, .text = buf_new(local)};
    if (bash_at_word_end(parser))
        return bash_refuse(parser, start, "stands where bash expects a word");
    while (!bash_at_word_end(parser) || sees_parenthesized(parser, start))
        if (!read_unquoted_piece(&draft))
            return false;
    *word = (BashWord){.start = start,
                       .end = parser->at,
                       .text = pool_copy(parser->pool, draft.text.data, draft.text.size),
                       .substitutions = draft.substitutions};
    return true;
}
