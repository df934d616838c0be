#include "examiner/pinned/formats/cmake.h"

#include "examiner/pinned/formats/lines.h"
#include "examiner/pinned/name_list.h"

#include <ctype.h>
#include <string.h>

enum { DEEPEST = 64 };

typedef struct {
    Pool *pool;
    const char *at;
} Parser;

static bool starts_bracket(const char *at) {
    return *at == '[' && at[1 + strspn(at + 1, "=")] == '[';
}

/* Each after_ function returns the place after what it skips, or NULL if that is not closed. */
static const char *after_bracket(const char *at) {
    const size_t level = strspn(at + 1, "=");
    for (at = strchr(at + level + 2, ']'); at; at = strchr(at + 1, ']'))
        if (strspn(at + 1, "=") == level && at[level + 1] == ']')
            return at + level + 2;
    return NULL;
}

static const char *after_blanks(const char *at) {
    for (at += strspn(at, " \t\r\n"); *at == '#'; at += strspn(at, " \t\r\n")) {
        if (starts_bracket(at + 1))
            at = after_bracket(at + 1);
        else
            at += strcspn(at, "\n");
        if (!at)
            return NULL;
    }
    return at;
}

static const char *after_argument(const char *at) {
    bool is_quoted = false;
    if (starts_bracket(at))
        return after_bracket(at);
    if (*at == '(' || *at == ')')
        return at + 1;
    for (; *at && (is_quoted || !strchr(" \t\r\n()#", *at)); at++) {
        if (*at == '"')
            is_quoted = !is_quoted;
        if (*at == '\\' && at[1])
            at++;
    }
    return is_quoted ? NULL : at;
}

static bool read_command(Parser *parser, const char *start, CmakeCommand *command) {
    Buf name = buf_new(parser->pool);
    const char *at = start;
    for (; isalnum((unsigned char)*at) || *at == '_'; at++)
        buf_printf(&name, "%c", tolower((unsigned char)*at));
    at += strspn(at, " \t");
    if (name.size == 0 || *at != '(')
        return false;

    at++;
    for (size_t depth = 1; depth > 0;) {
        const char *argument = after_blanks(at);
        if (!argument || *argument == '\0')
            return false;
        at = after_argument(argument);
        if (!at)
            return false;
        if (*argument == '(')
            depth++;
        else if (*argument == ')')
            depth--;
        if (depth > 0)
            VEC_PUSH(parser->pool, &command->arguments,
                     pool_copy(parser->pool, argument, (size_t)(at - argument)));
    }

    command->name = name.data;
    command->text = pool_copy(parser->pool, parser->at, (size_t)(at - parser->at));
    parser->at = at;
    return true;
}

/* Reads up to the end of the block that `opener` opens, or of the file if `opener` is NULL. */
static bool read_commands(Parser *parser, CmakeCommand *opener, CmakeCommands *commands,
                          size_t depth) {
    for (;;) {
        const char *start = after_blanks(parser->at);
        CmakeCommand command = {0};
        if (start && *start == '\0')
            return !opener;
        if (!start || depth > DEEPEST)
            return false;
        if (!read_command(parser, start, &command))
            return false;
        if (opener && starts_with(command.name, "end") && same(command.name + 3, opener->name)) {
            opener->closer = command.text;
            return true;
        }
        if (name_among(command.name, "if foreach while function macro block")) {
            if (!read_commands(parser, &command, &command.body, depth + 1))
                return false;
        }
        VEC_PUSH(parser->pool, commands, command);
    }
}

bool cmake_parse(Pool *pool, const Buf *text, CmakeCommands *commands, const char **rest) {
    Parser parser = {.pool = pool, .at = without_byte_order_mark(text->data)};
    *commands = (CmakeCommands){0};
    if (strlen(text->data) != text->size)
        return false;
    if (!read_commands(&parser, NULL, commands, 0))
        return false;
    *rest = parser.at;
    return true;
}
