#include "cli/help.h"

#include "cli/shared/rpc.h"
#include "cli/usage.h"

#include <string.h>

static void print_options(Call *call, OptionSet options) {
    out_gap(&call->out);
    for (OptionId id = 0; id < OPTION_COUNT; id++)
        if (options & ~UNLISTED & ((OptionSet)1 << id)) {
            out_part(&call->out, STYLE_BOLD, "  %-17s", usage_of_option(call->pool, &OPTIONS[id]));
            out_line(&call->out, STYLE_PLAIN, " %s", OPTIONS[id].help);
        }
}

/* `words` are the first words of the commands' names. */
static const struct {
    const char *title;
    const char *words;
} CORE_GROUPS[] = {
    {"For every day", "init approve promise brief build verify gate pin report why doctor"},
    {"See how things stand", "check log replay snapshot shell"},
    {"Work with an agent", "mcp ask hook"},
    {"Step in", "quote signoff incident deliver reopen override revoke"},
    {"Prove it to others", "pack audit attest checkpoint"},
    {"Keys and machines", "key collect sync gc"},
};

static HelpGroup group_of_words(Pool *pool, const char *title, const char *first_words) {
    const Commands all = commands_all(pool);
    const Strings words = strings_split(pool, first_words, ' ');
    HelpGroup group = {.title = title};
    EACH (word, words)
        EACH (command, all) {
            const char *name = (*command)->name;
            if (same(*word, pool_copy(pool, name, strcspn(name, " "))))
                VEC_PUSH(pool, &group.commands, *command);
        }
    return group;
}

HelpGroups help_groups(Pool *pool) {
    HelpGroups groups = {0};
    for (size_t i = 0; i < LENGTH(CORE_GROUPS); i++)
        VEC_PUSH(pool, &groups, group_of_words(pool, CORE_GROUPS[i].title, CORE_GROUPS[i].words));

    const Commands all = commands_all(pool);
    HelpGroup extras = {.title = "Extras"};
    EACH (command, all)
        if ((*command)->extra != EXTRA_NONE)
            VEC_PUSH(pool, &extras.commands, *command);
    if (extras.commands.count > 0)
        VEC_PUSH(pool, &groups, extras);
    return groups;
}

static void print_group(Out *out, const HelpGroup *group) {
    bool has_title = false;
    EACH (command, group->commands) {
        if (!rpc_offers(*command))
            continue;
        if (!has_title) {
            out_gap(out);
            out_line(out, STYLE_PLAIN, "%s", group->title);
        }
        has_title = true;
        out_part(out, STYLE_BOLD, "  %-18s", (*command)->name);
        out_line(out, STYLE_PLAIN, " %s", (*command)->summary);
    }
}

static void print_command(Call *call) {
    const Command *command = call->command;
    Out *out = &call->out;
    out_line(out, STYLE_PLAIN, "Usage: %s", usage_of_command(call->pool, command));
    out_gap(out);
    out_line(out, STYLE_PLAIN, "warrant %s: %s.", command->name, command->summary);
    out_line(out, STYLE_PLAIN, "%s", command->details);
    print_options(call, command->options | EVERY_COMMAND);
}

static void print_overview(Call *call) {
    Out *out = &call->out;
    const HelpGroups groups = help_groups(call->pool);
    /* An agent has so few commands that it is shown them all. */
    const bool shows_all = call_has(call, OPTION_ALL) || rpc_is_in_cell();
    out_gap(out);
    out_line(out, STYLE_PLAIN, "Gates an agent's code on evidence that it keeps your promises.");
    EACH (group, groups)
        if (shows_all || group == groups.items)
            print_group(out, group);
    print_options(call, EVERY_COMMAND | WITH(ALL) | WITH(VERSION));
    out_gap(out);
    out_line(out, STYLE_PLAIN, "Exit status: 0 yes, 1 no, 2 could not tell.");
    out_line(out, STYLE_PLAIN, "`warrant COMMAND --help` tells more of each.");
    if (!shows_all)
        out_line(out, STYLE_PLAIN, "`warrant --help --all` lists the other commands.");
}

void help_print(Call *call) {
    if (call->command) {
        print_command(call);
        return;
    }
    out_line(&call->out, STYLE_PLAIN, "Usage: warrant [-C DIR] COMMAND [OPTION]...");
    if (call->operands.count == 0) {
        print_overview(call);
        return;
    }
    const HelpGroup family = group_of_words(call->pool, "Commands", call->operands.items[0]);
    print_group(&call->out, &family);
}
