/* Merges Cargo.toml. The runner comes with the toolchain, so a testing library's version is the
 * builder's choice. Only where the library comes from is pinned. */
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

static json_t *keep_test_crate(const Merge *merge, const char *name, json_t *own, json_t *pinned) {
    const bool is_replaced = name_among(name, RUST_RUNNERS) && is_from_elsewhere(own);
    if (is_replaced || name_among(name, STANDARD_CRATES))
        return setting_pinned(merge, name, own, pinned);
    return json_incref(own);
}

/* An entry of [patch] or [replace] must not put other code in the place of a testing library. */
static json_t *keep_test_patch(const Merge *merge, const char *key, json_t *own, json_t *pinned) {
    const char *crate = member_text(own, "package");
    if (*crate == '\0') {
        /* The key may be "name", "name:1.0" or "address#name@1.0". */
        const char *hash = strchr(key, '#');
        const char *start = hash ? hash + 1 : key;
        crate = pool_copy(merge->pool, start, strcspn(start, ":@"));
    }
    if (name_among(crate, RUST_RUNNERS))
        return setting_pinned(merge, key, own, pinned);
    return json_incref(own);
}

static const Setting TARGET[] = {{setting_pinned, {"test doctest harness"}}, {0}};

static json_t *keep_program_tests(const Merge *merge, const char *key, json_t *own,
                                  json_t *pinned) {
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
                                    {keep_test_crate, {"*dependencies", "*"}},
                                    {keep_test_crate, {"workspace", "dependencies", "*"}},
                                    {keep_test_crate, {"target", "*", "*dependencies", "*"}},
                                    {keep_test_patch, {"patch", "*", "*"}},
                                    {keep_test_patch, {"replace", "*"}},
                                    {setting_pinned, {"lib", "harness"}},
                                    {keep_program_tests, {"bin"}},
                                    {0}};

/* These apply only to a manifest that the pinned tree has too. */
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
