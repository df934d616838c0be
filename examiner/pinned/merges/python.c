/* pyproject.toml, setup.cfg, tox.ini and setup.py. */
#include "examiner/pinned/formats/lines.h"
#include "examiner/pinned/merges/requirements.h"
#include "examiner/pinned/merges/settings.h"
#include "examiner/pinned/name_list.h"

#include <string.h>

#define PLUGIN_GROUPS "pytest11 tox"
#define RUNNER_COMMANDS "pytest py.test python* tox nox coverage"

static bool names_runner(const Merge *merge, json_t *item) {
    return json_is_string(item) && requirement_is_setting(merge, json_string_value(item));
}

static json_t *runners_in_list(const Merge *merge, const char *key, json_t *own, json_t *pinned) {
    (void)key;
    return setting_items(merge, own, pinned, names_runner);
}

static json_t *runner_by_key(const Merge *merge, const char *key, json_t *own, json_t *pinned) {
    if (requirement_is_setting(merge, key))
        return setting_pinned(merge, key, own, pinned);
    return json_incref(own);
}

/* A project with a runner's name is installed in the runner's place. */
static json_t *no_runner_name(const Merge *merge, const char *key, json_t *own, json_t *pinned) {
    if (names_runner(merge, own))
        return setting_pinned(merge, key, own, pinned);
    return json_incref(own);
}

static const Setting PYPROJECT[] = {
    {setting_pinned, {"tool", "pytest tox nox coverage unittest poe taskipy"}},
    {setting_pinned,
     {"tool", "ruff mypy pyright basedpyright ty black isort flake8 pylint* bandit codespell"}},
    {setting_pinned, {"tool", "hatch", "envs", "*", "scripts default-args extra-args env-vars"}},
    {setting_pinned, {"tool", "pdm", "scripts source"}},
    {setting_pinned, {"tool", "uv", "index *index-url find-links no-index index-strategy pip"}},
    {setting_pinned, {"tool", "poetry", "source"}},
    {setting_pinned, {"project", "entry-points", PLUGIN_GROUPS}},
    {setting_pinned, {"tool", "poetry", "plugins", PLUGIN_GROUPS}},
    {setting_pinned, {"tool", "flit", "entrypoints", PLUGIN_GROUPS}},
    {setting_pinned, {"tool", "setuptools", "dynamic", "entry-points"}},
    {setting_pinned, {"project", "scripts gui-scripts", RUNNER_COMMANDS}},
    {setting_pinned, {"tool", "poetry", "scripts", RUNNER_COMMANDS}},
    {no_runner_name, {"project", "name"}},
    {no_runner_name, {"tool", "poetry", "name"}},
    {runners_in_list, {"project", "dependencies"}},
    {runners_in_list, {"project", "optional-dependencies", "*"}},
    {runners_in_list, {"dependency-groups", "*"}},
    {runners_in_list, {"tool", "uv", "*-dependencies"}},
    {runners_in_list, {"tool", "pdm", "dev-dependencies", "*"}},
    {runners_in_list, {"tool", "hatch", "envs", "*", "dependencies extra-dependencies"}},
    {runner_by_key, {"tool", "uv", "sources", "*"}},
    {runner_by_key, {"tool", "poetry", "dependencies dev-dependencies", "*"}},
    {runner_by_key, {"tool", "poetry", "group", "*", "dependencies", "*"}},
    {0}};

bool merge_pyproject(Merge *merge) {
    return settings_merge(merge, &FORMAT_TOML, PYPROJECT);
}

static json_t *runners_in_lines(const Merge *merge, const char *key, json_t *own, json_t *pinned) {
    const char *merged = requirements_merged(merge, own ? json_string_value(own) : "",
                                             pinned ? json_string_value(pinned) : "");
    (void)key;
    if (!own && *merged == '\0')
        return NULL;
    return json_build("s", merged);
}

/* setuptools reads these keys in any case, and takes "file: NAME" for the content of that file. */
static json_t *no_plugin_key(const Merge *merge, const char *key, json_t *own, json_t *pinned) {
    if (strcasestr(key, "pytest11") || strcasestr(key, "entry"))
        return setting_pinned(merge, key, own, pinned);
    return json_incref(own);
}

static const Setting SETUP_CFG[] = {
    {setting_pinned, {"DEFAULT *pytest* tox tox:* testenv* coverage:* nosetests aliases test"}},
    {setting_pinned, {"flake8* mypy* *isort pycodestyle pydocstyle pylint* codespell"}},
    {no_plugin_key, {"options options.entry?points entry_points", "*"}},
    {runners_in_lines, {"options", "install?requires tests?require"}},
    {runners_in_lines, {"options.extras?require", "*"}},
    {no_runner_name, {"metadata", "name"}},
    {0}};

bool merge_setup_cfg(Merge *merge) {
    return settings_merge(merge, &FORMAT_INI, SETUP_CFG);
}

/* All of tox.ini is about tests, but for the packages that they need. */
static json_t *all_but_deps(const Merge *merge, const char *key, json_t *own, json_t *pinned) {
    json_t *section = setting_pinned(merge, key, own, pinned);
    json_t *deps = json_object_get(own, "deps");
    /* A substitution or a condition can stand for any package. */
    const bool is_plain = deps && !strpbrk(json_string_value(deps), "{:");
    if (section && is_plain)
        json_put(section, "deps",
                 runners_in_lines(merge, key, deps, json_object_get(pinned, "deps")));
    return section;
}

bool merge_tox_ini(Merge *merge) {
    static const Setting TOX_INI[] = {{all_but_deps, {"*"}}, {0}};
    return settings_merge(merge, &FORMAT_INI, TOX_INI);
}

/* The words of a setup.py that bear on pytest's plug-ins or on the test suite. */
static const char *test_words(const Merge *merge, const Buf *text) {
    Strings found = {0};
    const Strings words = line_words(merge->pool, text->data, " \t\r\n\"',:[](){}");
    EACH (word, words)
        if (strstr(*word, "pytest11") || starts_with(*word, "test_suite") ||
            starts_with(*word, "pytest-") || starts_with(*word, "pytest_"))
            VEC_PUSH(merge->pool, &found, *word);
    return strings_join(merge->pool, &found, " ");
}

/* setup.py is a program, so it is either kept whole or put back whole. */
bool merge_setup_py(Merge *merge) {
    if (strlen(merge->own.data) != merge->own.size)
        return false;
    if (!same(test_words(merge, &merge->own), test_words(merge, &merge->pinned)))
        return false;
    return merge_keep(merge);
}
