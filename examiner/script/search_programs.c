#include "examiner/script/search_programs.h"

#include "base/path.h"
#include "examiner/sandbox/paths.h"
#include "examiner/sandbox/split/shell_syntax.h"
#include "policy/script/commands.h"

#include <string.h>

#define GREPS "grep egrep fgrep zgrep"

static bool is_search(const Strings *words) {
    if (words->count == 0)
        return false;
    const char *name = path_name(words->items[0]);
    if (same(name, "git"))
        return strings_has(words, "grep") || strings_has(words, "diff");
    return bash_is_among(name, GREPS " rg ag ack cmp diff pgrep pidof which");
}

/* Whether the word after this option of xargs is its value, as in -n 1 and -0I {}. */
static bool takes_next_word(const char *option) {
    if (starts_with(option, "--"))
        return bash_is_among(option, "--arg-file --delimiter --max-args --max-procs --max-chars");
    const char *letter = strpbrk(option, "adEILnPs");
    return letter && letter[1] == '\0';
}

static size_t place_after_xargs_options(const Strings *words, size_t at) {
    while (at < words->count && words->items[at][0] == '-') {
        if (takes_next_word(words->items[at]))
            at++;
        at++;
    }
    return at < words->count ? at : 0;
}

/* For `find ... -exec COMMAND {} +`. */
static size_t place_after_last_exec(const Strings *words) {
    if (!same(words->items[words->count - 1], "+"))
        return 0;
    for (size_t at = words->count - 1; at > 0; at--)
        if (bash_is_among(words->items[at - 1], "-exec -execdir"))
            return at;
    return 0;
}

/* The place of the command that xargs or find runs on many files at a time; else 0. */
static size_t batched_place(const Strings *words) {
    size_t program = 0;
    if (same(words->items[0], RUNNER) && words->count > 1)
        program = 1;

    const char *name = path_name(words->items[program]);
    if (same(name, "xargs"))
        return place_after_xargs_options(words, program + 1);
    if (same(name, "find"))
        return place_after_last_exec(words);
    return 0;
}

/* The words of the command that gives the status: the program itself, or for `sh -c SCRIPT` the
 * last command of the script. */
static Strings deciding_words(Pool *pool, const Strings *command) {
    const Strings words = shell_unwrap(pool, command, &(Strings){0});
    const char *text = shell_inline_script(&words);
    BashScript script;
    if (!text || !bash_parse(pool, text, &script, &(BashFault){0}))
        return words;
    const BashCommand *last = bash_last(script.root);
    if (last->kind == BASH_PIPELINE)
        last = bash_last_part(last);
    return bash_arguments(pool, last);
}

const BashWord *search_in_batch(const BashCommand *command) {
    SCOPED_POOL(local);
    if (command->kind != BASH_SIMPLE || command->words.count == 0)
        return NULL;
    const Strings words = bash_arguments(local, command);
    const size_t place = batched_place(&words);
    if (place == 0)
        return NULL;

    const Strings rest = {.items = words.items + place, .count = words.count - place};
    const Strings search = deciding_words(local, &rest);
    return is_search(&search) ? &command->words.items[place] : NULL;
}

const BashWord *search_grep_word(const BashCommand *command) {
    EACH (word, command->words) {
        const char *name = path_name(word->text);
        if (bash_is_among(name, GREPS))
            return word;
        /* In `git grep` and `rg grep`, the word is not the program grep. */
        if (bash_is_among(name, "git rg"))
            return NULL;
    }
    return NULL;
}

SearchKind search_kind(const BashCommand *command) {
    SCOPED_POOL(local);
    if (command->kind != BASH_SIMPLE)
        return SEARCH_NONE;
    if (search_in_batch(command))
        return SEARCH_BATCHED;
    const Strings all = bash_arguments(local, command);
    const Strings words = shell_unwrap(local, &all, &(Strings){0});
    if (!is_search(&words))
        return SEARCH_NONE;
    const bool is_optional =
        search_grep_word(command) && bash_has_option(command, 's', "--no-messages");
    return is_optional ? SEARCH_OPTIONAL : SEARCH_PLAIN;
}
