#include "examiner/sandbox/split/shell_syntax.h"

#include "base/buf.h"
#include "base/path.h"
#include "policy/script/commands.h"
#include "policy/script/exit_status.h"

#include <ctype.h>
#include <string.h>

#define NAME_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_"

static void add_commands(Pool *pool, ShellScript *script, const BashCommand *tree,
                         ShellCommand around);

static bool is_assignment(const char *word) {
    const char *after = word + strspn(word, NAME_CHARACTERS);
    return after > word && (*after == '=' || starts_with(after, "+="));
}

/* Gives the words' texts, after adding the commands that are substituted in them. */
static Strings add_words(Pool *pool, ShellScript *script, const BashWords *words,
                         const ShellCommand *around) {
    Strings texts = {0};
    ShellCommand inner = *around;
    inner.is_substituted = true;
    EACH (word, *words) {
        EACH (substitution, word->substitutions)
            add_commands(pool, script, *substitution, inner);
        VEC_PUSH(pool, &texts, word->text);
    }
    return texts;
}

static bool ends_with_or_true(const BashCommand *tree) {
    if (tree->kind != BASH_CHAIN)
        return false;
    const BashCommand *last = tree->parts.items[tree->parts.count - 1];
    return !last->follows_and && bash_is_among(bash_name(last), "true :");
}

static void add_parts(Pool *pool, ShellScript *script, const BashCommand *tree,
                      const ShellCommand *around) {
    for (size_t i = 0; i < tree->parts.count; i++) {
        ShellCommand inner = *around;
        if (i < tree->conditions.count) {
            /* The condition of an elif is tried only if another has failed. */
            ShellCommand condition = *around;
            condition.is_fallback |= i > 0;
            add_commands(pool, script, tree->conditions.items[i], condition);
        }
        const BashCommand *part = tree->parts.items[i];
        inner.is_in_branch |= tree->kind == BASH_BRANCHES;
        inner.is_fallback |= tree->kind == BASH_CHAIN && i > 0 && !part->follows_and;
        inner.may_fail |= ends_with_or_true(tree);
        inner.follows_a_pipe |= tree->kind == BASH_PIPELINE && i > 0;
        add_commands(pool, script, part, inner);
    }
}

/* `around` has what the commands inherit from those that hold them. */
static void add_commands(Pool *pool, ShellScript *script, const BashCommand *tree,
                         ShellCommand around) {
    ShellCommand own = around;
    const Strings variables = add_words(pool, script, &tree->assignments, &around);
    const Strings words = add_words(pool, script, &tree->words, &around);
    (void)add_words(pool, script, &tree->operands, &around);
    (void)add_words(pool, script, &tree->strings, &around);
    if (tree->inputs.count > 0)
        own.inputs = add_words(pool, script, &tree->inputs, &around);
    if (tree->outputs.count > 0)
        own.outputs = add_words(pool, script, &tree->outputs, &around);
    own.follows_a_pipe |= tree->has_document || tree->strings.count > 0;
    if (tree->kind == BASH_FUNCTION && words.count > 0) {
        VEC_PUSH(pool, &script->functions, words.items[0]);
        if (!own.function)
            own.function = words.items[0];
    }
    add_parts(pool, script, tree, &own);
    if (tree->kind != BASH_SIMPLE || bash_is_among(bash_name(tree), "[[ (("))
        return;
    own.variables = variables;
    own.words = words;
    VEC_PUSH(pool, &script->commands, own);
}

ShellScript shell_parse(Pool *pool, const char *text) {
    ShellScript script = {0};
    BashScript tree;
    BashFault fault;
    /* bash, too, runs the commands before a syntax error, and none after it. */
    (void)bash_parse(pool, text, &tree, &fault);
    add_commands(pool, &script, tree.root, (ShellCommand){0});
    return script;
}

static bool is_wrapper(const char *word) {
    return bash_is_among(path_name(word), "env exec command time timeout nice nohup setsid "
                                          "stdbuf xargs warrant-run");
}

/* Whether the word is certainly an option or a number that belongs to a wrapper. Any other option
 * may take a value, which would be mistaken for the program. */
static bool is_wrappers_own(const char *word) {
    const bool has_its_value = starts_with(word, "--") && strchr(word, '=');
    return has_its_value || isdigit((unsigned char)*word) ||
           bash_is_among(word, "-- -0 -r -n1 -oL -o0");
}

Strings shell_unwrap(Pool *pool, const Strings *words, Strings *variables) {
    size_t first = 0;
    for (; first < words->count; first++) {
        const char *word = words->items[first];
        const bool follows_wrapper = first > 0;
        if (follows_wrapper && is_assignment(word)) {
            VEC_PUSH(pool, variables, word);
            continue;
        }
        const bool is_skipped = is_wrapper(word) || (follows_wrapper && is_wrappers_own(word));
        if (!is_skipped)
            break;
    }
    if (first == words->count || *words->items[first] == '-')
        return (Strings){0};
    return (Strings){.items = words->items + first, .count = words->count - first};
}

const char *shell_inline_script(const Strings *words) {
    if (words->count == 0 || !bash_is_shell(words->items[0]))
        return NULL;
    const size_t place = bash_find_script(words, &(BashOptions){0});
    return place > 0 ? words->items[place] : NULL;
}

bool shell_is_builtin(const char *word) {
    return bash_is_among(
        word, ". : [ alias bg bind break builtin caller case cd command compgen complete compopt "
              "continue coproc declare dirs disown echo enable eval exec exit export false fc fg "
              "for getopts hash help history jobs kill let local logout mapfile popd printf pushd "
              "pwd read readarray readonly return select set shift shopt source suspend test time "
              "times trap true type typeset ulimit umask unalias unset wait");
}
