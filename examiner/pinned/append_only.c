#include "examiner/pinned/append_only.h"

#include "examiner/pinned/formats/lines.h"
#include "examiner/pinned/name_list.h"

#include <ctype.h>
#include <string.h>

#define MODIFIERS "export default async pub public private protected static final abstract inline"
#define DEFINERS "def class function func fn type struct interface enum define"
#define KEYWORDS                                                                                   \
    "if elif else for while switch try catch with return exit break continue pass raise throw "    \
    "assert await yield new not true false True False None null nil"
/* Defining one of these changes what runs, though no old line names it. */
#define HOOKS                                                                                      \
    "__* init TestMain setUp* setup_* pytest* run equals fail assertEqual* assertTrue "            \
    "assertRaises*"

/* A word, or one character of punctuation. */
typedef struct {
    const char *text;
    bool is_name; /* a word that is no number, and in no string */
} Token;

typedef VEC(Token) Tokens;

typedef struct {
    size_t indent;
    const char *text; /* trimmed */
    Tokens tokens;    /* at least one */
} SourceLine;

typedef VEC(SourceLine) SourceLines;

typedef struct {
    SourceLines lines; /* of the new text */
    Map old_names;
    const CodeWords *code;
} Comparison;

static size_t word_length(const char *text) {
    size_t length = 0;
    while (isalnum((unsigned char)text[length]) || text[length] == '_')
        length++;
    return length;
}

void append_only_add_words(Pool *pool, const char *text, Map *words) {
    while (*text) {
        SCOPED_POOL(local);
        const size_t length = word_length(text);
        if (length > 0)
            (void)map_add(pool, words, pool_copy(local, text, length));
        text += length > 0 ? length : 1;
    }
}

static Tokens split_line(Pool *pool, const char *text) {
    Tokens tokens = {0};
    char quote = '\0';
    while (*text) {
        const size_t word = word_length(text);
        const size_t length = word > 0 ? word : 1;
        const bool is_name = word > 0 && !quote && !isdigit((unsigned char)*text);
        if (quote || !isspace((unsigned char)*text))
            VEC_PUSH(pool, &tokens,
                     (Token){.text = pool_copy(pool, text, length), .is_name = is_name});
        if (*text == quote)
            quote = '\0';
        else if (!quote && strchr("\"'`", *text))
            quote = *text;
        text += length;
    }
    return tokens;
}

static bool is_comment(const char *text) {
    if (starts_with(text, "//"))
        return !starts_with(text, "//go:");
    return same(text, "#") || starts_with(text, "# ");
}

/* The lines of `text`, without blank lines and comments. */
static SourceLines read_lines(Pool *pool, const char *text) {
    const Strings all = strings_split(pool, text, '\n');
    SourceLines lines = {0};
    bool is_in_comment = false;
    EACH (whole, all) {
        const char *line = line_trimmed(pool, *whole);
        /* The test of the third character tells a comment from a shell's pattern for a path. */
        const bool opens = starts_with(line, "/*") && strchr(" *", line[2]);
        if (is_in_comment || opens) {
            const char *end = strstr(line, "*/");
            is_in_comment = end == NULL;
            line = end ? end + strlen("*/") : "";
        }
        const Tokens tokens = split_line(pool, line);
        if (tokens.count > 0 && !is_comment(line))
            VEC_PUSH(pool, &lines,
                     (SourceLine){.indent = strspn(*whole, " \t"), .text = line, .tokens = tokens});
    }
    return lines;
}

/* Past the end, gives an empty token. */
static Token token_at(const Tokens *tokens, size_t place) {
    if (place >= tokens->count)
        return (Token){.text = ""};
    return tokens->items[place];
}

static bool token_is(const Tokens *tokens, size_t place, const char *text) {
    return same(token_at(tokens, place).text, text);
}

/* The place of the first such token at or after `from`, or a place past the end. */
static size_t find_token(const Tokens *tokens, size_t from, const char *text) {
    while (from < tokens->count && !token_is(tokens, from, text))
        from++;
    return from;
}

static bool is_new_name(const Comparison *comparison, Token token) {
    return token.is_name && !map_get(&comparison->old_names, token.text) &&
           !name_among(token.text, KEYWORDS " " HOOKS);
}

/* Whether the code under test has lost the word `before`, and now has the word `after`. */
static bool is_renamed(const CodeWords *code, Token before, Token after) {
    const bool is_gone = map_get(&code->before, before.text) && !map_get(&code->after, before.text);
    return is_gone && map_get(&code->after, after.text) && !isdigit((unsigned char)*after.text);
}

/* Whether `after` is the line `before`, but for renamed words and new names in a list. */
static bool keeps_line(const Comparison *comparison, const SourceLine *before,
                       const SourceLine *after) {
    const Tokens *tokens = &after->tokens;
    size_t kept = 0;
    for (size_t i = 0; i < tokens->count; i++) {
        const Token old = token_at(&before->tokens, kept);
        const Token token = tokens->items[i];
        const bool is_listed =
            token_is(tokens, i + 1, ",") || (i > 0 && token_is(tokens, i - 1, ","));
        if (same(old.text, token.text) || is_renamed(comparison->code, old, token)) {
            kept++;
            continue;
        }
        const bool extends_list =
            same(token.text, ",") || (is_listed && is_new_name(comparison, token));
        if (!extends_list)
            return false;
    }
    return kept == before->tokens.count && before->indent == after->indent;
}

/* Whether the tokens in the range bind at least one name, and only new names. Of a qualified name,
 * only the last word is bound. */
static bool binds_new_names(const Comparison *comparison, const Tokens *tokens, size_t from,
                            size_t to) {
    size_t names = 0;
    for (size_t i = from; i < to; i++) {
        const Token token = token_at(tokens, i);
        const bool qualifies = token_is(tokens, i + 1, ".") || token_is(tokens, i + 1, ":");
        if (!token.is_name || qualifies || name_among(token.text, "as type static"))
            continue;
        if (!is_new_name(comparison, token))
            return false;
        names++;
    }
    return names > 0;
}

/* Recognises a function that no keyword introduces, as in C, Java, a shell script or a JavaScript
 * class. */
static bool is_new_function(const Comparison *comparison, const SourceLine *head, size_t first) {
    const Tokens *tokens = &head->tokens;
    const size_t open = find_token(tokens, first, "(");
    if (open == first || open == tokens->count)
        return false;

    for (size_t i = first; i < open; i++) {
        const Token token = tokens->items[i];
        if (token.is_name && name_among(token.text, KEYWORDS))
            return false;
        if (!token.is_name && !strchr("*&<>[],", *token.text))
            return false;
    }

    const bool has_type = open > first + 1;
    const bool has_body = token_is(tokens, find_token(tokens, open, ")") + 1, "{");
    const bool has_one_bracket = find_token(tokens, open + 1, "(") == tokens->count;
    const bool is_definition = has_type || (has_body && has_one_bracket);
    return is_definition && is_new_name(comparison, tokens->items[open - 1]);
}

/* Whether a block only imports or defines new names. `head` is the block's first line, and `tokens`
 * are those of the whole block. */
static bool is_new_definition(const Comparison *comparison, const SourceLine *head,
                              const Tokens *tokens) {
    size_t first = token_is(tokens, 0, "#");
    while (name_among(token_at(tokens, first).text, MODIFIERS))
        first++;
    const char *word = token_at(tokens, first).text;
    const size_t next = first + 1;
    const size_t equals = find_token(tokens, first, "=");

    /* A line that is one quoted string is taken for a line among Go's imports. */
    const bool is_go_import =
        name_among(head->text, "\"?*\"") && !name_among(head->text, "\"*\"*\"");
    if (starts_with(head->text, "#include") || is_go_import)
        return true;
    if (same(word, "from"))
        return binds_new_names(comparison, tokens, find_token(tokens, next, "import") + 1,
                               tokens->count);
    if (name_among(word, "import use"))
        return binds_new_names(comparison, tokens, next, find_token(tokens, next, "from"));
    if (name_among(word, "const let var") && !token_at(tokens, next).is_name)
        return binds_new_names(comparison, tokens, next, equals);

    /* A Go method's name follows its receiver. */
    if (same(word, "func") && token_is(tokens, next, "("))
        return is_new_name(comparison, token_at(tokens, find_token(tokens, next, ")") + 1));
    if (is_new_function(comparison, head, first))
        return true;
    if (name_among(word, DEFINERS " const let var"))
        return is_new_name(comparison, token_at(tokens, next));
    if (name_among(head->text, "exports.*=* module.exports.*=*"))
        return is_new_name(comparison, token_at(tokens, equals - 1));

    const bool is_assigned = token_is(tokens, next, "=") || token_is(tokens, next, ":");
    return head->indent == 0 && is_assigned && is_new_name(comparison, token_at(tokens, first));
}

static bool is_decorator(const SourceLine *line) {
    return starts_with(line->text, "@") || starts_with(line->text, "#[");
}

/* The place after the block that starts at `start`: that line, the lines indented under it, and the
 * lines of their brackets. */
static size_t end_of_block(const SourceLines *lines, size_t start) {
    const size_t indent = lines->items[start].indent;
    size_t end = start + 1;
    for (; end < lines->count; end++) {
        const SourceLine *line = &lines->items[end];
        const bool is_bracket = line->indent == indent && strchr("{})]", *line->text);
        if (line->indent <= indent && !is_bracket)
            break;
    }
    return end;
}

/* Whether the line is a new name alone, as an item of a list. */
static bool is_new_item(const Comparison *comparison, size_t place) {
    const Tokens *tokens = &comparison->lines.items[place].tokens;
    const bool follows_comma =
        place > 0 && name_among(comparison->lines.items[place - 1].text, "*,");
    const bool is_last_item = tokens->count == 1 && follows_comma;
    const bool is_inner_item = tokens->count == 2 && token_is(tokens, 1, ",");
    return (is_last_item || is_inner_item) && is_new_name(comparison, tokens->items[0]);
}

/* The place after the addition that starts at `start`; `start` if there is none. */
static size_t skip_addition(const Comparison *comparison, size_t start) {
    SCOPED_POOL(local);
    const SourceLines *lines = &comparison->lines;
    Tokens tokens = {0};
    size_t head = start;
    if (is_new_item(comparison, start))
        return start + 1;

    while (head < lines->count && is_decorator(&lines->items[head]))
        head = end_of_block(lines, head);
    if (head == lines->count)
        return start;

    const size_t end = end_of_block(lines, head);
    for (size_t i = head; i < end; i++)
        EACH (token, lines->items[i].tokens)
            VEC_PUSH(local, &tokens, *token);
    return is_new_definition(comparison, &lines->items[head], &tokens) ? end : start;
}

bool append_only_is_all(const Buf *before, const Buf *after, const CodeWords *code) {
    SCOPED_POOL(local);
    /* The comparison would not see what follows a zero byte. */
    if (strlen(before->data) < before->size || strlen(after->data) < after->size)
        return false;

    const SourceLines old = read_lines(local, before->data);
    Comparison comparison = {.lines = read_lines(local, after->data), .code = code};
    size_t kept = 0;
    EACH (line, old)
        EACH (token, line->tokens)
            if (token->is_name)
                (void)map_add(local, &comparison.old_names, token->text);

    for (size_t place = 0; place < comparison.lines.count;) {
        const SourceLine *line = &comparison.lines.items[place];
        const bool is_kept = kept < old.count && keeps_line(&comparison, &old.items[kept], line);
        /* A new definition may have the same decorator as the next old one. */
        const bool may_be_added = !is_kept || is_decorator(line);
        const size_t end = may_be_added ? skip_addition(&comparison, place) : place;
        if (end > place) {
            place = end;
            continue;
        }
        if (!is_kept)
            return false;
        kept++;
        place++;
    }
    return kept == old.count;
}
