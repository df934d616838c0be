#include "cli/usage.h"

#include <string.h>

const char *usage_of_option(Pool *pool, const Option *option) {
    return option->value ? pool_printf(pool, "%s %s", option->name, option->value) : option->name;
}

/* The part of the operands that is another program's command line, or NULL. It comes last. */
static const char *find_program_operand(const char *operands) {
    if (strstr(operands, "AGENT...") || strstr(operands, "SERVER..."))
        return operands;
    return strstr(operands, "[COMMAND...]");
}

const char *usage_of_command(Pool *pool, const Command *command) {
    const char *operands = command->operands;
    const char *program = find_program_operand(operands);
    Buf usage = buf_new(pool);
    buf_printf(&usage, "warrant %s", command->name);
    if (!program && *operands)
        buf_printf(&usage, " %s", operands);
    else if (program && program != operands)
        buf_printf(&usage, " %.*s", (int)(program - operands) - 1, operands);

    for (OptionId id = 0; id < OPTION_COUNT; id++) {
        const OptionSet bit = (OptionSet)1 << id;
        if (command->required & bit)
            buf_printf(&usage, " %s", usage_of_option(pool, &OPTIONS[id]));
        else if (command->options & ~UNLISTED & bit)
            buf_printf(&usage, " [%s]%s", usage_of_option(pool, &OPTIONS[id]),
                       OPTIONS[id].repeats ? "..." : "");
    }

    if (program && *program == '[')
        buf_printf(&usage, " [-- %s", program + 1);
    else if (program)
        buf_printf(&usage, " -- %s", program);
    return usage.data;
}
