/* Go's modules from the user's proxy, or else from the user's module cache. */
#include "base/path.h"
#include "examiner/adopt/registry.h"
#include "examiner/adopt/settings.h"
#include "examiner/adopt/tools.h"

#include <string.h>

static Supply bare_supply(const Survey *survey) {
    Supply supply = {0};
    tools_add(survey, &supply, "go");
    return supply;
}

static Supply from_proxy(const Survey *survey, const Settings *settings) {
    static const char *const NAMES[] = {"GOPROXY",   "GOSUMDB",   "GONOSUMDB",
                                        "GOPRIVATE", "GONOPROXY", "GOINSECURE"};
    Pool *pool = survey->pool;
    Supply supply = bare_supply(survey);
    SupplyStep step = registry_step(survey, &supply);
    for (size_t i = 0; i < LENGTH(NAMES); i++)
        registry_set(survey, &supply, &step.env, NAMES[i], settings_get(settings, "", NAMES[i]));
    step.run = "go mod download";
    step.inputs = survey_present(survey, "go.work go.work.sum");
    survey_add_named(survey, "go.mod", &step.inputs);
    survey_add_named(survey, "go.sum", &step.inputs);
    supply_add_fetch(survey, &supply, "go.mod", step);
    supply_set(pool, &supply.env, "GOMODCACHE", DEPENDENCIES_IN_CELL "/go");
    supply.source = "go mod download";
    return supply;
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

void go_supplies(const Survey *survey, Supplies *supplies) {
    Pool *pool = survey->pool;
    const char *folder = user_path(pool, "XDG_CONFIG_HOME", ".config");
    const char *named = user_variable("GOENV");
    const Settings settings =
        settings_read(pool, named ? named : path_join(pool, folder, "go/env"));
    if (!survey_has(survey, "vendor/modules.txt"))
        VEC_PUSH(pool, supplies, from_proxy(survey, &settings));

    /* This part of the cache has the layout of a proxy. go.sum vouches for what comes from it. */
    const char *downloads = path_join(pool, module_cache(pool, &settings), "cache/download");
    if (supplies->count > 0 && file_exists(downloads)) {
        Supply cached = bare_supply(survey);
        cached.source = "your module cache";
        supply_mount(survey, &cached, downloads);
        supply_set(pool, &cached.env, "GOPROXY", pool_printf(pool, "file://%s", downloads));
        supply_set(pool, &cached.env, "GOSUMDB", "off");
        VEC_PUSH(pool, supplies, cached);
    }
    VEC_PUSH(pool, supplies, bare_supply(survey));
}
