/* Recipes for Node's packages: by npm, pnpm or yarn, or else from the workspace's own node_modules.
 */
#include "base/path.h"
#include "base/text.h"
#include "examiner/adopt/dependency_copies.h"
#include "examiner/adopt/host_tools.h"
#include "examiner/adopt/registry.h"
#include "examiner/adopt/user_settings.h"

#include <ctype.h>
#include <string.h>

typedef struct {
    const char *lock; /* the file that shows that a project uses it; NULL in the last row */
    const char *program;
    const char *package; /* what npx fetches if the user lacks the program; NULL for npm */
    const char *arguments;
    const char *inputs;
} Manager;

static const Manager MANAGERS[] = {
    {"pnpm-lock.yaml", "pnpm", "pnpm@10",
     "install --frozen-lockfile --ignore-scripts --ignore-pnpmfile --store-dir \"$TMPDIR/store\"",
     "pnpm-lock.yaml pnpm-workspace.yaml patches"},
    {".yarnrc.yml", "yarn", "@yarnpkg/cli-dist@4", "install --immutable --mode=skip-build",
     "yarn.lock .yarnrc.yml .yarn"},
    {"yarn.lock", "yarn", "yarn@1", "install --frozen-lockfile --ignore-scripts", "yarn.lock"},
    {"package-lock.json", "npm", NULL, "ci --ignore-scripts --no-audit --no-fund",
     "package-lock.json"},
    {NULL, "npm", NULL, "install --no-save --ignore-scripts --no-audit --no-fund",
     "package-lock.json npm-shrinkwrap.json"},
};

static const char *const NPM_KEYS[] = {"registry", "proxy",  "https-proxy",
                                       "noproxy",  "cafile", "strict-ssl"};

static const Manager *find_manager(const Survey *survey) {
    const Manager *manager = MANAGERS;
    while (manager->lock && !survey_has(survey, manager->lock))
        manager++;
    return manager;
}

/* npm takes its variables in either case. */
static const char *npm_setting(Pool *pool, const Settings *settings, const char *key) {
    char *name = pool_printf(pool, "npm_config_%s", settings_underscored(pool, key));
    const char *value = user_variable(name);
    if (value)
        return value;

    for (char *at = name; *at; at++)
        *at = (char)toupper((unsigned char)*at);
    value = user_variable(name);
    if (value)
        return value;
    return settings_get(settings, "", key);
}

static Settings npm_settings(const Survey *survey) {
    Pool *pool = survey->pool;
    const char *folder = tools_folder(survey, "node");
    const char *const paths[] = {
        "/etc/npmrc", path_join(pool, folder ? folder : "/", "../etc/npmrc"),
        user_path(pool, NULL, ".yarnrc"), user_path(pool, "NPM_CONFIG_USERCONFIG", ".npmrc")};
    return settings_read_all(pool, paths, LENGTH(paths));
}

static void add_npm_line(const Survey *survey, Recipe *recipe, const char *key, const char *given,
                         Buf *script) {
    const char *value = registry_value(survey, recipe, given);
    if (!value)
        return;
    const char *line = pool_printf(survey->pool, "%s=%s", key, value);
    buf_printf(script, "echo %s >>~/.npmrc\n", text_shell_quote(survey->pool, line));
}

/* The settings go into ~/.npmrc, because a scope's registry cannot be given in a variable. */
static void add_npm_settings(const Survey *survey, Recipe *recipe, const Settings *settings,
                             Buf *script) {
    for (size_t i = 0; i < LENGTH(NPM_KEYS); i++)
        add_npm_line(survey, recipe, NPM_KEYS[i], npm_setting(survey->pool, settings, NPM_KEYS[i]),
                     script);
    EACH (setting, *settings) {
        if (*setting->key == '@' && strstr(setting->key, ":registry"))
            add_npm_line(survey, recipe, setting->key, setting->value, script);
        recipe->lost_credential |=
            strstr(setting->key, "_auth") || strstr(setting->key, "_password");
    }
}

/* Yarn 2 and later read no .npmrc, and would by default make no node_modules. */
static void add_yarn_settings(const Survey *survey, Recipe *recipe, const Settings *npm,
                              Strings *env) {
    Pool *pool = survey->pool;
    const Settings own = settings_read(pool, user_path(pool, NULL, ".yarnrc.yml"));
    const char *registry = settings_get(&own, "", "npmRegistryServer");
    if (!registry)
        registry = npm_setting(pool, npm, "registry");
    registry_set(survey, recipe, env, "YARN_NPM_REGISTRY_SERVER", registry);
    registry_set(survey, recipe, env, "YARN_HTTPS_PROXY", settings_get(&own, "", "httpsProxy"));
    recipe_set(pool, env, "YARN_NODE_LINKER", "node-modules");
}

/* A newer pnpm refuses an older lock. NULL for a lock of today's form, or another manager's. */
static const char *older_pnpm(const Survey *survey) {
    const char *lock = survey_text(survey, "pnpm-lock.yaml");
    if (!starts_with(lock, "lockfileVersion:"))
        return NULL;
    const char *version = lock + strcspn(lock, "0123456789");
    if (starts_with(version, "5."))
        return "pnpm@7";
    return starts_with(version, "6.") ? "pnpm@8" : NULL;
}

/* The package manager for npx to fetch, in the version that the project needs. */
static const char *package_to_fetch(const Survey *survey, const Manager *manager) {
    const char *for_old_lock = older_pnpm(survey);
    if (for_old_lock)
        return for_old_lock;

    /* package.json may ask for a version, as in "pnpm@9.1.0+sha512.abc". */
    const char *asked = NULL;
    if (!json_get_text(survey_json(survey, "package.json"), "packageManager", &asked))
        return manager->package;
    if (!starts_with(asked, pool_printf(survey->pool, "%s@", manager->program)))
        return manager->package;

    /* Only digits and dots are taken, because the builder's text goes into a script. */
    const char *version = strchr(asked, '@') + 1;
    const int length = (int)strspn(version, "0123456789.");
    if (length == 0)
        return manager->package;
    const int name_length = (int)(strrchr(manager->package, '@') - manager->package);
    return pool_printf(survey->pool, "%.*s@%.*s", name_length, manager->package, length, version);
}

static void add_install(const Survey *survey, Recipe *recipe, const Manager *manager, Buf *script) {
    const bool is_yarn_2 = manager->lock && same(manager->lock, ".yarnrc.yml");
    const bool is_installed =
        !is_yarn_2 && !older_pnpm(survey) && tools_folder(survey, manager->program);
    if (is_installed || !manager->package) {
        tools_add(survey, recipe, manager->program);
        buf_printf(script, "%s %s", manager->program, manager->arguments);
        return;
    }
    tools_add(survey, recipe, "npx");
    buf_printf(script, "npx --yes --ignore-scripts --package %s -- %s %s",
               package_to_fetch(survey, manager), manager->program, manager->arguments);
}

static Recipe bare_recipe(const Survey *survey) {
    Recipe recipe = {0};
    tools_add(survey, &recipe, "node");
    tools_add(survey, &recipe, "npm");
    return recipe;
}

static Recipe from_registry(const Survey *survey) {
    Pool *pool = survey->pool;
    const Manager *manager = find_manager(survey);
    const Settings settings = npm_settings(survey);
    Recipe recipe = bare_recipe(survey);
    RecipeStep step = registry_step(survey, &recipe);
    Buf script = buf_new(pool);
    /* Only a step's last lines are shown, and npm's notice of a new release would fill them. */
    recipe_set(pool, &step.env, "NPM_CONFIG_UPDATE_NOTIFIER", "false");
    registry_set(survey, &recipe, &step.env, "NODE_EXTRA_CA_CERTS", NULL);
    if (manager->package)
        registry_set(survey, &recipe, &step.env, "COREPACK_NPM_REGISTRY", NULL);
    if (survey_has(survey, ".yarnrc.yml"))
        add_yarn_settings(survey, &recipe, &settings, &step.env);

    add_npm_settings(survey, &recipe, &settings, &script);
    add_install(survey, &recipe, manager, &script);
    step.run = script.data;
    step.inputs = strings_split(pool, pool_printf(pool, ".npmrc %s", manager->inputs), ' ');
    survey_add_named(survey, "package.json", &step.inputs);
    recipe_add_fetch(survey, &recipe, "package.json", step);
    recipe.source = pool_printf(pool, "%s, without install scripts", manager->program);
    return recipe;
}

static Recipe from_workspace(const Survey *survey) {
    Pool *pool = survey->pool;
    Recipe recipe = bare_recipe(survey);
    EACH (path, survey->tree->left_out)
        if (same(path_name(*path), "node_modules"))
            VEC_PUSH(pool, &recipe.copies, *path);
    const char *copies = copies_path(survey);
    const char *run = pool_printf(pool, "cp -a %s/. .", text_shell_quote(pool, copies));
    VEC_PUSH(pool, &recipe.mounts, copies);
    VEC_PUSH(pool, &recipe.steps, (RecipeStep){.run = run, .has_inputs = true});
    recipe.source = "a copy of the workspace's node_modules";
    return recipe;
}

void node_recipes(const Survey *survey, Recipes *recipes) {
    const Recipe copied = from_workspace(survey);
    VEC_PUSH(survey->pool, recipes, from_registry(survey));
    if (copied.copies.count > 0)
        VEC_PUSH(survey->pool, recipes, copied);
    VEC_PUSH(survey->pool, recipes, bare_recipe(survey));
}
