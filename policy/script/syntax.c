#include "policy/script/syntax.h"

#include "base/text.h"
#include "policy/script/words.h"

#include <string.h>

enum { LONGEST_QUOTE = 80 };

#define DIGITS "0123456789"
#define NAME_BYTES "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz_" DIGITS

/* Reads the rest of a command whose opening word has been taken. */
typedef bool ReadCompound(BashParser *parser, BashCommand *command);

static bool read_command(BashParser *parser, BashCommand **result);
static bool read_list(BashParser *parser, const BashCommand **list);

static BashCommand *new_command(const BashParser *parser, BashKind kind, size_t start) {
    BashCommand *command = POOL_NEW(parser->pool, BashCommand);
    *command = (BashCommand){.kind = kind, .start = start, .end = start};
    return command;
}

static void add_part(const BashParser *parser, BashCommand *whole, const BashCommand *part) {
    VEC_PUSH(parser->pool, &whole->parts, part);
    whole->end = part->end;
}

static bool sees_keyword(const BashParser *parser, const char *keyword) {
    BashParser ahead = *parser;
    return bash_take(&ahead, keyword) && bash_at_word_end(&ahead);
}

static bool take_keyword(BashParser *parser, const char *keyword) {
    if (!sees_keyword(parser, keyword))
        return false;
    return bash_take(parser, keyword);
}

static bool refuse_lack(const BashParser *parser, const BashCommand *command, const char *what) {
    return bash_refuse(parser, command->start, pool_printf(parser->pool, "lacks its \"%s\"", what));
}

static bool expect(BashParser *parser, const BashCommand *command, const char *keyword) {
    if (!bash_skip_lines(parser))
        return false;
    if (!take_keyword(parser, keyword))
        return refuse_lack(parser, command, keyword);
    return true;
}

static bool read_list_into(BashParser *parser, BashCommands *lists) {
    const BashCommand *list = NULL;
    if (!read_list(parser, &list))
        return false;
    VEC_PUSH(parser->pool, lists, list);
    return true;
}

static bool read_word_into(BashParser *parser, BashWords *words) {
    BashWord word;
    bash_skip_blanks(parser);
    if (!bash_read_word(parser, &word))
        return false;
    VEC_PUSH(parser->pool, words, word);
    return true;
}

/* The operator of the redirection that comes next, or NULL. `length` counts its descriptor too. */
static const char *next_redirection(const BashParser *parser, size_t *length) {
    static const char *const OPERATORS[] = {"<<<", "<<-", "<<", "<&", "<>",  "<",
                                            ">>",  ">&",  ">|", ">",  "&>>", "&>"};
    const char *text = parser->script->text + parser->at;
    size_t descriptor = strspn(text, DIGITS);
    if (text[0] == '{' && text[1 + strspn(text + 1, NAME_BYTES)] == '}')
        descriptor = 2 + strspn(text + 1, NAME_BYTES);
    BashParser ahead = *parser;
    ahead.at += descriptor;
    if (!bash_at_word_end(&ahead))
        return NULL;
    for (size_t i = 0; i < LENGTH(OPERATORS); i++)
        if (bash_take(&ahead, OPERATORS[i])) {
            *length = ahead.at - parser->at;
            return OPERATORS[i];
        }
    return NULL;
}

static void add_redirection(BashParser *parser, BashCommand *command, const char *symbol,
                            BashWord target) {
    if (same(symbol, "<<<")) {
        VEC_PUSH(parser->pool, &command->strings, target);
    } else if (starts_with(symbol, "<<")) {
        VEC_PUSH(parser->pool, &parser->awaited,
                 (HereDocument){.delimiter = target, .strips_tabs = same(symbol, "<<-")});
        command->has_document = true;
    } else if (symbol[0] == '<') {
        VEC_PUSH(parser->pool, &command->inputs, target);
    } else {
        VEC_PUSH(parser->pool, &command->outputs, target);
    }
}

/* Reads as many as come next. */
static bool read_redirections(BashParser *parser, BashCommand *command) {
    for (;;) {
        size_t length = 0;
        bash_skip_blanks(parser);
        const char *symbol = next_redirection(parser, &length);
        if (!symbol)
            return true;
        const bool is_of_stderr = bash_sees(parser, "2>");
        BashWord target;
        parser->at += length;
        bash_skip_blanks(parser);
        if (!bash_read_word(parser, &target))
            return false;
        command->end = target.end;
        add_redirection(parser, command, symbol, target);
        const bool is_to_file = symbol[0] != '<' && !same(symbol, ">&");
        command->writes_file |= is_to_file && !is_of_stderr && !starts_with(target.text, "/dev/");
    }
}

static bool sees_assignment(const BashParser *parser) {
    const char *name = parser->script->text + parser->at;
    const char *after = name + strspn(name, NAME_BYTES);
    if (after == name)
        return false;
    if (*after == '[') {
        after += strcspn(after, "] \t\n");
        if (*after == ']')
            after++;
    }
    return starts_with(after, "=") || starts_with(after, "+=");
}

static bool read_function_body(BashParser *parser, BashCommand *function) {
    BashCommand *body = NULL;
    function->kind = BASH_FUNCTION;
    bash_skip_blanks(parser);
    const size_t before = parser->at;
    if (bash_take(parser, "(")) {
        bash_skip_blanks(parser);
        if (!bash_take(parser, ")"))
            parser->at = before;
    }
    if (!bash_skip_lines(parser))
        return false;
    if (!read_command(parser, &body))
        return false;
    if (body->kind == BASH_SIMPLE && !strchr("[(", parser->script->text[body->start]))
        return refuse_lack(parser, function, "{");
    add_part(parser, function, body);
    return true;
}

static bool read_simple(BashParser *parser, BashCommand *command) {
    for (;;) {
        if (!read_redirections(parser, command))
            return false;
        if (bash_at_word_end(parser))
            break;
        const bool is_assignment = command->words.count == 0 && sees_assignment(parser);
        if (!read_word_into(parser, is_assignment ? &command->assignments : &command->words))
            return false;
        command->end = parser->at;
    }
    if (command->end == command->start)
        return bash_refuse(parser, command->start, "stands where bash expects a command");
    if (command->words.count == 1 && bash_peek(parser) == '(')
        return read_function_body(parser, command);
    VEC_PUSH(parser->pool, &parser->script->simple, command);
    return true;
}

static void name_as(const BashParser *parser, BashCommand *command, const char *name) {
    VEC_PUSH(
        parser->pool, &command->words,
        (BashWord){.start = command->start, .end = command->start + strlen(name), .text = name});
}

/* Between [[ and ]], the shell's operators are those of the test, or parts of a pattern. */
static bool read_test(BashParser *parser, BashCommand *command) {
    name_as(parser, command, "[[");
    for (;;) {
        if (!bash_skip_lines(parser))
            return false;
        if (take_keyword(parser, "]]"))
            return true;
        if (bash_peek(parser) == '\0')
            return refuse_lack(parser, command, "]]");
        if (!bash_at_word_end(parser)) {
            if (!read_word_into(parser, &command->operands))
                return false;
        } else {
            parser->at++;
            /* In a pattern such as (#|;), this starts no comment. */
            (void)bash_take(parser, "#");
        }
    }
}

static bool read_arithmetic(BashParser *parser, BashCommand *command) {
    BashWord expression;
    name_as(parser, command, "((");
    if (!bash_read_arithmetic(parser, command->start, &expression))
        return false;
    VEC_PUSH(parser->pool, &command->operands, expression);
    return true;
}

static bool read_group(BashParser *parser, BashCommand *command) {
    if (!read_list_into(parser, &command->parts))
        return false;
    return expect(parser, command, "}");
}

static bool read_subshell(BashParser *parser, BashCommand *command) {
    command->kind = BASH_SUBSHELL;
    if (!read_list_into(parser, &command->parts))
        return false;
    if (!bash_take(parser, ")"))
        return refuse_lack(parser, command, ")");
    return true;
}

static bool read_if(BashParser *parser, BashCommand *command) {
    do {
        if (!read_list_into(parser, &command->conditions))
            return false;
        if (!expect(parser, command, "then"))
            return false;
        if (!read_list_into(parser, &command->parts))
            return false;
    } while (take_keyword(parser, "elif"));
    if (take_keyword(parser, "else") && !read_list_into(parser, &command->parts))
        return false;
    return expect(parser, command, "fi");
}

static bool read_patterns(BashParser *parser, BashCommand *command) {
    (void)bash_take(parser, "(");
    do {
        if (!read_word_into(parser, &command->words))
            return false;
        bash_skip_blanks(parser);
    } while (bash_take(parser, "|"));
    if (!bash_take(parser, ")"))
        return refuse_lack(parser, command, "esac");
    return true;
}

static bool read_case(BashParser *parser, BashCommand *command) {
    if (!read_word_into(parser, &command->words))
        return false;
    if (!expect(parser, command, "in"))
        return false;
    do {
        if (!bash_skip_lines(parser))
            return false;
        if (sees_keyword(parser, "esac") || bash_peek(parser) == '\0')
            break;
        if (!read_patterns(parser, command))
            return false;
        if (!read_list_into(parser, &command->parts))
            return false;
    } while (bash_take(parser, ";;&") || bash_take(parser, ";;") || bash_take(parser, ";&"));
    return expect(parser, command, "esac");
}

static bool read_loop_body(BashParser *parser, BashCommand *command) {
    if (!bash_skip_lines(parser))
        return false;
    if (take_keyword(parser, "{"))
        return read_group(parser, command);
    if (!expect(parser, command, "do"))
        return false;
    if (!read_list_into(parser, &command->parts))
        return false;
    return expect(parser, command, "done");
}

static bool read_while(BashParser *parser, BashCommand *command) {
    if (!read_list_into(parser, &command->conditions))
        return false;
    return read_loop_body(parser, command);
}

static bool read_for(BashParser *parser, BashCommand *command) {
    BashWord variable;
    bash_skip_blanks(parser);
    if (!bash_take_arithmetic(parser) && !bash_read_word(parser, &variable))
        return false;
    if (!bash_skip_lines(parser))
        return false;
    if (take_keyword(parser, "in"))
        for (bash_skip_blanks(parser); !bash_at_word_end(parser); bash_skip_blanks(parser))
            if (!read_word_into(parser, &command->words))
                return false;
    (void)bash_take(parser, ";");
    return read_loop_body(parser, command);
}

static bool read_function(BashParser *parser, BashCommand *command) {
    if (!read_word_into(parser, &command->words))
        return false;
    return read_function_body(parser, command);
}

static bool read_coprocess(BashParser *parser, BashCommand *command) {
    BashCommand *inner = NULL;
    bash_skip_blanks(parser);
    BashParser after_name = *parser;
    after_name.at += strspn(parser->script->text + parser->at, NAME_BYTES);
    after_name.at += strspn(parser->script->text + after_name.at, " \t");
    if (sees_keyword(&after_name, "{") || bash_peek(&after_name) == '(')
        parser->at = after_name.at;
    if (!read_command(parser, &inner))
        return false;
    add_part(parser, command, inner);
    return true;
}

/* `is_compound` is false, and nothing is read, if a simple command comes next. */
static bool read_compound(BashParser *parser, BashCommand *command, bool *is_compound) {
    static const struct {
        const char *keyword;
        BashKind kind;
        ReadCompound *read;
    } COMPOUNDS[] = {{"{", BASH_GROUP, read_group},
                     {"[[", BASH_SIMPLE, read_test},
                     {"if", BASH_BRANCHES, read_if},
                     {"case", BASH_BRANCHES, read_case},
                     {"while", BASH_LOOP, read_while},
                     {"until", BASH_LOOP, read_while},
                     {"for", BASH_LOOP, read_for},
                     {"select", BASH_LOOP, read_for},
                     {"function", BASH_FUNCTION, read_function},
                     {"coproc", BASH_BACKGROUND, read_coprocess}};
    *is_compound = true;
    if (bash_take_arithmetic(parser))
        return read_arithmetic(parser, command);
    if (bash_take(parser, "("))
        return read_subshell(parser, command);
    for (size_t i = 0; i < LENGTH(COMPOUNDS); i++)
        if (take_keyword(parser, COMPOUNDS[i].keyword)) {
            command->kind = COMPOUNDS[i].kind;
            return COMPOUNDS[i].read(parser, command);
        }
    *is_compound = false;
    return true;
}

static bool read_command(BashParser *parser, BashCommand **result) {
    BashCommand *command = new_command(parser, BASH_SIMPLE, parser->at);
    bool is_compound = false;
    *result = command;
    if (!bash_descend(parser))
        return false;
    if (!read_compound(parser, command, &is_compound))
        return false;
    if (is_compound && command->end == command->start)
        command->end = parser->at;

    bool is_read = false;
    if (is_compound)
        is_read = read_redirections(parser, command);
    else
        is_read = read_simple(parser, command);
    parser->depth--;
    return is_read;
}

static bool take_pipe(BashParser *parser) {
    if (bash_sees(parser, "||"))
        return false;
    if (bash_take(parser, "|&"))
        return true;
    return bash_take(parser, "|");
}

static bool read_pipeline(BashParser *parser, BashCommand **result) {
    if (!read_command(parser, result))
        return false;
    if (!take_pipe(parser))
        return true;
    BashCommand *pipeline = new_command(parser, BASH_PIPELINE, (*result)->start);
    add_part(parser, pipeline, *result);
    do {
        BashCommand *next = NULL;
        if (!bash_skip_lines(parser))
            return false;
        if (!read_command(parser, &next))
            return false;
        add_part(parser, pipeline, next);
    } while (take_pipe(parser));
    *result = pipeline;
    return true;
}

static bool read_negatable(BashParser *parser, BashCommand **result) {
    const size_t start = parser->at;
    bool is_negated = false;
    for (;; bash_skip_blanks(parser))
        if (take_keyword(parser, "!"))
            is_negated = true;
        else if (!take_keyword(parser, "time") && !take_keyword(parser, "-p"))
            break;
    if (!read_pipeline(parser, result))
        return false;
    if (is_negated) {
        BashCommand *negation = new_command(parser, BASH_NEGATION, start);
        add_part(parser, negation, *result);
        *result = negation;
    }
    return true;
}

static bool read_chain(BashParser *parser, BashCommand **result) {
    if (!read_negatable(parser, result))
        return false;
    if (!bash_sees(parser, "&&") && !bash_sees(parser, "||"))
        return true;
    BashCommand *chain = new_command(parser, BASH_CHAIN, (*result)->start);
    add_part(parser, chain, *result);
    *result = chain;
    for (;;) {
        BashCommand *next = NULL;
        const bool follows_and = bash_take(parser, "&&");
        if (!follows_and && !bash_take(parser, "||"))
            return true;
        if (!bash_skip_lines(parser))
            return false;
        if (!read_negatable(parser, &next))
            return false;
        next->follows_and = follows_and;
        add_part(parser, chain, next);
    }
}

static bool sees_list_end(const BashParser *parser) {
    static const char *const KEYWORDS[] = {"then", "elif", "else", "fi", "do", "done", "esac", "}"};
    for (size_t i = 0; i < LENGTH(KEYWORDS); i++)
        if (sees_keyword(parser, KEYWORDS[i]))
            return true;
    return strchr(")", bash_peek(parser)) || bash_sees(parser, ";;") || bash_sees(parser, ";&");
}

/* It stops before whatever closes the list. */
static bool read_list(BashParser *parser, const BashCommand **list) {
    BashCommand *whole = new_command(parser, BASH_LIST, parser->at);
    *list = whole;
    while (bash_skip_lines(parser)) {
        BashCommand *next = NULL;
        if (sees_list_end(parser))
            return true;
        if (!read_chain(parser, &next))
            return false;
        if (bash_take(parser, "&")) {
            BashCommand *background = new_command(parser, BASH_BACKGROUND, next->start);
            add_part(parser, background, next);
            background->end = parser->at;
            next = background;
        } else if (!sees_list_end(parser) && !bash_take(parser, ";") && bash_peek(parser) != '\n') {
            return bash_refuse(parser, next->start, "has no \";\" or line end where it needs one");
        }
        add_part(parser, whole, next);
    }
    return false;
}

const char *bash_quote(Pool *pool, const char *text, BashSpan span) {
    const char *part = text + span.start;
    size_t length = strcspn(part, "\n");
    if (*part == '\0')
        return "the script's end";
    if (length > span.end - span.start)
        length = span.end - span.start;
    if (length > LONGEST_QUOTE)
        length = text_valid_length(part, LONGEST_QUOTE);
    return pool_printf(pool, "`%.*s`", (int)length, part);
}

bool bash_parse(Pool *pool, const char *text, BashScript *script, BashFault *fault) {
    *script = (BashScript){.text = text};
    BashParser parser = {.pool = pool,
                         .script = script,
                         .fault = fault,
                         .read_list = read_list,
                         .end = strlen(text)};
    if (!read_list(&parser, &script->root))
        return false;
    if (parser.at != parser.end)
        return bash_refuse(&parser, parser.at, "closes nothing");
    return true;
}
