/* Recipes for Go's modules: from the user's proxy, or else from the user's module cache. */
#include "base/path.h"
#include "examiner/adopt/host_tools.h"
#include "examiner/adopt/registry.h"
#include "examiner/adopt/user_settings.h"

#include <string.h>

static Recipe bare_recipe(const Survey *survey) {
    Recipe recipe = {0};
    tools_add(survey, &recipe, "go");
    return recipe;
}

static Recipe from_proxy(const Survey *survey, const Settings *settings) {
    static const char *const NAMES[] = {"GOPROXY",   "GOSUMDB",   "GONOSUMDB",
                                        "GOPRIVATE", "GONOPROXY", "GOINSECURE"};
    Pool *pool = survey->pool;
    Recipe recipe = bare_recipe(survey);
    RecipeStep step = registry_step(survey, &recipe);
    for (size_t i = 0; i < LENGTH(NAMES); i++)
        registry_set(survey, &recipe, &step.env, NAMES[i], settings_get(settings, "", NAMES[i]));
    step.run = "go mod download";
    step.inputs = survey_present(survey, "go.work go.work.sum");
    survey_add_named(survey, "go.mod", &step.inputs);
    survey_add_named(survey, "go.sum", &step.inputs);
    recipe_add_fetch(survey, &recipe, "go.mod", step);
    recipe_set(pool, &recipe.env, "GOMODCACHE", DEPENDENCIES_IN_CELL "/go");
    recipe.source = "go mod download";
    return recipe;
}

static const char *go_setting(const Settings *settings, const char *name) {
    const char *own = user_variable(name);
    return own ? own : settings_get(settings, "", name);
}

static const char *module_cache(Pool *pool, const Settings *settings) {
    const char *cache = go_setting(settings, "GOMODCACHE");
    const char *path = go_setting(settings, "GOPATH");
    if (cache)
        return cache;
    if (!path)
        path = user_path(pool, NULL, "go");
    return path_join(pool, pool_copy(pool, path, strcspn(path, ":")), "pkg/mod");
}

void go_recipes(const Survey *survey, Recipes *recipes) {
    Pool *pool = survey->pool;
    const char *folder = user_path(pool, "XDG_CONFIG_HOME", ".config");
    const char *named = user_variable("GOENV");
    const Settings settings =
        settings_read(pool, named ? named : path_join(pool, folder, "go/env"));
    if (!survey_has(survey, "vendor/modules.txt"))
        VEC_PUSH(pool, recipes, from_proxy(survey, &settings));

    /* This part of the cache has the layout of a proxy. go.sum vouches for what comes from it. */
    const char *downloads = path_join(pool, module_cache(pool, &settings), "cache/download");
    if (recipes->count > 0 && file_exists(downloads)) {
        Recipe cached = bare_recipe(survey);
        cached.source = "your module cache";
        recipe_mount(survey, &cached, downloads);
        recipe_set(pool, &cached.env, "GOPROXY", pool_printf(pool, "file://%s", downloads));
        recipe_set(pool, &cached.env, "GOSUMDB", "off");
        VEC_PUSH(pool, recipes, cached);
    }
    VEC_PUSH(pool, recipes, bare_recipe(survey));
}
