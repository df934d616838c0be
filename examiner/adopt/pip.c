#include "examiner/adopt/pip.h"

#include "base/path.h"
#include "examiner/adopt/host_tools.h"
#include "examiner/adopt/registry.h"
#include "examiner/adopt/user_settings.h"
#include "examiner/runners/runner.h"

#include <ctype.h>
#include <string.h>

#define ENVIRONMENT DEPENDENCIES "/python"

#define FOR_TESTS                                                                                  \
    "requirements-test.txt requirements-tests.txt requirements_test.txt test-requirements.txt "    \
    "requirements/test.txt requirements/tests.txt requirements/testing.txt tests/requirements.txt"
#define FOR_DEVELOPERS                                                                             \
    "requirements-dev.txt requirements_dev.txt dev-requirements.txt requirements/dev.txt"

/* Prints the requirements in pyproject.toml. pip could find them only by building the project. The
 * step is given no sources, so that a change to the sources does not fetch everything again. */
static const char LIST_PYPROJECT[] =
    "if [ -f pyproject.toml ]; then python3 -I - >>\"$TMPDIR/needs.txt\" <<'END'\n"
    "try: import tomllib\n"
    "except ImportError: from pip._vendor import tomli as tomllib\n"
    "toml = tomllib.loads(open('pyproject.toml', encoding='utf-8-sig').read())\n"
    "project = toml.get('project', {})\n"
    "groups = {**project.get('optional-dependencies', {}), **toml.get('dependency-groups', {})}\n"
    "needs = [*project.get('dependencies', []), *toml.get('build-system', {}).get('requires', "
    "[])]\n"
    "needs += ['editables'] * ('hatchling' in str(needs))\n"
    "wanted = [name for name in groups if name in ('test', 'tests', 'testing')] or ['dev']\n"
    "for name in wanted:\n"
    "    for need in groups.pop(name.strip(), []):\n"
    "        if isinstance(need, dict): wanted.append(need['include-group'])\n"
    "        elif need.startswith(project.get('name', '') + '['):\n"
    "            wanted += need.split('[')[1].split(']')[0].split(',')\n"
    "        else: needs.append(need)\n"
    "print(*needs, sep='\\n')\n"
    "END\n"
    "fi\n";

static Strings requirement_files(const Survey *survey) {
    Strings files = survey_present(survey, FOR_TESTS);
    if (files.count == 0)
        files = survey_present(survey, FOR_DEVELOPERS);
    if (survey_has(survey, "requirements.txt"))
        VEC_PUSH(survey->pool, &files, "requirements.txt");
    return files;
}

static bool has_table(const Survey *survey, const char *table) {
    return strstr(survey_text(survey, "pyproject.toml"), table) != NULL;
}

static bool is_package(const Survey *survey) {
    return survey_has(survey, "setup.py") || has_table(survey, "[build-system]");
}

bool pip_is_declared(const Survey *survey) {
    return is_package(survey) || has_table(survey, "[project]") ||
           has_table(survey, "[dependency-groups]") || requirement_files(survey).count > 0;
}

/* Whether the step needs the project's sources, because only a build of the project can tell its
 * requirements. */
static bool needs_sources(const Survey *survey) {
    const Strings files = requirement_files(survey);
    EACH (file, files) {
        const char *text = pool_printf(survey->pool, "\n%s", survey_text(survey, *file));
        if (strstr(text, "\n-e .") || strstr(text, "\n."))
            return true;
    }
    return is_package(survey) && !has_table(survey, "[project]");
}

/* pip takes "index_url" for "index-url". */
static const char *pip_setting(Pool *pool, const Settings *settings, const char *key) {
    const char *value = settings_get(settings, NULL, key);
    if (value)
        return value;
    return settings_get(settings, NULL, settings_underscored(pool, key));
}

/* Carries the user's settings into a step as variables: "index-url" becomes PIP_INDEX_URL. Spaces
 * separate the `keys`. */
static void carry_settings(const Survey *survey, Recipe *recipe, Strings *env,
                           const Settings *settings, const char *prefix, const char *keys) {
    const Strings list = strings_split(survey->pool, keys, ' ');
    EACH (key, list) {
        char *name =
            pool_printf(survey->pool, "%s_%s", prefix, settings_underscored(survey->pool, *key));
        for (char *at = name; *at; at++)
            *at = (char)toupper((unsigned char)*at);
        registry_set(survey, recipe, env, name, pip_setting(survey->pool, settings, *key));
    }
}

static void carry_pip(const Survey *survey, Recipe *recipe, Strings *env) {
    Pool *pool = survey->pool;
    const char *const paths[] = {
        "/etc/xdg/pip/pip.conf", "/etc/pip.conf", user_path(pool, NULL, ".pip/pip.conf"),
        path_join(pool, user_path(pool, "XDG_CONFIG_HOME", ".config"), "pip/pip.conf"),
        user_path(pool, "PIP_CONFIG_FILE", ".config/pip/none")};
    const Settings settings = settings_read_all(pool, paths, LENGTH(paths));
    carry_settings(survey, recipe, env, &settings, "PIP",
                   "index-url extra-index-url find-links no-index trusted-host proxy cert");
    registry_set(survey, recipe, env, "REQUESTS_CA_BUNDLE", NULL);
}

/* Each [[index]] has its url, and at most one of them is the default. */
static void carry_uv_indexes(const Survey *survey, Recipe *recipe, const Settings *settings,
                             Strings *env) {
    const char *default_index = NULL;
    Strings others = {0};
    EACH (setting, *settings) {
        if (!same(setting->section, "index") || !same(setting->key, "url"))
            continue;
        bool is_default = false;
        /* Every [[index]] has the same name, but only the settings of one table share the pointer
         * to it. */
        EACH (other, *settings)
            if (other->section == setting->section && same(other->key, "default"))
                is_default = same(other->value, "true");
        if (is_default)
            default_index = setting->value;
        else
            VEC_PUSH(survey->pool, &others, setting->value);
    }
    registry_set(survey, recipe, env, "UV_DEFAULT_INDEX", default_index);
    registry_set(survey, recipe, env, "UV_INDEX", strings_join(survey->pool, &others, " "));
}

/* Gives the options for settings that have no variable. */
static const char *carry_uv(const Survey *survey, Recipe *recipe, Strings *env) {
    Pool *pool = survey->pool;
    const char *const paths[] = {
        "/etc/uv/uv.toml",
        path_join(pool, user_path(pool, "XDG_CONFIG_HOME", ".config"), "uv/uv.toml"),
        user_path(pool, "UV_CONFIG_FILE", ".config/uv/none")};
    const Settings settings = settings_read_all(pool, paths, LENGTH(paths));
    carry_settings(survey, recipe, env, &settings, "UV",
                   "index-url extra-index-url find-links native-tls");
    carry_uv_indexes(survey, recipe, &settings, env);
    const char *no_index = settings_get(&settings, NULL, "no-index");
    if (no_index && same(no_index, "true"))
        return " --no-index";
    return "";
}

static void add_environment(const Survey *survey, bool uses_uv, Buf *script) {
    if (!uses_uv) {
        buf_puts(script, "python3 -I -m venv " ENVIRONMENT "\n");
        return;
    }
    buf_puts(script, "uv venv --quiet --no-python-downloads " ENVIRONMENT "\n");
    if (survey_has(survey, "uv.lock"))
        buf_puts(script, "uv export --quiet --frozen --all-groups --all-extras --no-hashes "
                         "--no-emit-local --output-file \"$TMPDIR/locked.txt\"\n");
}

static const char *install_script(const Survey *survey, bool uses_uv, const char *install) {
    const Strings files = requirement_files(survey);
    const bool is_empty = !pip_is_declared(survey);
    const RunnerRow *row = runner_row(survey->runner);
    Buf script = buf_new(survey->pool);

    buf_puts(&script, "echo ");
    if (row && row->pip_package)
        buf_printf(&script, "%s ", row->pip_package);
    buf_puts(&script, ">\"$TMPDIR/needs.txt\"\n");
    if (is_empty || survey_has(survey, "pyproject.toml"))
        buf_puts(&script, LIST_PYPROJECT);
    if (is_empty)
        buf_puts(&script, "if [ -f requirements.txt ]; then\n"
                          "  echo \"-r $PWD/requirements.txt\" >>\"$TMPDIR/needs.txt\"\n"
                          "fi\n");

    add_environment(survey, uses_uv, &script);
    buf_printf(&script, "%s -r \"$TMPDIR/needs.txt\"", install);
    if (uses_uv && survey_has(survey, "uv.lock"))
        buf_puts(&script, " -c \"$TMPDIR/locked.txt\"");
    EACH (file, files)
        buf_printf(&script, " -r %s", *file);
    if (needs_sources(survey))
        buf_puts(&script, " -e '.[test,tests,testing]'");
    return script.data;
}

void pip_add_steps(const Survey *survey, bool uses_uv, Recipe *recipe) {
    Pool *pool = survey->pool;
    const char *install = ENVIRONMENT "/bin/pip install --retries 2 --disable-pip-version-check";
    RecipeStep step = registry_step(survey, recipe);
    if (uses_uv) {
        tools_add(survey, recipe, "uv");
        install = pool_printf(pool, "uv pip install --link-mode copy --python " ENVIRONMENT "%s",
                              carry_uv(survey, recipe, &step.env));
    } else {
        carry_pip(survey, recipe, &step.env);
    }

    step.run = install_script(survey, uses_uv, install);
    step.has_inputs = !needs_sources(survey);
    step.inputs = strings_split(
        pool, "pyproject.toml uv.lock uv.toml *requirements* *constraints* tests/requirements.txt",
        ' ');
    VEC_PUSH(pool, &recipe->steps, step);

    /* The first step has no sources, so a second step installs the project itself. */
    if (step.has_inputs && is_package(survey)) {
        const char *run = pool_printf(pool, "%s --no-deps --no-build-isolation -e .", install);
        VEC_PUSH(pool, &recipe->steps, (RecipeStep){.run = run, .is_optional = true});
    }
    recipe_set(pool, &recipe->env, "VIRTUAL_ENV", "$WARRANT_WORKSPACE/" ENVIRONMENT);
    recipe->source = uses_uv ? "uv, into a new environment" : "pip, into a new environment";
}
