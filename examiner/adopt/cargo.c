/* Crates from the user's registry or its replacement, or else from cargo's cache or the system. */
#include "base/path.h"
#include "base/text.h"
#include "examiner/adopt/registry.h"
#include "examiner/adopt/settings.h"
#include "examiner/adopt/tools.h"

#include <string.h>

#define SYSTEM_CRATES "/usr/share/cargo/registry"

/* cargo reads no manifest whose targets are missing, and the step has only the manifests. */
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

static Supply bare_supply(const Survey *survey) {
    Supply supply = {0};
    tools_add(survey, &supply, "cargo");
    tools_add(survey, &supply, "rustc");
    return supply;
}

static Supply own_home_supply(const Survey *survey) {
    Supply supply = bare_supply(survey);
    supply_set(survey->pool, &supply.env, "CARGO_HOME", DEPENDENCIES_IN_CELL "/cargo");
    return supply;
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
static Strings source_lines(const Survey *survey, Supply *supply, const Settings *settings) {
    Pool *pool = survey->pool;
    Strings lines = {0};
    EACH (setting, *settings) {
        supply->lost_credential |= same(setting->key, "token");
        const char *value =
            names_source(setting) ? registry_value(survey, supply, setting->value) : NULL;
        if (value)
            VEC_PUSH(pool, &lines,
                     pool_printf(pool, "%s.%s = \"%s\"", setting->section, setting->key, value));
    }
    return lines;
}

static const char *write_settings(Pool *pool, const Strings *lines) {
    Buf script = buf_new(pool);
    if (lines->count > 0)
        buf_puts(&script, "mkdir -p \"$CARGO_HOME\"\n");
    EACH (line, *lines)
        buf_printf(&script, "echo %s >>\"$CARGO_HOME/config.toml\"\n",
                   text_shell_quote(pool, *line));
    return script.data;
}

static Supply from_registry(const Survey *survey, const Settings *settings) {
    Pool *pool = survey->pool;
    Supply supply = own_home_supply(survey);
    SupplyStep step = registry_step(survey, &supply);
    const Strings lines = source_lines(survey, &supply, settings);
    registry_set(survey, &supply, &step.env, "CARGO_HTTP_PROXY",
                 settings_get(settings, "http", "proxy"));
    registry_set(survey, &supply, &step.env, "CARGO_HTTP_CAINFO",
                 settings_get(settings, "http", "cainfo"));
    step.run = pool_printf(pool, "%s%s", write_settings(pool, &lines), FETCH);
    step.inputs = survey_present(survey, "rust-toolchain rust-toolchain.toml .cargo/config.toml");
    VEC_PUSH(pool, &step.inputs, "Cargo.lock");
    survey_add_named(survey, "Cargo.toml", &step.inputs);
    supply_add_fetch(survey, &supply, "Cargo.toml", step);
    supply.source = "cargo fetch";
    return supply;
}

/* Never cargo's whole folder, which holds credentials. */
static Supply from_cache(const Survey *survey, const char *home, const Settings *settings) {
    Pool *pool = survey->pool;
    Supply supply = own_home_supply(survey);
    const Strings lines = source_lines(survey, &supply, settings);
    const char *index = path_join(pool, home, "registry/index");
    const char *cache = path_join(pool, home, "registry/cache");
    supply_mount(survey, &supply, index);
    supply_mount(survey, &supply, cache);
    const char *run = pool_printf(
        pool, "%smkdir -p \"$CARGO_HOME/registry\"\nln -s %s %s \"$CARGO_HOME/registry\"",
        write_settings(pool, &lines), text_shell_quote(pool, index), text_shell_quote(pool, cache));
    VEC_PUSH(pool, &supply.steps, (SupplyStep){.run = run, .has_inputs = true});
    supply.source = "the crates that cargo has cached";
    return supply;
}

static Supply from_system(const Survey *survey) {
    Pool *pool = survey->pool;
    Supply supply = own_home_supply(survey);
    Strings lines = {0};
    VEC_PUSH(pool, &lines, "source.crates-io.replace-with = \"system\"");
    VEC_PUSH(pool, &lines, "source.system.directory = \"" SYSTEM_CRATES "\"");
    VEC_PUSH(pool, &supply.steps,
             (SupplyStep){.run = write_settings(pool, &lines), .has_inputs = true});
    supply.source = "the crates in " SYSTEM_CRATES;
    return supply;
}

void cargo_supplies(const Survey *survey, Supplies *supplies) {
    Pool *pool = survey->pool;
    const char *home = user_path(pool, "CARGO_HOME", ".cargo");
    Settings settings = settings_read(pool, path_join(pool, home, "config"));
    if (settings.count == 0)
        settings = settings_read(pool, path_join(pool, home, "config.toml"));
    VEC_PUSH(pool, supplies, from_registry(survey, &settings));
    if (file_exists(path_join(pool, home, "registry/cache")))
        VEC_PUSH(pool, supplies, from_cache(survey, home, &settings));
    if (file_exists(SYSTEM_CRATES))
        VEC_PUSH(pool, supplies, from_system(survey));
    VEC_PUSH(pool, supplies, bare_supply(survey));
}
