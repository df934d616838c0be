#include "examiner/adopt/test_script.h"

#include "base/path.h"
#include "base/text.h"
#include "examiner/adopt/setup_recipe.h"
#include "examiner/sandbox/split/shell_syntax.h"

#include <string.h>

enum { MOST_SCRIPTS = 32, LONGEST_SCRIPT = 16 * 1024 };

/* Those that change which tests there are, or how they load. */
static const struct {
    const char *alone;
    const char *with_value;
} OPTIONS_KEPT[] = {
    [RUNNER_NODE] = {"--experimental-strip-types --experimental-transform-types "
                     "--experimental-test-module-mocks --experimental-vm-modules --expose-gc",
                     "--import --require -r --loader --experimental-loader --conditions"},
    [RUNNER_VITEST] = {"--typecheck --globals --dom", "--config -c --dir --environment --project"},
    [RUNNER_JEST] = {"--runInBand -i --forceExit", "--config -c --env --rootDir --testTimeout"},
};

static const json_t *scripts_of(const Survey *survey) {
    return json_object_get(survey_json(survey, "package.json"), "scripts");
}

/* Empty if it is absent, or longer than any that a person writes. */
static const char *script_named(const json_t *scripts, const char *name) {
    const char *script = NULL;
    if (!json_get_text(scripts, name, &script) || strlen(script) > LONGEST_SCRIPT)
        return "";
    return script;
}

const char *test_script_text(const Survey *survey) {
    const char *script = script_named(scripts_of(survey), "test");
    return *script && !strstr(script, "no test specified") ? script : NULL;
}

static bool is_among(Pool *pool, const char *word, const char *words) {
    const Strings list = strings_split(pool, words, ' ');
    return strings_has(&list, word);
}

static TestRunner runner_started(const Strings *words) {
    EACH (word, *words) {
        const char *name = path_name(*word);
        if (same(name, "vitest") || same(name, "vitest.mjs"))
            return RUNNER_VITEST;
        if (same(name, "jest") || same(name, "jest.js"))
            return RUNNER_JEST;
        if (same(*word, "--test"))
            return RUNNER_NODE;
    }
    return RUNNER_NONE;
}

/* Before the command, or after cross-env. */
static void take_variables(Pool *pool, const Strings *words, TestScript *script) {
    EACH (word, *words) {
        const char *name = pool_copy(pool, *word, strcspn(*word, "="));
        const char *value = *word + strlen(name);
        const bool is_name = *name && name[strspn(name, "ABCDEFGHIJKLMNOPQRSTUVWXYZ_")] == '\0';
        const bool is_the_cells = same(name, "PATH") || starts_with(name, "WARRANT_");
        if (is_name && !is_the_cells && *value && !strpbrk(value, "$`"))
            recipe_set(pool, &script->env, name, value + 1);
    }
}

static void take_command(const Survey *survey, const ShellCommand *command, TestScript *script) {
    Pool *pool = survey->pool;
    const Strings *words = &command->words;
    take_variables(pool, &command->variables, script);
    take_variables(pool, words, script);
    if (survey->runner == RUNNER_JEST && strings_has(words, "--experimental-vm-modules"))
        recipe_set(pool, &script->env, "NODE_OPTIONS", "--experimental-vm-modules");
    for (size_t i = 0; i < words->count; i++) {
        const char *word = words->items[i];
        const char *option = pool_copy(pool, word, strcspn(word, "="));
        const bool has_value = is_among(pool, option, OPTIONS_KEPT[survey->runner].with_value);
        if (has_value || is_among(pool, word, OPTIONS_KEPT[survey->runner].alone))
            VEC_PUSH(pool, &script->args, word);
        if (has_value && same(option, word) && i + 1 < words->count)
            VEC_PUSH(pool, &script->args, words->items[++i]);
    }
}

static bool calls_build(const char *script) {
    return strstr(script, "run build") || strstr(script, "pnpm build") ||
           strstr(script, "yarn build");
}

/* The name of the script that a command such as `npm run unit -- --flag` may call, or NULL. */
static const char *called_script(const Survey *survey, const Strings *words, Strings *arguments) {
    if (words->count < 2 || !is_among(survey->pool, words->items[0], "npm pnpm yarn node"))
        return NULL;
    const bool has_verb = is_among(survey->pool, words->items[1], "run run-script --run");
    const char *name = NULL;
    if (!has_verb && same(words->items[0], "node"))
        return NULL;
    for (size_t i = has_verb ? 2 : 1; i < words->count; i++) {
        const char *word = words->items[i];
        if (!name && *word != '-')
            name = word;
        else if (name && !same(word, "--"))
            VEC_PUSH(survey->pool, arguments, text_shell_quote(survey->pool, word));
    }
    return name;
}

typedef struct {
    Survey survey; /* if it has no runner, it gets the first that is started */
    const json_t *scripts;
    Strings followed; /* scripts may call each other in a circle */
    TestScript script;
} Search;

static bool search_text(Search *search, const char *text);

static bool search_command(Search *search, const ShellCommand *command) {
    Survey *survey = &search->survey;
    Pool *pool = survey->pool;
    Strings arguments = {0};
    const char *name = called_script(survey, &command->words, &arguments);
    const char *script = name ? script_named(search->scripts, name) : "";
    if (!*script) {
        const TestRunner started = runner_started(&command->words);
        if (survey->runner == RUNNER_NONE)
            survey->runner = started;
        if (started == RUNNER_NONE || started != survey->runner)
            return false;
        take_command(survey, command, &search->script);
        return true;
    }
    if (search->followed.count == MOST_SCRIPTS || strings_has(&search->followed, name))
        return false;
    VEC_PUSH(pool, &search->followed, name);
    const char *added = strings_join(pool, &arguments, " ");
    if (!search_text(search, pool_printf(pool, "%s %s", script, added)))
        return false;
    take_variables(pool, &command->variables, &search->script);
    return true;
}

/* Takes the first command that starts the runner, and notes those beside it. */
static bool search_text(Search *search, const char *text) {
    Pool *pool = search->survey.pool;
    const ShellScript parsed = shell_parse(pool, text);
    const ShellCommand *found = NULL;
    EACH (command, parsed.commands)
        if (!found && search_command(search, command))
            found = command;
    if (!found)
        return false;
    search->script.needs_build |= calls_build(text);
    EACH (command, parsed.commands) {
        const char *line = strings_join(pool, &command->words, " ");
        if (command != found && *line && !calls_build(line))
            VEC_PUSH(pool, &search->script.not_run, line);
    }
    return true;
}

TestRunner test_script_runner(const Survey *survey) {
    Search search = {.survey = *survey, .scripts = scripts_of(survey)};
    search.survey.runner = RUNNER_NONE;
    (void)search_text(&search, script_named(search.scripts, "test"));
    return search.survey.runner;
}

TestScript test_script_read(const Survey *survey) {
    Search search = {.survey = *survey, .scripts = scripts_of(survey)};
    const char *text = test_script_text(survey);
    if (!text || survey->runner >= LENGTH(OPTIONS_KEPT) || !OPTIONS_KEPT[survey->runner].alone)
        return search.script;
    search.script.needs_build =
        calls_build(text) || calls_build(script_named(search.scripts, "pretest"));
    (void)search_text(&search, text);
    return search.script;
}
