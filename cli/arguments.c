#include "cli/arguments.h"

#include "base/text.h"
#include "cli/usage.h"

#include <string.h>

/* `attached` gets the value in "--name=VALUE" or "-xVALUE", or NULL. Abbreviations are not taken:
 * one that works today would break when an option is added. */
static bool matches_option(const char *word, const char *name, const char **attached) {
    if (!name || !starts_with(word, name))
        return false;
    const char *rest = word + strlen(name);
    if (*rest == '\0') {
        *attached = NULL;
        return true;
    }
    const bool is_long = name[1] == '-';
    *attached = is_long ? rest + 1 : rest;
    return !is_long || *rest == '=';
}

static bool refuse_option(Call *call, const char *word, Error *error) {
    Strings names = {0};
    for (OptionId id = 0; id < OPTION_COUNT; id++)
        VEC_PUSH(call->pool, &names, OPTIONS[id].name);
    error_set(error, "unknown option %s; the nearest is %s", word, text_nearest(word, &names));
    return false;
}

/* OPTION_COUNT if `word` is no option. */
static OptionId find_option(const char *word, const char **attached) {
    for (OptionId id = 0; id < OPTION_COUNT; id++) {
        if (matches_option(word, OPTIONS[id].name, attached))
            return id;
        if (matches_option(word, OPTIONS[id].alias, attached))
            return id;
    }
    return OPTION_COUNT;
}

/* Another long option is no value: the value was forgotten, or an empty variable dropped it. */
static bool may_be_value(const char *word) {
    const char *attached = NULL;
    if (!word)
        return false;
    return !starts_with(word, "--") || find_option(word, &attached) == OPTION_COUNT;
}

/* `value` is the one attached to the option's own word, or NULL. */
static bool take_values(Call *call, OptionId id, const char *value, char *const **cursor,
                        Error *error) {
    const Option *option = &OPTIONS[id];
    if (!value && may_be_value((*cursor)[1])) {
        (*cursor)++;
        value = **cursor;
    }
    const bool is_missing = !value || (*value == '\0' && id != OPTION_NOTE);
    if (is_missing)
        return FAIL(error, "%s needs a value: %s %s", option->name, option->name, option->value);
    /* Otherwise a builder could append "--audience principal" to a command that it is given. */
    if (!option->repeats && call_has(call, id))
        return FAIL(error, "%s is given twice", option->name);
    VEC_PUSH(call->pool, &call->options[id], value);

    const bool takes_several = strstr(option->value, "...") != NULL;
    while (takes_several && (*cursor)[1] && (*cursor)[1][0] != '-') {
        (*cursor)++;
        VEC_PUSH(call->pool, &call->options[id], **cursor);
    }
    return true;
}

/* Reads the option at the cursor, and leaves the cursor at the last word that belongs to it. */
static bool take_option(Call *call, char *const **cursor, Error *error) {
    const char *attached = NULL;
    const OptionId id = find_option(**cursor, &attached);
    if (id == OPTION_COUNT)
        return refuse_option(call, **cursor, error);
    if (OPTIONS[id].value)
        return take_values(call, id, attached, cursor, error);
    if (attached)
        return FAIL(error, "%s takes no value", OPTIONS[id].name);
    VEC_PUSH(call->pool, &call->options[id], NULL);
    return true;
}

static bool find_command(Call *call, Error *error) {
    const Strings *words = &call->operands;
    const char *first = words->items[0];
    const char *two_words =
        pool_printf(call->pool, "%s %s", first, words->count > 1 ? words->items[1] : "");
    Strings names = {0};
    Strings family = {0};
    const Commands commands = commands_all(call->pool);
    EACH (row, commands) {
        const Command *command = *row;
        /* A name of two words wins over a name of one. */
        if (same(command->name, two_words) || (same(command->name, first) && !call->command))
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

    if (family.count > 0 && call_has(call, OPTION_HELP))
        return true;
    if (family.count > 0)
        return FAIL(error, "say which: %s", strings_join(call->pool, &family, ", "));
    if (!extra_require(extra_of_command(first), pool_printf(call->pool, "`warrant %s`", first),
                       error))
        return false;
    error_set(error, "unknown command \"%s\"; the nearest is \"%s\"", first,
              text_nearest(first, &names));
    return FAIL_ADVISING(error, "`warrant --help --all` lists them.");
}

static bool set_has(OptionSet set, OptionId id) {
    return (set >> id & 1) != 0;
}

/* Two options may share a name, as long as no command has both. The words were parsed before the
 * command was known, so this moves their values to the option that the command has. */
static void resolve_shared_names(Call *call) {
    const OptionSet own = call->command->options;
    for (OptionId id = 0; id < OPTION_COUNT; id++)
        for (OptionId other = 0; other < OPTION_COUNT; other++) {
            const bool is_misplaced = call_has(call, id) && !set_has(own, id);
            if (is_misplaced && set_has(own, other) &&
                same(OPTIONS[id].name, OPTIONS[other].name)) {
                call->options[other] = call->options[id];
                call->options[id] = (Strings){0};
            }
        }
}

static bool check_against_command(Call *call, Error *error) {
    const Command *command = call->command;
    resolve_shared_names(call);

    for (OptionId id = 0; id < OPTION_COUNT; id++) {
        if (call_has(call, id) && !set_has(command->options | EVERY_COMMAND, id))
            return FAIL(error, "%s has no option %s", command->name, OPTIONS[id].name);
        if (OPTIONS[id].value && !OPTIONS[id].repeats && call->options[id].count > 1)
            return FAIL(error, "%s is given twice", OPTIONS[id].name);
        if (!call_has(call, id) && set_has(command->required, id))
            return FAIL(error, "%s needs %s %s", command->name, OPTIONS[id].name,
                        OPTIONS[id].value);
    }

    const Strings operands = strings_split(call->pool, command->operands, ' ');
    if (call->operands.count > operands.count && !strstr(command->operands, "..."))
        return FAIL(error, "unexpected argument \"%s\"", call->operands.items[operands.count]);
    if (call->operands.count < operands.count && operands.items[call->operands.count][0] != '[')
        return FAIL(error, "%s needs %s", command->name, operands.items[call->operands.count]);

    const char *audience = call_option(call, OPTION_AUDIENCE, "principal");
    call->is_for_builder = same(audience, "builder");
    if (!call->is_for_builder && !same(audience, "principal"))
        return FAIL(error, "--audience must be principal or builder");
    return true;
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

    if (!find_command(call, error))
        return false;
    if (call_has(call, OPTION_HELP))
        return true;
    if (!check_against_command(call, error))
        return FAIL_ADVISING(error, "Usage: %s", usage_of_command(call->pool, call->command));
    return true;
}
