#include "cli/arguments.h"

#include "base/text.h"
#include "cli/help.h"

#include <string.h>

/* No abbreviations: one that works today would break when an option is added. */
static bool is_spelled(const char *word, const char *name, const char **attached) {
    if (!name || !starts_with(word, name))
        return false;
    const char *rest = word + strlen(name);
    const bool is_long = name[1] == '-';
    *attached = *rest == '\0' ? NULL : rest + is_long;
    return *rest == '\0' || !is_long || *rest == '=';
}

static bool refuse_option(Call *call, const char *word, Error *error) {
    Strings names = {0};
    for (OptionId id = 0; id < OPTION_COUNT; id++)
        VEC_PUSH(call->pool, &names, OPTIONS[id].name);
    error_set(error, "unknown option %s; the nearest is %s", word, text_nearest(word, &names));
    return false;
}

static OptionId option_of(const char *word, const char **attached) {
    OptionId id = 0;
    while (id < OPTION_COUNT && !is_spelled(word, OPTIONS[id].name, attached) &&
           !is_spelled(word, OPTIONS[id].alias, attached))
        id++;
    return id;
}

static bool take_option(Call *call, char *const **cursor, Error *error) {
    const char *word = **cursor;
    const char *value = NULL;
    const char *next = (*cursor)[1];
    const OptionId id = option_of(word, &value);
    if (id == OPTION_COUNT)
        return refuse_option(call, word, error);
    const Option *option = &OPTIONS[id];
    if (!option->value && value)
        return FAIL(error, "%s takes no value", option->name);
    /* Another option is no value: the value was forgotten, or an empty variable dropped it. */
    if (option->value && !value && next &&
        (!starts_with(next, "--") || option_of(next, &word) == OPTION_COUNT))
        value = *++*cursor;
    if (option->value && (!value || (*value == '\0' && id != OPTION_NOTE)))
        return FAIL(error, "%s needs a value: %s %s", option->name, option->name, option->value);
    /* Else a builder could append "--audience principal" to a command that it is given. */
    if (option->value && !option->repeats && call_has(call, id))
        return FAIL(error, "%s is given twice", option->name);
    VEC_PUSH(call->pool, &call->options[id], value);
    const bool takes_several = option->value && strstr(option->value, "...");
    while (takes_several && (*cursor)[1] && (*cursor)[1][0] != '-')
        VEC_PUSH(call->pool, &call->options[id], *++*cursor);
    return true;
}

static bool find_command(Call *call, Error *error) {
    const Strings *words = &call->operands;
    const char *first = words->items[0];
    const char *two =
        pool_printf(call->pool, "%s %s", first, words->count > 1 ? words->items[1] : "");
    Strings names = {0};
    Strings family = {0};
    const Commands commands = commands_all(call->pool);
    EACH (row, commands) {
        const Command *command = *row;
        if (same(command->name, two) || (same(command->name, first) && !call->command))
            call->command = command;
        VEC_PUSH(call->pool, &names, command->name);
        if (starts_with(command->name, pool_printf(call->pool, "%s ", first)))
            VEC_PUSH(call->pool, &family, command->name);
    }
    if (call->command) {
        const size_t used = same(call->command->name, first) ? 1 : 2;
        call->operands = (Strings){.items = words->items + used, .count = words->count - used};
        return true;
    }
    if (family.count > 0)
        return call_has(call, OPTION_HELP) ||
               FAIL(error, "say which: %s", strings_join(call->pool, &family, ", "));
    if (!extra_require(extra_of_command(first), pool_printf(call->pool, "`warrant %s`", first),
                       error))
        return false;
    error_set(error, "unknown command \"%s\"; the nearest is \"%s\"", first,
              text_nearest(first, &names));
    return FAIL_ADVISING(error, "`warrant --help --all` lists them.");
}

/* Two options may share a name, as long as no command has both. */
static void settle_namesakes(Call *call) {
    const OptionSet own = call->command->options;
    for (OptionId id = 0; id < OPTION_COUNT; id++)
        for (OptionId other = 0; other < OPTION_COUNT; other++)
            if ((own >> other & 1) && !(own >> id & 1) && call_has(call, id) &&
                same(OPTIONS[id].name, OPTIONS[other].name)) {
                call->options[other] = call->options[id];
                call->options[id] = (Strings){0};
            }
}

static bool check_against_command(Call *call, Error *error) {
    const Command *command = call->command;
    settle_namesakes(call);
    const Strings operands = strings_split(call->pool, command->operands, ' ');
    for (OptionId id = 0; id < OPTION_COUNT; id++) {
        const OptionSet bit = (OptionSet)1 << id;
        if (call_has(call, id) && !((command->options | EVERY_COMMAND) & bit))
            return FAIL(error, "%s has no option %s", command->name, OPTIONS[id].name);
        if (OPTIONS[id].value && !OPTIONS[id].repeats && call->options[id].count > 1)
            return FAIL(error, "%s is given twice", OPTIONS[id].name);
        if (!call_has(call, id) && (command->required & bit))
            return FAIL(error, "%s needs %s %s", command->name, OPTIONS[id].name,
                        OPTIONS[id].value);
    }
    if (call->operands.count > operands.count && !strstr(command->operands, "..."))
        return FAIL(error, "unexpected argument \"%s\"", call->operands.items[operands.count]);
    if (call->operands.count < operands.count && operands.items[call->operands.count][0] != '[')
        return FAIL(error, "%s needs %s", command->name, operands.items[call->operands.count]);

    const char *audience = call_option(call, OPTION_AUDIENCE, "principal");
    call->is_for_builder = same(audience, "builder");
    return call->is_for_builder || same(audience, "principal") ||
           FAIL(error, "--audience must be principal or builder");
}

bool arguments_parse(Call *call, char *const *words, Error *error) {
    bool has_options = true;
    for (char *const *word = words; *word; word++) {
        if (has_options && same(*word, "--"))
            has_options = false;
        else if (!has_options || (*word)[0] != '-' || (*word)[1] == '\0')
            VEC_PUSH(call->pool, &call->operands, *word);
        else if (!take_option(call, &word, error))
            return false;
    }
    call->wants_json = call_has(call, OPTION_JSON);
    if (call->operands.count > 0 && same(call->operands.items[0], "help")) {
        call->operands.items++;
        call->operands.count--;
        VEC_PUSH(call->pool, &call->options[OPTION_HELP], NULL);
    }
    if (call->operands.count == 0)
        return true;
    return find_command(call, error) &&
           (call_has(call, OPTION_HELP) || check_against_command(call, error) ||
            FAIL_ADVISING(error, "Usage: %s", help_usage(call->pool, call->command)));
}
