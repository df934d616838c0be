#include "examiner/sandbox/shell_syntax.h"

#include "base/buf.h"
#include "base/path.h"

#include <ctype.h>
#include <string.h>

enum { DEEPEST_SUBSTITUTION = 32 };

#define NAME_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_"

typedef struct {
    Pool *pool;
    const char *at;
    ShellScript script;
    Strings documents; /* the delimiters of the here-documents that start on the next line */
    size_t depth;      /* of substitutions */
    size_t branches;   /* open ones, of ifs and cases */
    size_t cases;
    const char *function; /* the one that is being defined, or NULL */
    size_t braces;        /* open ones, in that */
    bool in_backquotes;
} Parser;

static void parse_list(Parser *parser, char end);

bool shell_word_among(const char *word, const char *list) {
    const size_t length = strlen(word);
    for (const char *at = list; *at; at += strspn(at, " ")) {
        const size_t size = strcspn(at, " ");
        if (size == length && memcmp(at, word, size) == 0)
            return true;
        at += size;
    }
    return false;
}

static bool take(Parser *parser, const char *text) {
    if (!starts_with(parser->at, text))
        return false;
    parser->at += strlen(text);
    return true;
}

/* From an opening bracket to just after its partner. */
static void skip_brackets(Parser *parser, char opening, char closing) {
    size_t open = 0;
    do {
        open += *parser->at == opening;
        open -= *parser->at == closing;
        parser->at++;
    } while (open > 0 && *parser->at);
}

static void parse_substitution(Parser *parser, char end) { // NOLINT(misc-no-recursion): bounded
    if (parser->depth == DEEPEST_SUBSTITUTION) {
        parser->at += strlen(parser->at);
        return;
    }
    const bool was_in_backquotes = parser->in_backquotes;
    parser->in_backquotes = end == '`';
    parser->depth++;
    parse_list(parser, end);
    parser->depth--;
    parser->in_backquotes = was_in_backquotes;
}

/* False if no expansion starts here that needs more than its characters copied. */
static bool read_expansion(Parser *parser, Buf *word) { // NOLINT(misc-no-recursion)
    const char *start = parser->at;
    if (starts_with(start, "${") || starts_with(start, "$((")) {
        parser->at++;
        skip_brackets(parser, start[1], start[1] == '{' ? '}' : ')');
        buf_add(word, start, (size_t)(parser->at - start));
        return true;
    }
    if (take(parser, "$("))
        parse_substitution(parser, ')');
    else if (!parser->in_backquotes && take(parser, "`"))
        parse_substitution(parser, '`');
    else
        return false;
    buf_puts(word, "$()");
    return true;
}

static void read_character(Parser *parser, Buf *word) {
    if (take(parser, "\\\n"))
        return;
    if (parser->at[0] == '\\' && parser->at[1] != '\0')
        parser->at++;
    buf_add(word, parser->at++, 1);
}

static void read_quoted(Parser *parser, const char *quote, // NOLINT(misc-no-recursion)
                        Buf *word) {
    while (*parser->at && !take(parser, quote))
        if (*quote == '\'' || !read_expansion(parser, word))
            read_character(parser, word);
}

static void read_literal(Parser *parser, Buf *word) {
    const size_t length = strcspn(parser->at, "'");
    buf_add(word, parser->at, length);
    parser->at += length;
    (void)take(parser, "'");
}

static bool ends_word(const Parser *parser) {
    const char next = *parser->at;
    return next == '\0' || strchr(" \t\n;&|()<>", next) || (next == '`' && parser->in_backquotes);
}

static const char *read_word(Parser *parser) { // NOLINT(misc-no-recursion)
    Buf word = buf_new(parser->pool);
    parser->at += strspn(parser->at, " \t");
    while (!ends_word(parser)) {
        if (take(parser, "$'"))
            read_quoted(parser, "'", &word);
        else if (take(parser, "\""))
            read_quoted(parser, "\"", &word);
        else if (take(parser, "'"))
            read_literal(parser, &word);
        else if (!read_expansion(parser, &word))
            read_character(parser, &word);
        /* An array, as in a=(1 2), or an extended pattern. */
        if (*parser->at == '(' && strchr("=?*+@", parser->at[-1]))
            skip_brackets(parser, '(', ')');
    }
    return word.data;
}

static void skip_documents(Parser *parser) {
    EACH (delimiter, parser->documents)
        for (bool is_last = false; *parser->at && !is_last;) {
            const char *line = parser->at + strspn(parser->at, "\t");
            const size_t length = strcspn(line, "\n");
            is_last = length == strlen(*delimiter) && starts_with(line, *delimiter);
            parser->at = line + length;
            (void)take(parser, "\n");
        }
    parser->documents.count = 0;
}

static bool read_redirection(Parser *parser, ShellCommand *command) { // NOLINT(misc-no-recursion)
    const char *sign = parser->at + strspn(parser->at, "0123456789&");
    if ((*sign != '<' && *sign != '>') || starts_with(parser->at, "&&"))
        return false;
    parser->at = sign;
    if (take(parser, "<(") || take(parser, ">(")) {
        parse_substitution(parser, ')');
        return true;
    }
    const bool is_string = take(parser, "<<<");
    const bool is_document = take(parser, "<<-") || take(parser, "<<");
    parser->at += strspn(parser->at, "<>&|");
    const char *target = read_word(parser);
    if (is_document)
        VEC_PUSH(parser->pool, &parser->documents, target);
    if (is_string || is_document)
        command->follows_a_pipe = true;
    else if (*sign == '<')
        VEC_PUSH(parser->pool, &command->inputs, target);
    else
        VEC_PUSH(parser->pool, &command->outputs, target);
    return true;
}

static bool is_assignment(const char *word) {
    const char *after = word + strspn(word, NAME_CHARACTERS);
    return after > word && (*after == '=' || starts_with(after, "+="));
}

/* In [[ ]], operators and brackets are operands. */
static void skip_test(Parser *parser) { // NOLINT(misc-no-recursion)
    while (*parser->at && !same(read_word(parser), "]]"))
        parser->at += *parser->at != '\0';
}

static void begin_function(Parser *parser, const char *name) {
    VEC_PUSH(parser->pool, &parser->script.functions, name);
    if (!parser->function)
        parser->function = name;
}

static void follow_braces(Parser *parser, const char *word) {
    if (parser->function && same(word, "{"))
        parser->braces++;
    if (parser->braces > 0 && same(word, "}") && --parser->braces == 0)
        parser->function = NULL;
}

/* False if the word is none. The condition of an if is in no branch of it. */
static bool take_keyword(Parser *parser, const char *word) { // NOLINT(misc-no-recursion)
    const bool closes = shell_word_among(word, "fi esac elif");
    if (shell_word_among(word, "then case"))
        parser->branches++;
    if (closes && parser->branches > 0)
        parser->branches--;
    parser->cases += same(word, "case");
    parser->cases -= same(word, "esac") && parser->cases > 0;
    if (same(word, "[["))
        skip_test(parser);
    if (same(word, "function"))
        begin_function(parser, read_word(parser));
    follow_braces(parser, word);
    return closes || shell_word_among(word, "if then else while until do done ! { } [[ function");
}

static void add_word(Parser *parser, ShellCommand *command) { // NOLINT(misc-no-recursion)
    const char *word = read_word(parser);
    const bool is_first = command->words.count == 0;
    if (is_first && is_assignment(word)) {
        VEC_PUSH(parser->pool, &command->variables, word);
        return;
    }
    /* Like what follows "||", the condition of an elif is tried only if another has failed. */
    command->is_fallback |= is_first && same(word, "elif");
    if (is_first && take_keyword(parser, word))
        return;
    command->is_in_branch = parser->branches > 0;
    command->function = parser->function;
    VEC_PUSH(parser->pool, &command->words, word);
}

static void end_command(Parser *parser, ShellCommand *command) {
    if (command->words.count + command->variables.count == 0)
        return;
    VEC_PUSH(parser->pool, &parser->script.commands, *command);
    *command = (ShellCommand){0};
}

static void read_separator(Parser *parser, ShellCommand *command) {
    if (command->words.count == 1 && *parser->at == '(') {
        begin_function(parser, command->words.items[0]);
        *command = (ShellCommand){0};
    }
    end_command(parser, command);
    if (take(parser, "||"))
        command->is_fallback = true;
    else if (take(parser, "|"))
        command->follows_a_pipe = true;
    else if (take(parser, "\n"))
        skip_documents(parser);
    else
        parser->at++;
}

static void parse_list(Parser *parser, char end) { // NOLINT(misc-no-recursion)
    const size_t outer_cases = parser->cases;
    ShellCommand command = {0};
    size_t subshells = 0;
    while (*parser->at) {
        const char next = *parser->at;
        const bool may_end = subshells == 0 && parser->cases <= outer_cases;
        if (next == end && may_end) {
            parser->at++;
            break;
        }
        if (next == ' ' || next == '\t' || starts_with(parser->at, "\\\n")) {
            parser->at += next == '\\' ? 2 : 1;
        } else if (next == '#') {
            parser->at += strcspn(parser->at, "\n");
        } else if (starts_with(parser->at, "((")) {
            skip_brackets(parser, '(', ')');
        } else if (read_redirection(parser, &command)) {
            continue;
        } else if (ends_word(parser)) {
            subshells += next == '(';
            subshells -= next == ')' && subshells > 0;
            read_separator(parser, &command);
        } else {
            add_word(parser, &command);
        }
    }
    end_command(parser, &command);
}

ShellScript shell_parse(Pool *pool, const char *text) {
    Parser parser = {.pool = pool, .at = text};
    parse_list(&parser, '\0');
    return parser.script;
}

static bool is_wrapper(const char *word) {
    return shell_word_among(path_name(word), "env exec command time timeout nice nohup setsid "
                                             "stdbuf xargs warrant-run");
}

/* Any other option may take a value, which would be mistaken for the program. */
static bool is_wrappers_own(const char *word) {
    const bool has_its_value = starts_with(word, "--") && strchr(word, '=');
    return has_its_value || isdigit((unsigned char)*word) ||
           shell_word_among(word, "-- -0 -r -n1 -oL -o0");
}

Strings shell_unwrap(Pool *pool, const Strings *words, Strings *variables) {
    size_t first = 0;
    for (; first < words->count; first++) {
        const char *word = words->items[first];
        if (first > 0 && is_assignment(word))
            VEC_PUSH(pool, variables, word);
        else if (!is_wrapper(word) && !(first > 0 && is_wrappers_own(word)))
            break;
    }
    if (first == words->count || *words->items[first] == '-')
        return (Strings){0};
    return (Strings){.items = words->items + first, .count = words->count - first};
}

bool shell_is_named(const char *program) {
    return shell_word_among(path_name(program), "sh bash dash ash ksh zsh");
}

const char *shell_inline_script(const Strings *words) {
    if (words->count == 0 || !shell_is_named(words->items[0]))
        return NULL;
    bool is_inline = false;
    for (size_t i = 1; i < words->count; i++) {
        const char *word = words->items[i];
        if (*word != '-')
            return is_inline ? word : NULL;
        if (word[1] == '-')
            continue;
        is_inline |= strchr(word, 'c') != NULL;
        i += strpbrk(word, "oO") != NULL; /* as in -eo pipefail */
    }
    return NULL;
}

bool shell_is_builtin(const char *word) {
    return shell_word_among(
        word, ". : [ alias bg bind break builtin caller case cd command compgen complete compopt "
              "continue coproc declare dirs disown echo enable eval exec exit export false fc fg "
              "for getopts hash help history jobs kill let local logout mapfile popd printf pushd "
              "pwd read readarray readonly return select set shift shopt source suspend test time "
              "times trap true type typeset ulimit umask unalias unset wait");
}
