/* Cargo.toml. The runner is the toolchain's, so of a library for tests only the source is pinned,
 * and not the version. */
#include "examiner/pinned/defaults.h"
#include "examiner/pinned/merges/settings.h"
#include "examiner/pinned/name_list.h"

#include <string.h>

/* A crate with one of these names stands in for the standard one. */
#define STANDARD_CRATES "std core alloc test"

static bool is_from_elsewhere(const json_t *dependency) {
    return json_object_get(dependency, "path") || json_object_get(dependency, "git") ||
           json_object_get(dependency, "package") || json_object_get(dependency, "registry");
}

static json_t *test_crate(const Merge *merge, const char *name, json_t *own, json_t *pinned) {
    const bool is_replaced = name_among(name, RUST_RUNNERS) && is_from_elsewhere(own);
    if (is_replaced || name_among(name, STANDARD_CRATES))
        return setting_pinned(merge, name, own, pinned);
    return json_incref(own);
}

static json_t *patch(const Merge *merge, const char *key, json_t *own, json_t *pinned) {
    const char *renamed = member_text(own, "package");
    const char *name = strchr(key, '#') ? strchr(key, '#') + 1 : key;
    name = *renamed ? renamed : pool_copy(merge->pool, name, strcspn(name, ":@"));
    return name_among(name, RUST_RUNNERS) ? setting_pinned(merge, key, own, pinned)
                                          : json_incref(own);
}

static const Setting TARGET[] = {{setting_pinned, {"test doctest harness"}}, {0}};

static json_t *programs(const Merge *merge, const char *key, json_t *own, json_t *pinned) {
    json_t *program = NULL;
    size_t i = 0;
    (void)key;
    json_array_foreach (own, i, program) {
        json_t *earlier = NULL;
        for (size_t j = 0; j < json_array_size(pinned); j++)
            if (same(member_text(json_array_get(pinned, j), "name"), member_text(program, "name")))
                earlier = json_array_get(pinned, j);
        /* A new program may have no tests at all, but not a harness of its own. */
        if (earlier && json_is_object(program))
            settings_apply(merge, TARGET, program, earlier);
        else
            member_copy(program, "harness", NULL);
    }
    return json_incref(own);
}

static const Setting ANY_CRATE[] = {{setting_pinned, {"test"}},
                                    {test_crate, {"*dependencies", "*"}},
                                    {test_crate, {"workspace", "dependencies", "*"}},
                                    {test_crate, {"target", "*", "*dependencies", "*"}},
                                    {patch, {"patch", "*", "*"}},
                                    {patch, {"replace", "*"}},
                                    {setting_pinned, {"lib", "harness"}},
                                    {programs, {"bin"}},
                                    {0}};

static const Setting KNOWN_CRATE[] = {{setting_pinned, {"lib", "test doctest"}},
                                      {setting_pinned, {"package project", "autotests"}},
                                      {setting_pinned, {"profile", "test dev"}},
                                      {setting_pinned, {"workspace", "default-members lints"}},
                                      {setting_pinned, {"lints"}},
                                      {0}};

bool merge_cargo_toml(Merge *merge) {
    Documents documents;
    if (!documents_read(merge, &FORMAT_TOML, &documents))
        return false;
    settings_apply(merge, ANY_CRATE, documents.own, documents.pinned);
    if (!merge->is_added)
        settings_apply(merge, KNOWN_CRATE, documents.own, documents.pinned);
    return documents_write(merge, &documents);
}
