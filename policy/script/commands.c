#include "policy/script/commands.h"

#include "base/path.h"

#include <string.h>

static const char HOUSEKEEPING[] =
    ": true echo printf seq pwd date nproc sleep set shopt export unset local declare typeset "
    "readonly alias trap shift read umask ulimit exit return break continue exec kill disown rm "
    "mkdir touch chmod";

const char *bash_name(const BashCommand *command) {
    if (command->kind != BASH_SIMPLE || command->words.count == 0)
        return "";
    return path_name(command->words.items[0].text);
}

Strings bash_arguments(Pool *pool, const BashCommand *command) {
    Strings arguments = {0};
    EACH (word, command->words)
        VEC_PUSH(pool, &arguments, word->text);
    return arguments;
}

bool bash_holds(const BashScript *script, const BashCommand *command, const char *text) {
    return memmem(script->text + command->start, command->end - command->start, text, strlen(text));
}

bool bash_expects_errors(const BashScript *script, const BashCommand *command) {
    return bash_holds(script, command, "2>") || bash_holds(script, command, "&>") ||
           bash_holds(script, command, "|&");
}

bool bash_has_command(const BashScript *script, BashFault *fault) {
    EACH (part, script->root->parts)
        if ((*part)->kind != BASH_FUNCTION && !bash_is_among(bash_name(*part), "set shopt"))
            return true;
    *fault =
        (BashFault){.span = {.start = strspn(script->text, " \t\n"), .end = strlen(script->text)},
                    .why = "starts a script that runs no command, and so always succeeds",
                    .cure = "Write a command, or take the \"#\" from before one."};
    return false;
}

bool bash_is_among(const char *word, const char *words) {
    for (const char *at = words; *at; at += strspn(at, " ")) {
        const size_t length = strcspn(at, " ");
        if (strncmp(at, word, length) == 0 && word[length] == '\0')
            return true;
        at += length;
    }
    return false;
}

bool bash_is_shell(const char *program) {
    return bash_is_among(path_name(program), "sh bash dash ash ksh zsh");
}

const BashCommand *bash_last_part(const BashCommand *command) {
    return command->parts.items[command->parts.count - 1];
}

const BashCommand *bash_last(const BashCommand *command) {
    while ((command->kind == BASH_LIST || command->kind == BASH_GROUP) && command->parts.count > 0)
        command = bash_last_part(command);
    return command;
}

bool bash_is_housekeeping(const BashCommand *command) {
    if (command->kind != BASH_SIMPLE)
        return false;
    if (command->words.count > 0)
        return bash_is_among(bash_name(command), HOUSEKEEPING);
    EACH (assignment, command->assignments)
        EACH (substitution, assignment->substitutions)
            if (bash_can_fail(*substitution))
                return false;
    return true;
}

bool bash_has_option(const BashCommand *command, char letter, const char *long_form) {
    EACH (word, command->words) {
        const bool is_short = word->text[0] == '-' && word->text[1] != '-';
        if ((is_short && strchr(word->text, letter)) || same(word->text, long_form))
            return true;
    }
    return false;
}

bool bash_is_assertion(const BashCommand *command) {
    const char *name = bash_name(command);
    if (bash_is_among(name, "grep egrep fgrep rg diff"))
        return bash_has_option(command, 'q', "--quiet");
    return bash_is_among(name, "test [ [[ cmp");
}

bool bash_only_prints(const BashCommand *command) {
    if (command->writes_file)
        return false;
    if (command->kind != BASH_LIST && command->kind != BASH_GROUP)
        return bash_is_among(bash_name(command), "echo printf");
    EACH (part, command->parts)
        if (!bash_only_prints(*part))
            return false;
    return true;
}

bool bash_is_filter(const BashCommand *command) {
    return bash_is_among(bash_name(command), "tee cat head tail sort uniq cut tr sed wc");
}

bool bash_can_fail(const BashCommand *command) {
    if (command->kind == BASH_SIMPLE)
        return !bash_is_housekeeping(command);
    if (command->kind == BASH_CHAIN) {
        const BashCommand *last = bash_last_part(command);
        /* `a || b` fails only if b does. */
        if (!last->follows_and)
            return bash_can_fail(last);
    }
    EACH (part, command->parts) {
        const bool is_fed = command->kind == BASH_PIPELINE && part != command->parts.items;
        if (bash_can_fail(*part) && !(is_fed && bash_is_filter(*part)))
            return true;
    }
    return false;
}

BashWords bash_test_operands(const BashCommand *command) {
    const char *name = bash_name(command);
    if (!same(name, "test") && !(same(name, "[") && command->words.count > 1))
        return command->operands;

    BashWords operands = {.items = command->words.items + 1, .count = command->words.count - 1};
    /* The closing bracket is no operand. */
    if (same(name, "["))
        operands.count--;
    return operands;
}

const BashCommand *bash_kept_substitution(const BashCommand *command) {
    const BashCommand *last = NULL;
    if (command->words.count > 0)
        return NULL;
    EACH (assignment, command->assignments)
        EACH (substitution, assignment->substitutions)
            last = *substitution;
    return last;
}

bool bash_is_find_exec(const BashCommand *command) {
    const BashWords *words = &command->words;
    if (!same(bash_name(command), "find") || !same(words->items[words->count - 1].text, ";"))
        return false;
    for (size_t i = words->count - 1; i-- > 0;)
        if (bash_is_among(words->items[i].text, "-exec -execdir"))
            return !bash_is_among(path_name(words->items[i + 1].text), HOUSEKEEPING);
    return false;
}
