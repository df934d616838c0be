/* package.json and pnpm-workspace.yaml. */
#include "examiner/pinned/merges/node.h"

#include "examiner/pinned/defaults.h"
#include "examiner/pinned/formats/lines.h"
#include "examiner/pinned/name_list.h"

#include <fnmatch.h>
#include <string.h>

/* With more than this, finding which script calls which would take long, so all count as tests. */
enum { MOST_SCRIPTS = 1000, MOST_SCRIPT_BYTES = 100000 };

#define CHECKING_SCRIPTS "t ci ci[:-]* check* verify* validate* lint* cover* type*check* e2e* spec*"
/* Without a roster, a check may be any script but these. */
#define BUILDING_SCRIPTS                                                                           \
    "build build[:-]* compile bundle generate* clean dev dev[:-]* start start[:-]* serve watch "   \
    "docs* release* version"

bool node_is_runner(const Merge *merge, const char *name) {
    return !merge->plan->may_add_runners && name_among(name, NODE_RUNNERS);
}

const char *node_package_name(Pool *pool, const char *specifier) {
    const size_t first = *specifier != '\0';
    return pool_copy(pool, specifier, first + strcspn(specifier + first, "@("));
}

json_t *node_dependency(const Merge *merge, const char *name, json_t *own, json_t *pinned) {
    if (node_is_runner(merge, name))
        return setting_pinned(merge, name, own, pinned);
    return json_incref(own);
}

/* Whether an override's selector names a runner or a package that one needs. A selector is a path
 * of packages, as in "a>b@1" or "a/b". A scoped name, "@a/b", has a slash of its own. */
static bool selects_runner(const Merge *merge, const char *selector) {
    SCOPED_POOL(local);
    const Strings parts = line_words(local, selector, ">/ ");
    for (size_t i = 0; i < parts.count; i++) {
        const char *part = parts.items[i];
        if (*part == '@' && i + 1 < parts.count) {
            i++;
            part = pool_printf(local, "%s/%s", part, parts.items[i]);
        }
        const char *name = node_package_name(local, part);
        if (node_is_runner(merge, name) || map_get(merge->runner_packages, name))
            return true;
    }
    return false;
}

json_t *node_override(const Merge *merge, const char *selector, json_t *own, json_t *pinned) {
    static const Setting NESTED[] = {{node_override, {"*"}}, {0}};
    if (selects_runner(merge, selector))
        return setting_pinned(merge, selector, own, pinned);
    if (json_is_object(own))
        settings_apply(merge, NESTED, own, pinned);
    return json_incref(own);
}

static Strings words_of(Pool *pool, const json_t *scripts, const char *name) {
    return line_words(pool, member_text(scripts, name), " \t\n\"'&|;()=\\");
}

static bool is_test_script(const json_t *scripts, const char *name) {
    SCOPED_POOL(local);
    const Strings words = words_of(local, scripts, name);
    if (mentions_tests(name) || name_among(name, CHECKING_SCRIPTS))
        return true;
    if (name_among(name, BUILDING_SCRIPTS))
        return false;
    EACH (word, words)
        if (name_among(*word, "--test " NODE_RUNNERS))
            return true;
    return false;
}

static void add_script(Pool *pool, Strings *names, const char *name) {
    if (!strings_has(names, name))
        VEC_PUSH(pool, names, name);
}

/* Adds the scripts that those in `names` call, and their hooks. `names` grows while it is read. */
static void add_called(Pool *pool, json_t *scripts, Strings *names) {
    const Strings all = keys_of_both(pool, scripts, NULL);
    for (size_t i = 0; i < names->count; i++) {
        const char *caller = names->items[i];
        const Strings words = words_of(pool, scripts, caller);
        EACH (name, all) {
            const bool is_hook = (starts_with(*name, "pre") && same(*name + 3, caller)) ||
                                 (starts_with(*name, "post") && same(*name + 4, caller));
            if (is_hook)
                add_script(pool, names, *name);
            /* Tools that run several scripts take "lint:*" and "npm:lint". */
            EACH (word, words) {
                const char *called = *word;
                if (starts_with(called, "npm:"))
                    called += strlen("npm:");
                if (*called != '*' && fnmatch(called, *name, 0) == 0)
                    add_script(pool, names, *name);
            }
        }
    }
}

Strings node_test_scripts(Pool *pool, json_t *manifest) {
    json_t *scripts = json_object_get(manifest, "scripts");
    const Strings all = keys_of_both(pool, scripts, NULL);
    Strings names = {0};
    size_t bytes = 0;

    EACH (name, all)
        bytes += strlen(*name) + strlen(member_text(scripts, *name));
    if (all.count > MOST_SCRIPTS || bytes > MOST_SCRIPT_BYTES)
        return all;

    EACH (name, all)
        if (is_test_script(scripts, *name))
            VEC_PUSH(pool, &names, *name);
    add_called(pool, scripts, &names);
    return names;
}

static json_t *merged_scripts(const Merge *merge, const char *key, json_t *own, json_t *pinned) {
    Pool *pool = merge->pool;
    json_t *manifest = json_own(pool, json_build("{sO*}", key, pinned));
    Strings names = node_test_scripts(pool, manifest);
    if (!json_is_object(own))
        return setting_pinned(merge, key, own, pinned);

    const Strings all = keys_of_both(pool, own, pinned);
    if (!merge->plan->options->has_roster && json_object_size(pinned) <= MOST_SCRIPTS) {
        EACH (name, all)
            if (json_object_get(pinned, *name) && !name_among(*name, BUILDING_SCRIPTS))
                add_script(pool, &names, *name);
    }

    EACH (name, names) {
        const char *before = pool_printf(pool, "pre%s", *name);
        const char *after = pool_printf(pool, "post%s", *name);
        member_copy(own, *name, json_object_get(pinned, *name));
        member_copy(own, before, json_object_get(pinned, before));
        member_copy(own, after, json_object_get(pinned, after));
    }

    /* What runs at installation can change the runner. Yarn and pnpm prefer a script to a command
     * of the same name. */
    EACH (name, all)
        if (name_among(*name, NODE_INSTALL_SCRIPTS " " NODE_RUNNER_COMMANDS))
            member_copy(own, *name, json_object_get(pinned, *name));

    /* A new package's tests are left out, and its runner would fail for want of them. */
    if (merge->is_added && !merge->plan->is_new_project && json_object_get(own, "test"))
        json_put(own, "test", json_build("s", "exit 0"));
    return json_incref(own);
}

/* A package with a runner's name would be run in the runner's place. */
static json_t *no_runner_name(const Merge *merge, const char *key, json_t *own, json_t *pinned) {
    const char *name = json_string_value(own);
    if (name && name_among(name, NODE_RUNNER_COMMANDS))
        return setting_pinned(merge, key, own, pinned);
    return json_incref(own);
}

static const Setting PACKAGE_JSON[] = {
    {setting_pinned, {"jest jest-junit vitest ava mocha tap nyc c8 babel config wireit"}},
    {setting_pinned, {"eslintConfig eslintIgnore prettier xo standard packageManager"}},
    {merged_scripts, {"scripts"}},
    {no_runner_name, {"name"}},
    {setting_pinned, {"bin", NODE_RUNNER_COMMANDS}},
    {node_dependency, {NODE_DEPENDENCY_KEYS, "*"}},
    {node_override, {"overrides resolutions", "*"}},
    {node_override, {"pnpm", "overrides patchedDependencies", "*"}},
    {setting_pinned, {"pnpm", "packageExtensions configDependencies executionEnv"}},
    {0}};

bool merge_package_json(Merge *merge) {
    return settings_merge(merge, &FORMAT_JSON, PACKAGE_JSON);
}

/* Beside its packages, this file can hold any setting of .npmrc. */
static json_t *pnpm_setting(const Merge *merge, const char *key, json_t *own, json_t *pinned) {
    if (name_among(key, "packages catalog catalogs overrides patchedDependencies allowBuilds "
                        "*BuiltDependencies minimumReleaseAge*"))
        return json_incref(own);
    return setting_pinned(merge, key, own, pinned);
}

bool merge_pnpm_workspace(Merge *merge) {
    static const Setting WORKSPACE[] = {{pnpm_setting, {"*"}},
                                        {node_dependency, {"catalog", "*"}},
                                        {node_dependency, {"catalogs", "*", "*"}},
                                        {node_override, {"overrides patchedDependencies", "*"}},
                                        {0}};
    return settings_merge(merge, &FORMAT_YAML, WORKSPACE);
}
