#include "policy/script/lint.h"

#include "policy/script/commands.h"
#include "policy/script/exit_status.h"
#include "policy/unicode_spaces.h"

#include <ctype.h>
#include <string.h>

static const char FOLD_CURE[] =
    "Write the script after \"|\", which keeps its lines apart. There, end a line with \\ if its "
    "command goes on.";

static bool set_fault(BashFault *fault, size_t start, size_t end, const char *why,
                      const char *cure) {
    *fault = (BashFault){{start, end}, why, cure};
    return false;
}

/* The last line that starts at or before `offset`, or NULL if that is the node's first. */
static const LineStart *line_at(const Node *node, size_t offset) {
    size_t low = 0;
    for (size_t high = node->lines.count; low < high;) {
        const size_t middle = low + (high - low) / 2;
        if (node->lines.items[middle].offset <= offset)
            low = middle + 1;
        else
            high = middle;
    }
    if (low == 0)
        return NULL;
    return &node->lines.items[low - 1];
}

/* Whether YAML has made a space of the line end before the word at `offset`. */
static bool is_folded_before(const Node *node, size_t offset) {
    const LineStart *start = line_at(node, offset);
    if (!start || start->offset != offset)
        return false;
    while (offset > 0 && strchr(" \t", node->text[offset - 1]))
        offset--;
    return offset > 0 && node->text[offset - 1] != '\n';
}

/* Whether a word cannot be a program: an option, a number, a pattern, a folder, or a test's name
 * with "::". A line that starts with one is surely meant to continue the line above. */
static bool is_surely_argument(const char *word) {
    const size_t length = strlen(word);
    if (length == 0 || strchr("-+@,%^", word[0]) || word[strspn(word, "0123456789.")] == '\0')
        return !same(word, ".");
    return word[length - 1] == '/' || strchr(word, '*') || strstr(word, "::") ||
           bash_is_among(word, "] ; {}");
}

/* Variables that are set for one command may stand on lines of their own. */
static bool is_plain_prefix(const BashCommand *command) {
    EACH (assignment, command->assignments)
        if (assignment->substitutions.count > 0 || !isupper((unsigned char)assignment->text[0]))
            return false;
    return true;
}

static bool check_command_folds(const Node *node, const BashCommand *command, BashFault *fault) {
    EACH (word, command->words) {
        const bool is_name = word == command->words.items;
        const bool is_meant = is_name ? is_plain_prefix(command) : is_surely_argument(word->text);
        if (!is_meant && is_folded_before(node, word->start))
            return set_fault(
                fault, word->start, command->end,
                "is joined to the line above it by YAML, and would not run as a command",
                FOLD_CURE);
    }
    return true;
}

/* YAML joins the lines of a plain or ">" value with spaces, so a second command would become
 * arguments of the first, and never run. */
static bool check_folds(const Node *node, const BashScript *script, BashFault *fault) {
    const char *text = node->text;
    size_t comment = 0;
    EACH (start, node->lines) {
        const size_t at = start->offset;
        if (!is_folded_before(node, at))
            continue;
        while (comment < script->comments.count && script->comments.items[comment].end <= at)
            comment++;
        const bool in_comment =
            comment < script->comments.count && script->comments.items[comment].start < at;
        if (in_comment && text[at] != '#')
            return set_fault(fault, at, strlen(text),
                             "is joined to the comment above it by YAML, and would not run",
                             FOLD_CURE);
        if (at >= 2 && text[at - 2] == '\\')
            return set_fault(
                fault, at, strlen(text),
                "is joined to the line above it by YAML, so the \\ there quotes a space",
                FOLD_CURE);
    }
    EACH (command, script->simple)
        if (!check_command_folds(node, *command, fault))
            return false;
    return true;
}

/* bash takes an unusual space for part of a word. `! grep -q` with one after "grep" then always
 * passes, since there is no program of that name. */
static bool check_spaces(Pool *pool, const BashScript *script, BashFault *fault) {
    EACH (offset, script->non_ascii) {
        const char *text = script->text + *offset;
        if (space_unusual_length(text) > 0)
            return set_fault(fault, *offset, strlen(script->text),
                             pool_printf(pool, "starts with %s, which bash takes for a letter",
                                         space_name(pool, space_find_unusual(text))),
                             "Type a plain space there. If it is meant, put quotes around it.");
    }
    return true;
}

static bool lint_script(Pool *pool, const Node *node, BashOptions options, ScriptRole role,
                        BashFault *fault) {
    BashScript script;
    if (!bash_parse(pool, node->text, &script, fault)) {
        EACH (start, node->lines)
            if (is_folded_before(node, start->offset))
                fault->cure = FOLD_CURE;
        return false;
    }
    if (!check_spaces(pool, &script, fault))
        return false;
    if (!check_folds(node, &script, fault))
        return false;
    if (!bash_has_command(&script, fault))
        return false;
    if (role == SCRIPT_SERVES)
        return true;
    return bash_keeps_failures(pool, &script, options, fault);
}

static bool check_script(const Reader *reader, const char *key, const Node *node,
                         BashOptions options, ScriptRole role) {
    SCOPED_POOL(local);
    BashFault fault = {0};
    if (lint_script(local, node, options, role, &fault))
        return true;
    const LineStart *start = line_at(node, fault.span.start);
    const char *quote = bash_quote(local, node->text, fault.span);
    error_set(reader->error, "%s:%zu: %s: %s %s", reader->file, start ? start->line : node->line,
              key, quote, fault.why);
    return FAIL_ADVISING(reader->error, "%s", fault.cure);
}

static bool check_arguments(const Reader *reader, const char *key, const Node *list,
                            BashOptions options, ScriptRole role) {
    SCOPED_POOL(local);
    Strings arguments = {0};
    EACH (item, list->children) {
        VEC_PUSH(local, &arguments, item->value->text);
        if (bash_is_among(item->value->text, "&& || |")) {
            schema_refuse(reader, item->value,
                          "%s: no shell reads a list, so \"%s\" and what follows it would "
                          "only be arguments",
                          key, item->value->text);
            return FAIL_ADVISING(reader->error, "Write the command as one string.");
        }
    }
    const size_t place = bash_find_script(&arguments, &options);
    if (place == 0)
        return true;
    return check_script(reader, key, schema_item(list, place), options, role);
}

bool script_check(const Reader *reader, const Node *map, const char *key, ScriptRole role) {
    const BashOptions options = {
        .errexit = true, .pipefail = true, .has_report = role == SCRIPT_REPORTS};
    const Node *node = yaml_member(map, key);
    if (node->kind == NODE_LIST)
        return check_arguments(reader, key, node, options, role);
    return check_script(reader, key, node, options, role);
}

bool script_check_each(const Reader *reader, const Node *list, const char *key, ScriptRole role) {
    for (size_t i = 0; list && i < schema_item_count(list); i++)
        if (!script_check(reader, schema_item(list, i), key, role))
            return false;
    return true;
}
