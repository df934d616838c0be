#include "extras/contracts/lib/format/command.h"

#include <ctype.h>
#include <string.h>

/* Outside quotes a "(" starts a subshell, or in zsh a glob qualifier, which can run code. */
static bool has_bare_parenthesis(const char *command) {
    char quote = '\0';
    for (const char *at = command; *at; at++)
        if (*at == '\\' && quote != '\'' && at[1])
            at++;
        else if (*at == quote)
            quote = '\0';
        else if (!quote && (*at == '\'' || *at == '"'))
            quote = *at;
        else if (!quote && *at == '(')
            return true;
    return false;
}

/* Operators count inside quotes too, since the program may hand its argument to another shell. */
bool command_is_compound(const char *command) {
    for (const char *at = command; *at; at++) {
        const bool is_operator = strchr(";&|<>`", *at) != NULL;
        const bool is_control = iscntrl((unsigned char)*at) && *at != '\t';
        const bool is_expansion = *at == '$' && at[1] != '\0' && strchr("({['", at[1]);
        if (is_operator || is_control || is_expansion)
            return true;
    }
    return has_bare_parenthesis(command);
}

const char *command_normalize(Pool *pool, const char *command) {
    static const char BLANKS[] = " \t\n";
    const char *start = command + strspn(command, BLANKS);
    size_t size = strlen(start);
    while (size > 0 && strchr(BLANKS, start[size - 1]))
        size--;
    const char *trimmed = pool_copy(pool, start, size);
    if (command_is_compound(trimmed))
        return trimmed;
    Buf normal = buf_new(pool);
    for (const char *at = trimmed; *at; at += strspn(at, BLANKS)) {
        const size_t length = strcspn(at, BLANKS);
        if (normal.size > 0)
            buf_puts(&normal, " ");
        buf_add(&normal, at, length);
        at += length;
    }
    return normal.data;
}
