#include "examiner/adopt/adoption.h"

#include "base/path.h"
#include "examiner/adopt/host_tools.h"
#include "examiner/adopt/imports.h"
#include "examiner/runners/runner.h"

#include <string.h>

static const char *toolchain_program(TestRunner runner) {
    const RunnerRow *row = runner_row(runner);
    if (!row)
        return "make";
    return row->toolchain_program ? row->toolchain_program : row->program;
}

/* For a suite with no package manager: one recipe, which installs nothing. */
static void toolchain_recipes(const Survey *survey, Recipes *recipes) {
    Recipe recipe = {0};
    tools_add(survey, &recipe, toolchain_program(survey->runner));
    VEC_PUSH(survey->pool, recipes, recipe);
}

typedef struct {
    RecipeProposer *propose;
    const char *products; /* patterns for what its builds leave behind, separated by spaces */
} Ecosystem;

static const Ecosystem ECOSYSTEMS[] = {
    [ECOSYSTEM_NONE] = {toolchain_recipes, ""},
    [ECOSYSTEM_PYTHON] = {python_recipes, "*.egg-info/ /.tox/ /.nox/ /.warrant-deps/"},
    [ECOSYSTEM_NODE] = {node_recipes, ""},
    [ECOSYSTEM_GO] = {go_recipes, "/.warrant-deps/"},
    [ECOSYSTEM_CARGO] = {cargo_recipes, "/target/ /.warrant-deps/"},
    [ECOSYSTEM_MAVEN] = {maven_recipes, "/target/ /.warrant-deps/"},
};

static RunnerEcosystem ecosystem_of(TestRunner runner) {
    const RunnerRow *row = runner_row(runner);
    return row ? row->ecosystem : ECOSYSTEM_NONE;
}

/* Whether a line of a Makefile is a rule for `target`: "test: all" or "test check::", but not "test
 * := 1" or ".PHONY: test". */
static bool is_rule_for(Pool *pool, const char *line, const char *target) {
    const size_t length = strcspn(line, ":=#");
    const char *after = line + length + strspn(line + length, ":");
    if (*line == '\t' || line[length] != ':' || *after == '=')
        return false;
    char *names = pool_copy(pool, line, length);
    for (char *at = names; *at; at++)
        if (*at == '\t')
            *at = ' ';
    const Strings targets = strings_split(pool, names, ' ');
    return strings_has(&targets, target);
}

static const char *make_command(const Survey *survey) {
    static const char *const TARGETS[] = {"test", "check"};
    const Strings makefiles = survey_present(survey, "GNUmakefile makefile Makefile");
    if (makefiles.count == 0)
        return NULL;
    const Strings lines =
        strings_split(survey->pool, survey_text(survey, makefiles.items[0]), '\n');
    for (size_t i = 0; i < LENGTH(TARGETS); i++)
        EACH (line, lines)
            if (is_rule_for(survey->pool, *line, TARGETS[i]))
                return pool_printf(survey->pool, "make %s", TARGETS[i]);
    return NULL;
}

/* Adds the build folders and virtual environments at the workspace's top, whatever their names. A
 * file inside shows what they are. */
static void add_marked_folders(const Survey *survey, Strings *products) {
    EACH (file, survey->tree->files) {
        const char *slash = strchr(file->path, '/');
        if (!slash)
            continue;
        if (!same(slash, "/CMakeCache.txt") && !same(slash, "/pyvenv.cfg"))
            continue;
        const char *folder = pool_copy(survey->pool, file->path, (size_t)(slash - file->path));
        if (!strpbrk(folder, "*?[\\"))
            VEC_PUSH(survey->pool, products, pool_printf(survey->pool, "/%s/", folder));
    }
}

/* A package may depend on several runners. Its test script tells which is the main one. */
static TestRunner find_runner(const Survey *survey) {
    const TestRunner detected = runner_detect(survey->tree, "");
    const TestRunner started = test_script_runner(survey);
    if (ecosystem_of(detected) == ECOSYSTEM_NODE && started != RUNNER_NONE)
        return started;
    return detected;
}

bool adoption_find(Survey survey, Adoption *adoption) {
    *adoption = (Adoption){0};
    if (survey.runner == RUNNER_NONE)
        survey.runner = find_runner(&survey);
    else
        adoption->is_empty = !runner_detects(survey.runner, survey.tree, "");

    const Ecosystem *ecosystem = &ECOSYSTEMS[ecosystem_of(survey.runner)];
    if (survey.runner == RUNNER_NONE && test_script_text(&survey)) {
        adoption->command = "npm test";
        ecosystem = &ECOSYSTEMS[ECOSYSTEM_NODE];
    } else if (survey.runner == RUNNER_NONE) {
        adoption->command = make_command(&survey);
        if (!adoption->command)
            return false;
    }

    adoption->survey = survey;
    ecosystem->propose(&survey, &adoption->recipes);
    adoption->script = test_script_read(&survey);
    if (adoption->script.needs_build)
        EACH (recipe, adoption->recipes)
            VEC_PUSH(survey.pool, &recipe->steps,
                     (RecipeStep){.run = "npm run build", .is_optional = true});

    adoption->imports = imports_find(&survey);
    adoption->products = strings_split(survey.pool, ecosystem->products, ' ');
    add_marked_folders(&survey, &adoption->products);
    return true;
}
