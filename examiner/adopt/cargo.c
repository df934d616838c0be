/* Recipes for Rust's crates: from the user's registry or its replacement, or else from cargo's
 * cache or the system. */
#include "base/path.h"
#include "base/text.h"
#include "examiner/adopt/host_tools.h"
#include "examiner/adopt/registry.h"
#include "examiner/adopt/user_settings.h"

#include <string.h>

#define SYSTEM_CRATES "/usr/share/cargo/registry"

/* The step has only the manifests, and cargo refuses a manifest whose targets are missing. So the
 * script works on a copy, in which the targets are disabled and each package has an empty library.
 */
static const char FETCH[] = "cp -r . \"$TMPDIR/crates\"\n"
                            "cd \"$TMPDIR/crates\"\n"
                            "find . -name Cargo.toml | while read -r manifest; do\n"
                            "  sed -i -E '/^default-run/d; "
                            "s/^\\[\\[(bin|test|bench|example)\\]\\]/[[package.metadata.\\1]]/'"
                            " \"$manifest\"\n"
                            "  mkdir -p \"${manifest%/*}/src\"\n"
                            "  touch \"${manifest%/*}/src/lib.rs\"\n"
                            "done\n"
                            "cargo fetch";

static Recipe bare_recipe(const Survey *survey) {
    Recipe recipe = {0};
    tools_add(survey, &recipe, "cargo");
    tools_add(survey, &recipe, "rustc");
    return recipe;
}

static Recipe own_home_recipe(const Survey *survey) {
    Recipe recipe = bare_recipe(survey);
    recipe_set(survey->pool, &recipe.env, "CARGO_HOME", DEPENDENCIES_IN_CELL "/cargo");
    return recipe;
}

static bool names_source(const Setting *setting) {
    static const char *const KEYS[] = {"replace-with", "registry", "local-registry", "directory",
                                       "index"};
    if (!starts_with(setting->section, "source.") && !starts_with(setting->section, "registries."))
        return false;
    /* `cargo vendor` names a source by its address, which may hold a credential. */
    if (strstr(setting->section, "://"))
        return false;
    for (size_t i = 0; i < LENGTH(KEYS); i++)
        if (same(setting->key, KEYS[i]))
            return true;
    return false;
}

/* The user's sources as lines of TOML. Checks need them too, to find what was fetched. */
static Strings source_lines(const Survey *survey, Recipe *recipe, const Settings *settings) {
    Pool *pool = survey->pool;
    Strings lines = {0};
    EACH (setting, *settings) {
        recipe->lost_credential |= same(setting->key, "token");
        if (!names_source(setting))
            continue;
        const char *value = registry_value(survey, recipe, setting->value);
        if (value)
            VEC_PUSH(pool, &lines,
                     pool_printf(pool, "%s.%s = \"%s\"", setting->section, setting->key, value));
    }
    return lines;
}

static const char *script_for_settings(Pool *pool, const Strings *lines) {
    Buf script = buf_new(pool);
    if (lines->count > 0)
        buf_puts(&script, "mkdir -p \"$CARGO_HOME\"\n");
    EACH (line, *lines)
        buf_printf(&script, "echo %s >>\"$CARGO_HOME/config.toml\"\n",
                   text_shell_quote(pool, *line));
    return script.data;
}

static Recipe from_registry(const Survey *survey, const Settings *settings) {
    Pool *pool = survey->pool;
    Recipe recipe = own_home_recipe(survey);
    RecipeStep step = registry_step(survey, &recipe);
    const Strings lines = source_lines(survey, &recipe, settings);
    registry_set(survey, &recipe, &step.env, "CARGO_HTTP_PROXY",
                 settings_get(settings, "http", "proxy"));
    registry_set(survey, &recipe, &step.env, "CARGO_HTTP_CAINFO",
                 settings_get(settings, "http", "cainfo"));
    step.run = pool_printf(pool, "%s%s", script_for_settings(pool, &lines), FETCH);
    step.inputs = survey_present(survey, "rust-toolchain rust-toolchain.toml .cargo/config.toml");
    VEC_PUSH(pool, &step.inputs, "Cargo.lock");
    survey_add_named(survey, "Cargo.toml", &step.inputs);
    recipe_add_fetch(survey, &recipe, "Cargo.toml", step);
    recipe.source = "cargo fetch";
    return recipe;
}

/* Only the registry's index and cache are mounted, because cargo's whole folder holds credentials.
 */
static Recipe from_cache(const Survey *survey, const char *home, const Settings *settings) {
    Pool *pool = survey->pool;
    Recipe recipe = own_home_recipe(survey);
    const Strings lines = source_lines(survey, &recipe, settings);
    const char *index = path_join(pool, home, "registry/index");
    const char *cache = path_join(pool, home, "registry/cache");
    recipe_mount(survey, &recipe, index);
    recipe_mount(survey, &recipe, cache);
    const char *run = pool_printf(
        pool, "%smkdir -p \"$CARGO_HOME/registry\"\nln -s %s %s \"$CARGO_HOME/registry\"",
        script_for_settings(pool, &lines), text_shell_quote(pool, index),
        text_shell_quote(pool, cache));
    VEC_PUSH(pool, &recipe.steps, (RecipeStep){.run = run, .has_inputs = true});
    recipe.source = "the crates that cargo has cached";
    return recipe;
}

static Recipe from_system(const Survey *survey) {
    Pool *pool = survey->pool;
    Recipe recipe = own_home_recipe(survey);
    Strings lines = {0};
    VEC_PUSH(pool, &lines, "source.crates-io.replace-with = \"system\"");
    VEC_PUSH(pool, &lines, "source.system.directory = \"" SYSTEM_CRATES "\"");
    VEC_PUSH(pool, &recipe.steps,
             (RecipeStep){.run = script_for_settings(pool, &lines), .has_inputs = true});
    recipe.source = "the crates in " SYSTEM_CRATES;
    return recipe;
}

void cargo_recipes(const Survey *survey, Recipes *recipes) {
    Pool *pool = survey->pool;
    const char *home = user_path(pool, "CARGO_HOME", ".cargo");
    Settings settings = settings_read(pool, path_join(pool, home, "config"));
    if (settings.count == 0)
        settings = settings_read(pool, path_join(pool, home, "config.toml"));
    VEC_PUSH(pool, recipes, from_registry(survey, &settings));
    if (file_exists(path_join(pool, home, "registry/cache")))
        VEC_PUSH(pool, recipes, from_cache(survey, home, &settings));
    if (file_exists(SYSTEM_CRATES))
        VEC_PUSH(pool, recipes, from_system(survey));
    VEC_PUSH(pool, recipes, bare_recipe(survey));
}
