#include "examiner/adopt/test_script.h"

#include "base/path.h"
#include "base/text.h"
#include "examiner/adopt/setup_recipe.h"
#include "examiner/runners/runner.h"
#include "examiner/sandbox/split/shell_syntax.h"

#include <string.h>

enum { MOST_SCRIPTS = 32, LONGEST_SCRIPT = 16 * 1024 };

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
    if (*script == '\0' || strstr(script, "no test specified"))
        return NULL;
    return script;
}

/* `words` are separated by spaces, and may be NULL. */
static bool is_among(Pool *pool, const char *word, const char *words) {
    if (!words)
        return false;
    const Strings list = strings_split(pool, words, ' ');
    return strings_has(&list, word);
}

/* NULL for a runner that no package.json starts. */
static const NpmScriptSyntax *syntax_of(TestRunner runner) {
    const RunnerRow *row = runner_row(runner);
    return row ? row->npm_script : NULL;
}

static bool word_starts_runner(const char *word, TestRunner runner) {
    SCOPED_POOL(local);
    const NpmScriptSyntax *syntax = syntax_of(runner);
    if (!syntax)
        return false;
    if (syntax->flag && same(word, syntax->flag))
        return true;
    return is_among(local, path_name(word), syntax->programs);
}

static TestRunner runner_started(const Strings *words) {
    EACH (word, *words)
        for (TestRunner runner = RUNNER_NONE + 1; RUNNER_NAMES[runner]; runner++)
            if (word_starts_runner(*word, runner))
                return runner;
    return RUNNER_NONE;
}

/* Copies the words of the form NAME=value. They stand before a command, or after cross-env. */
static void take_variables(Pool *pool, const Strings *words, TestScript *script) {
    EACH (word, *words) {
        const char *name = pool_copy(pool, *word, strcspn(*word, "="));
        const char *value = *word + strlen(name);
        const bool is_name = *name && name[strspn(name, "ABCDEFGHIJKLMNOPQRSTUVWXYZ_")] == '\0';
        const bool is_set_by_cell = same(name, "PATH") || starts_with(name, "WARRANT_");
        if (is_name && !is_set_by_cell && *value && !strpbrk(value, "$`"))
            recipe_set(pool, &script->env, name, value + 1);
    }
}

/* Copies the variables and options of the command that starts the survey's runner. */
static void take_command(const Survey *survey, const ShellCommand *command, TestScript *script) {
    Pool *pool = survey->pool;
    const NpmScriptSyntax *syntax = runner_row(survey->runner)->npm_script;
    const Strings *words = &command->words;

    take_variables(pool, &command->variables, script);
    take_variables(pool, words, script);
    if (syntax->node_option && strings_has(words, syntax->node_option))
        recipe_set(pool, &script->env, "NODE_OPTIONS", syntax->node_option);

    for (size_t i = 0; i < words->count; i++) {
        const char *word = words->items[i];
        const char *option = pool_copy(pool, word, strcspn(word, "="));
        const bool has_value = is_among(pool, option, syntax->options_with_value);
        if (has_value || is_among(pool, word, syntax->options))
            VEC_PUSH(pool, &script->args, word);

        const bool is_value_next = has_value && same(option, word) && i + 1 < words->count;
        if (is_value_next) {
            i++;
            VEC_PUSH(pool, &script->args, words->items[i]);
        }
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

/* Takes the command if it starts the runner that is searched for. */
static bool search_plain_command(Search *search, const ShellCommand *command) {
    Survey *survey = &search->survey;
    const TestRunner started = runner_started(&command->words);
    if (survey->runner == RUNNER_NONE)
        survey->runner = started;
    if (started == RUNNER_NONE || started != survey->runner)
        return false;
    take_command(survey, command, &search->script);
    return true;
}

/* Whether the command starts the runner, itself or through another of the package's scripts. */
static bool search_command(Search *search, const ShellCommand *command) {
    Pool *pool = search->survey.pool;
    Strings arguments = {0};
    const char *name = called_script(&search->survey, &command->words, &arguments);
    const char *script = name ? script_named(search->scripts, name) : "";
    if (*script == '\0')
        return search_plain_command(search, command);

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
    EACH (command, parsed.commands) {
        if (search_command(search, command)) {
            found = command;
            break;
        }
    }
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
    if (!text || !syntax_of(survey->runner))
        return search.script;
    search.script.needs_build =
        calls_build(text) || calls_build(script_named(search.scripts, "pretest"));
    (void)search_text(&search, text);
    return search.script;
}
