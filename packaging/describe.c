/* Writes what follows from the table of commands, at build time.
 *
 *   describe man FOLDER   warrant.1, and a page for each command
 *   describe bash|zsh     the function _warrant_table, which completion.bash or .zsh then calls */
#include "base/common_types.h"
#include "base/file.h"
#include "base/text.h"
#include "cli/help.h"
#include "cli/usage.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

typedef VEC(const Option *) Options;

/* With no command, the options that may stand before one. */
static Options options_of(Pool *pool, const Command *command) {
    OptionSet wanted = EVERY_COMMAND;
    if (command)
        wanted |= command->options & ~UNLISTED;
    else
        wanted |= WITH(ALL) | WITH(VERSION);

    Options options = {0};
    for (OptionId id = 0; id < OPTION_COUNT; id++)
        if ((wanted >> id) & 1)
            VEC_PUSH(pool, &options, &OPTIONS[id]);
    return options;
}

static const char *escape(Pool *pool, const char *text, const char *special) {
    Buf out = buf_new(pool);
    for (const char *at = text; *at; at++) {
        if (strchr(special, *at))
            buf_puts(&out, "\\");
        buf_add(&out, at, 1);
    }
    return out.data;
}

/* Text as roff, in which what stands between backquotes is bold. */
static const char *roff(Pool *pool, const char *text) {
    Buf out = buf_new(pool);
    bool is_bold = false;
    buf_puts(&out, "\\&");
    for (const char *at = escape(pool, text, "\\-"); *at; at++)
        if (*at == '`') {
            is_bold = !is_bold;
            buf_puts(&out, is_bold ? "\\fB" : "\\fR");
        } else {
            buf_add(&out, at, 1);
        }
    return out.data;
}

static const char *page_name(Pool *pool, const Command *command) {
    const Strings words = strings_split(pool, command->name, ' ');
    return pool_printf(pool, "warrant-%s", strings_join(pool, &words, "-"));
}

static Buf page_start(Pool *pool, const char *name, const char *summary, const char *usage) {
    Buf page = buf_new(pool);
    char *title = pool_printf(pool, "%s", name);
    for (char *at = title; *at; at++)
        *at = (char)toupper((unsigned char)*at);
    buf_printf(&page,
               ".TH %s 1 \"\" \"warrant " WARRANT_VERSION "\" \"Warrant manual\"\n.nh\n.ad l\n"
               ".SH NAME\n%s \\- %s\n.SH SYNOPSIS\n%s\n.SH DESCRIPTION\n",
               title, name, roff(pool, summary), roff(pool, usage));
    return page;
}

static void page_add_options(Buf *page, const Command *command) {
    Pool *pool = page->pool;
    const Options options = options_of(pool, command);
    buf_puts(page, ".SH OPTIONS\n");
    EACH (each, options) {
        const Option *option = *each;
        buf_printf(page, ".TP\n\\fB%s\\fR", roff(pool, option->name));
        if (option->alias)
            buf_printf(page, ", \\fB%s\\fR", roff(pool, option->alias));
        if (option->value)
            buf_printf(page, " \\fI%s\\fR", roff(pool, option->value));
        buf_printf(page, "\n%s", roff(pool, option->help));
        if (option->repeats)
            buf_puts(page, " (may be repeated)");
        buf_puts(page, "\n");
    }
}

static Buf command_page(Pool *pool, const Command *command) {
    Buf page = page_start(pool, page_name(pool, command), command->summary,
                          usage_of_command(pool, command));
    buf_printf(&page, "%c%s.\n%s\n", toupper((unsigned char)command->summary[0]),
               roff(pool, command->summary + 1), roff(pool, command->details));
    page_add_options(&page, command);
    buf_puts(&page, ".SH SEE ALSO\n.BR warrant (1)\n");
    return page;
}

static Buf main_page(Pool *pool) {
    Buf page =
        page_start(pool, "warrant", "gate an agent's code on evidence that it keeps promises",
                   "warrant [-C DIR] COMMAND [OPTION]...");
    buf_puts(&page, "You state promises.\nAn examiner runs visible and hidden checks on an exact "
                    "snapshot of the code, in a sandbox.\nA gate grants or denies merge and "
                    "release.\nAll of it goes into a signed ledger.\n.SH COMMANDS\n");
    const HelpGroups groups = help_groups(pool);
    EACH (group, groups) {
        buf_printf(&page, ".SS %s\n", group->title);
        EACH (command, group->commands)
            buf_printf(&page, ".TP\n.BR %s (1)\n%s\n", roff(pool, page_name(pool, *command)),
                       roff(pool, (*command)->summary));
    }
    page_add_options(&page, NULL);
    buf_puts(&page, ".SH EXIT STATUS\n0 for yes, 1 for no, 2 if it could not tell.\n"
                    ".SH SEE ALSO\n.BR warrant\\-migrate (1)\n.PP\nThe manual is in\n"
                    ".I share/doc/warrant\nunder the prefix of the installation.\n");
    return page;
}

static bool save_page(const char *folder, const char *name, Buf page, Error *error) {
    return file_save(pool_printf(page.pool, "%s/%s.1", folder, name), &page, 0644, DRAFT_REPLACE,
                     error);
}

static bool save_pages(Pool *pool, const char *folder, Error *error) {
    const Commands commands = commands_all(pool);
    EACH (command, commands)
        if (!save_page(folder, page_name(pool, *command), command_page(pool, *command), error))
            return false;
    return save_page(folder, "warrant", main_page(pool), error);
}

static void add_word(Buf *table, const char *word) {
    buf_printf(table, " %s", text_shell_quote(table->pool, word));
}

/* The option's name, with "=" after it if it takes a value. */
static const char *bash_option(Pool *pool, const Option *option, const char *name) {
    if (!option->value)
        return name;
    return pool_printf(pool, "%s=", name);
}

/* The option as zsh's _arguments reads it. */
static const char *zsh_option(Pool *pool, const Option *option, const char *name) {
    const bool is_long = name[1] == '-';
    Buf spec = buf_new(pool);
    if (option->repeats)
        buf_puts(&spec, "*");
    buf_puts(&spec, name);
    if (option->value)
        buf_puts(&spec, is_long ? "=" : "+");
    buf_printf(&spec, "[%s]", escape(pool, option->help, "\\[]"));
    if (!option->value)
        return spec.data;

    buf_printf(&spec, ":%s:_files", escape(pool, option->value, "\\:"));
    if (same(option->value, "DIR"))
        buf_puts(&spec, " -/"); /* offers only folders */
    return spec.data;
}

static void add_option(Buf *table, bool for_zsh, const Option *option, const char *name) {
    if (for_zsh)
        add_word(table, zsh_option(table->pool, option, name));
    else
        add_word(table, bash_option(table->pool, option, name));
}

static const char *first_word(Pool *pool, const char *words) {
    return pool_copy(pool, words, strcspn(words, " "));
}

/* What may follow `words`: nothing yet, a family such as "key", or the whole name of `command`. */
static void add_row(Buf *table, bool for_zsh, const char *words, const Command *command) {
    Pool *pool = table->pool;
    const char *prefix = *words ? pool_printf(pool, "%s ", words) : "";
    const Options options = options_of(pool, command);
    Strings seen = {0};
    buf_printf(table, "    '%s')\n        choices=(", words);
    const Commands commands = commands_all(pool);
    EACH (row, commands) {
        const Command *other = *row;
        if (!starts_with(other->name, prefix))
            continue;
        const char *rest = other->name + strlen(prefix);
        const char *word = first_word(pool, rest);
        if (strings_has(&seen, word))
            continue;
        VEC_PUSH(pool, &seen, word);
        const char *summary = same(word, rest) ? other->summary : "a family of commands";
        add_word(table, for_zsh ? pool_printf(pool, "%s:%s", word, summary) : word);
    }
    buf_puts(table, " )\n        flags=(");
    EACH (option, options) {
        add_option(table, for_zsh, *option, (*option)->name);
        if ((*option)->alias)
            add_option(table, for_zsh, *option, (*option)->alias);
    }
    buf_puts(table, " )\n        ;;\n");
}

static bool print_table(Pool *pool, bool for_zsh, Error *error) {
    Buf table = buf_new(pool);
    Strings families = {0};
    if (for_zsh)
        buf_puts(&table, "#compdef warrant\n\n");
    buf_puts(&table, "_warrant_table() {\n    case $1 in\n");
    add_row(&table, for_zsh, "", NULL);
    const Commands commands = commands_all(pool);
    EACH (row, commands) {
        const Command *command = *row;
        const char *family = first_word(pool, command->name);
        if (!same(family, command->name) && !strings_has(&families, family)) {
            VEC_PUSH(pool, &families, family);
            add_row(&table, for_zsh, family, NULL);
        }
        add_row(&table, for_zsh, command->name, command);
    }
    buf_puts(&table, "    *) return 1 ;;\n    esac\n}\n\n");
    if (!fd_write(STDOUT_FILENO, table.data, table.size))
        return FAIL_ERRNO(error, "cannot print");
    return true;
}

static bool describe(Pool *pool, int count, char *const *words, Error *error) {
    if (count == 3 && same(words[1], "man"))
        return save_pages(pool, words[2], error);
    if (count == 2 && (same(words[1], "bash") || same(words[1], "zsh")))
        return print_table(pool, same(words[1], "zsh"), error);
    return FAIL(error, "say man FOLDER, bash or zsh");
}

int main(int count, char **words) {
    SCOPED_POOL(pool);
    Error error = {0};
    if (describe(pool, count, words, &error))
        return 0;
    (void)fprintf(stderr, "describe: %s\n", error.text);
    return 1;
}
