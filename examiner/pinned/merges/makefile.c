/* Merges makefiles, for a check that has a roster. It puts back the rules for tests, the variables
 * that name tests or the programs of those rules, and the settings that change how make runs any
 * rule. */
#include "examiner/pinned/merges/makefile.h"

#include "base/path.h"
#include "examiner/pinned/defaults.h"
#include "examiner/pinned/formats/lines.h"
#include "examiner/pinned/merges/merge.h"
#include "examiner/pinned/name_list.h"

#include <string.h>

#define SPECIAL_NAMES                                                                              \
    "SHELL .SHELLFLAGS *MAKEFLAGS MAKE PATH .RECIPEPREFIX .IGNORE .ONESHELL .DEFAULT PYTHON* "     \
    "NODE_OPTIONS GOFLAGS LD_PRELOAD"

typedef struct {
    Buf text;
    Strings names; /* its targets, or its variable */
    Strings recipe;
    bool is_rule;
} Entry;

typedef VEC(Entry) Entries;

static Entry entry_from(Pool *pool, const char *line) {
    const size_t head = strcspn(line, ":=#");
    const bool is_rule = line[head] == ':' && line[head + strspn(line + head, ":")] != '=';
    Entry entry = {.text = buf_new(pool), .is_rule = is_rule};
    entry.names = line_words(pool, pool_copy(pool, line, head), " \t\\\n+?!&");
    return entry;
}

/* A comment, a blank line or a condition: none of these ends a recipe. */
static bool is_aside(const char *line) {
    line += strspn(line, " ");
    return *line == '\0' ||
           name_among(line, "#* ifeq* ifneq* ifdef* ifndef* else endif else[!a-z]* endif[!a-z]*");
}

/* The place after the last line of the recipe that starts at `start`. */
static size_t recipe_end(const Strings *lines, size_t start) {
    size_t end = start;
    size_t open_conditions = 0;
    bool has_command = false;
    for (size_t at = start; at < lines->count; at++) {
        const char *line = lines->items[at];
        const char *word = line + strspn(line, " ");
        const bool is_command = *line == '\t';
        const bool closes = !is_command && starts_with(word, "endif");
        const bool is_outer = open_conditions == 0 && (closes || starts_with(word, "else"));
        if (!is_command && (!is_aside(line) || is_outer))
            break;
        if (starts_with(word, "if"))
            open_conditions++;
        if (closes)
            open_conditions--;
        if (is_command)
            has_command = true;
        if (has_command && open_conditions == 0) {
            end = at + 1;
            has_command = false;
        }
    }
    return end;
}

static size_t entry_end(const Strings *lines, size_t start, bool is_rule) {
    if (!name_among(lines->items[start],
                    "define[!a-z]* override?define[!a-z]* export?define[!a-z]*"))
        return is_rule ? recipe_end(lines, start + 1) : start + 1;
    size_t at = start + 1;
    while (at < lines->count && !starts_with(lines->items[at - 1], "endef"))
        at++;
    return at;
}

static bool read_entries(Pool *pool, const Buf *text, Entries *entries) {
    Strings split = {0};
    if (!lines_split(pool, text, &split))
        return false;

    const Strings lines = lines_continued(pool, &split);
    for (size_t at = 0; at < lines.count;) {
        Entry entry = entry_from(pool, is_aside(lines.items[at]) ? "" : lines.items[at]);
        for (const size_t end = entry_end(&lines, at, entry.is_rule); at < end; at++) {
            buf_printf(&entry.text, "%s\n", lines.items[at]);
            if (*lines.items[at] == '\t')
                VEC_PUSH(pool, &entry.recipe, line_trimmed(pool, lines.items[at]));
        }
        VEC_PUSH(pool, entries, entry);
    }
    return true;
}

static bool is_for_tests(const Entry *entry) {
    EACH (name, entry->names)
        if (mentions_tests(*name) || name_among(*name, "check check[-_]* lint"))
            return true;
    return false;
}

/* The variables that stand at the start of a command for tests. */
static Map program_variables(Pool *pool, const Entries *entries) {
    Map variables = {0};
    EACH (entry, *entries) {
        if (!is_for_tests(entry))
            continue;
        EACH (command, entry->recipe) {
            const char *start = *command + strspn(*command, "@-+ ");
            if (starts_with(start, "$(") || starts_with(start, "${"))
                (void)map_add(pool, &variables,
                              pool_copy(pool, start + 2, strcspn(start + 2, ")}")));
        }
    }
    return variables;
}

static bool is_setting(const Entry *entry, const Map *programs) {
    EACH (name, entry->names)
        if (name_among(*name, SPECIAL_NAMES " $(eval $(shell") || map_get(programs, *name))
            return true;
    return is_for_tests(entry);
}

static Statements statements_of(Pool *pool, const Entries *entries, const Map *programs) {
    Statements statements = {0};
    EACH (entry, *entries) {
        Statement statement = {.text = entry->text.data};
        if (is_setting(entry, programs))
            statement.setting = strings_join(pool, &entry->names, " ");
        VEC_PUSH(pool, &statements, statement);
    }
    return statements;
}

bool merge_makefile(Merge *merge) {
    Entries own = {0};
    Entries pinned = {0};
    const bool is_for_new_folder = name_among(path_name(merge->path), MAKEFILES " Makefile.am");
    if (merge->is_added && (is_for_new_folder || merge->plan->is_new_project))
        return merge_keep(merge);
    if (!read_entries(merge->pool, &merge->own, &own))
        return false;
    if (!read_entries(merge->pool, &merge->pinned, &pinned))
        return false;

    const Map programs = program_variables(merge->pool, &pinned);
    const Statements own_statements = statements_of(merge->pool, &own, &programs);
    const Statements pinned_statements = statements_of(merge->pool, &pinned, &programs);
    return merge_statements(merge, &own_statements, &pinned_statements);
}

Strings makefile_test_commands(Pool *pool, const Buf *text) {
    Entries entries = {0};
    Strings commands = {0};
    if (!read_entries(pool, text, &entries))
        return commands;
    EACH (entry, entries) {
        if (!is_for_tests(entry))
            continue;
        EACH (command, entry->recipe)
            VEC_PUSH(pool, &commands, *command + strspn(*command, "@-+ "));
    }
    return commands;
}
