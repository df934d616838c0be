#include "examiner/adopt/setup_recipe.h"

#include "base/path.h"
#include "examiner/runners/plan.h"

#include <glob.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

void recipe_set(Pool *pool, Strings *env, const char *name, const char *value) {
    const char *start = pool_printf(pool, "%s=", name);
    const char *whole = pool_printf(pool, "%s%s", start, value);
    EACH (variable, *env)
        if (starts_with(*variable, start)) {
            *variable = whole;
            return;
        }
    VEC_PUSH(pool, env, whole);
}

static bool cells_have(const char *path) {
    return path_within(path, "/usr") || path_within(path, "/etc/ssl/certs") ||
           path_within(path, "/etc/pki/tls/certs") || path_within(path, "/etc/pki/ca-trust");
}

/* Cells must not get a folder that contains the user's home, which has credentials. Nor may they
 * get a path through the workspace, where the builder can write. */
static bool may_mount(const Survey *survey, const char *path) {
    const char *real = NULL;
    const char *home = NULL;
    Error unresolved;
    if (!path_resolve(survey->pool, path, &real, &unresolved))
        return false;
    if (!path_resolve(survey->pool, user_path(survey->pool, NULL, "."), &home, &unresolved))
        return false;
    return !path_within(home, real) && !path_crosses(path, survey->tree->path);
}

void recipe_mount(const Survey *survey, Recipe *recipe, const char *path) {
    if (!path || *path != '/')
        return;
    path = path_normalize(survey->pool, path);
    if (cells_have(path) || access(path, F_OK) != 0 || !may_mount(survey, path))
        return;
    if (!strings_has(&recipe->mounts, path))
        VEC_PUSH(survey->pool, &recipe->mounts, path);
}

void recipe_add_fetch(const Survey *survey, Recipe *recipe, const char *manifest, RecipeStep step) {
    if (!survey_has(survey, manifest))
        step.run = pool_printf(survey->pool, "test -f %s || exit 0\n%s", manifest, step.run);
    step.has_inputs = true;
    VEC_PUSH(survey->pool, &recipe->steps, step);
}

const char *user_variable(const char *name) {
    const char *value = getenv(name);
    if (!value || *value == '\0')
        return NULL;
    return value;
}

const char *user_path(Pool *pool, const char *name, const char *in_home) {
    const char *named = name ? user_variable(name) : NULL;
    if (named && *named == '/')
        return path_normalize(pool, named);
    const char *home = user_variable("HOME");
    return path_normalize(pool, path_join(pool, home ? home : "/nonexistent", in_home));
}

const char *user_path_as_written(Pool *pool, const char *path) {
    const char *home = user_path(pool, NULL, ".");
    if (same(home, "/") || same(path, home) || !path_within(path, home))
        return path;
    return path_join(pool, "~", path_below(path, home));
}

Strings user_glob(Pool *pool, const char *folder, const char *pattern) {
    Buf whole = buf_new(pool);
    Strings paths = {0};
    glob_t found = {0};
    buf_printf(&whole, "%s/%s", runner_literal(pool, folder), pattern);
    if (glob(whole.data, 0, NULL, &found) == 0)
        for (size_t i = 0; i < found.gl_pathc; i++)
            VEC_PUSH(pool, &paths, pool_printf(pool, "%s", found.gl_pathv[i]));
    globfree(&found);
    return paths;
}
