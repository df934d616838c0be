#include "cli/arguments.h"
#include "cli/shared/rpc.h"

#include <string.h>

static const char *spell(Pool *pool, const Option *option) {
    return option->value ? pool_printf(pool, "%s %s", option->name, option->value) : option->name;
}

const char *help_usage(Pool *pool, const Command *command) {
    Buf usage = buf_new(pool);
    const char *program = strstr(command->operands, "[COMMAND...]");
    if (strstr(command->operands, "AGENT...") || strstr(command->operands, "SERVER..."))
        program = command->operands;
    buf_printf(&usage, "warrant %s", command->name);
    if (*command->operands && program != command->operands)
        buf_printf(
            &usage, " %.*s",
            (int)(program ? (size_t)(program - command->operands) - 1 : strlen(command->operands)),
            command->operands);
    for (OptionId id = 0; id < OPTION_COUNT; id++) {
        const OptionSet bit = (OptionSet)1 << id;
        if (command->required & bit)
            buf_printf(&usage, " %s", spell(pool, &OPTIONS[id]));
        else if (command->options & ~UNLISTED & bit)
            buf_printf(&usage, " [%s]%s", spell(pool, &OPTIONS[id]),
                       OPTIONS[id].repeats ? "..." : "");
    }
    if (program)
        buf_printf(&usage, *program == '[' ? " [-- %s" : " -- %s", program + (*program == '['));
    return usage.data;
}

static void print_options(Call *call, OptionSet options) {
    out_gap(&call->out);
    for (OptionId id = 0; id < OPTION_COUNT; id++)
        if (options & ~UNLISTED & ((OptionSet)1 << id)) {
            out_part(&call->out, STYLE_BOLD, "  %-17s", spell(call->pool, &OPTIONS[id]));
            out_line(&call->out, STYLE_PLAIN, " %s", OPTIONS[id].help);
        }
}

const HelpGroup HELP_GROUPS[] = {
    {"Start with these", "init approve promise brief verify gate"},
    {"See how things stand", "report check log why replay snapshot doctor"},
    {"Run an agent", "build mcp ask hook contract"},
    {"Measure the checks", "mutate arena shell"},
    {"Before and after an action", "quote signoff outcome bond rep"},
    {"Step in", "incident deliver reopen override revoke"},
    {"Prove it to others", "pack audit attest checkpoint records"},
    {"Keys and machines", "key collect sync gc"},
    {0},
};

Commands help_commands(Pool *pool, const HelpGroup *group) {
    const Strings words = strings_split(pool, group->words, ' ');
    Commands commands = {0};
    EACH (word, words)
        for (const Command *command = COMMANDS; command->name; command++)
            if (same(*word, pool_copy(pool, command->name, strcspn(command->name, " "))))
                VEC_PUSH(pool, &commands, command);
    return commands;
}

static void print_group(Call *call, const HelpGroup *group) {
    const Commands commands = help_commands(call->pool, group);
    bool has_title = false;
    EACH (command, commands) {
        if (!rpc_offers(*command))
            continue;
        if (!has_title) {
            out_gap(&call->out);
            out_line(&call->out, STYLE_PLAIN, "%s", group->title);
        }
        has_title = true;
        out_part(&call->out, STYLE_BOLD, "  %-18s", (*command)->name);
        out_line(&call->out, STYLE_PLAIN, " %s", (*command)->summary);
    }
}

void help_print(Call *call) {
    Out *out = &call->out;
    if (call->command) {
        out_line(out, STYLE_PLAIN, "Usage: %s", help_usage(call->pool, call->command));
        out_gap(out);
        out_line(out, STYLE_PLAIN, "warrant %s: %s.", call->command->name, call->command->summary);
        out_line(out, STYLE_PLAIN, "%s", call->command->details);
        print_options(call, call->command->options | EVERY_COMMAND);
        return;
    }
    out_line(out, STYLE_PLAIN, "Usage: warrant [-C DIR] COMMAND [OPTION]...");
    if (call->operands.count > 0) {
        print_group(call, &(HelpGroup){"Commands", call->operands.items[0]});
        return;
    }

    out_gap(out);
    out_line(out, STYLE_PLAIN, "Gates an agent's code on evidence that it keeps your promises.");
    for (const HelpGroup *group = HELP_GROUPS; group->title; group++)
        print_group(call, group);
    print_options(call, EVERY_COMMAND | WITH(VERSION));
    out_gap(out);
    out_line(out, STYLE_PLAIN, "Exit status: 0 yes, 1 no, 2 could not tell.");
    out_line(out, STYLE_PLAIN, "`warrant COMMAND --help` tells more of each.");
}
