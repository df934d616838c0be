#include "examiner/adopt/imports.h"

#include "base/path.h"
#include "examiner/pinned/defaults.h"
#include "examiner/pinned/name_list.h"
#include "examiner/pinned/patterns.h"
#include "policy/runner_keys.h"

#include <ctype.h>
#include <string.h>

/* More names than this are a folder of scripts, and no library. */
enum { MOST_IMPORTS = 20 };

#define NO_LIBRARY                                                                                 \
    TEST_FOLDERS                                                                                   \
    " testing test_* *_test conftest setup noxfile toxfile tasks manage __* doc docs "             \
    "example examples bench benchmarks scripts tools src"

/* The package or module that a Python file is part of, if it lies directly in `root`; or NULL. */
static const char *top_level_name(const Survey *survey, const char *root, const char *path) {
    if (!starts_with(path, root) || !name_among(path_name(path), "*.py"))
        return NULL;
    const char *rest = path + strlen(root);
    const char *name = pool_copy(survey->pool, rest, strcspn(rest, "/."));
    if (isdigit((unsigned char)*name) || name_among(name, NO_LIBRARY))
        return NULL;
    const char *after = rest + strlen(name);
    /* Only under src/ is a folder without __init__.py surely a package. */
    const bool is_package = same(after, "/__init__.py") || (*after == '/' && same(root, "src/"));
    if (is_package || same(after, ".py"))
        return name;
    return NULL;
}

static Strings python_imports(const Survey *survey) {
    static const char *const ROOTS[] = {"", "src/", "lib/"};
    Strings names = {0};
    const PinnedPatterns *patterns = pinned_compile(survey->pool, &(Baseline){0});
    EACH (file, survey->tree->files)
        for (size_t i = 0; i < LENGTH(ROOTS); i++) {
            const char *name = top_level_name(survey, ROOTS[i], file->path);
            if (!name || !suite_is_import(survey->runner, name) || strings_has(&names, name))
                continue;
            /* A helper of the tests must not cross the bridge. If it did, the builder's copy of it
             * would make the assertions. */
            if (pinned_kind(patterns, file->path) != PINNED_NOT)
                continue;
            if (names.count == MOST_IMPORTS)
                return (Strings){0};
            VEC_PUSH(survey->pool, &names, name);
        }
    return names;
}

/* The package's name, or a placeholder. Imports by path cross the bridge whatever the name is. */
static Strings node_imports(const Survey *survey) {
    const json_t *manifest = survey_json(survey, "package.json");
    const char *name = json_string_value(json_object_get(manifest, "name"));
    Strings names = {0};
    if (!name || !suite_is_import(survey->runner, name))
        name = "app";
    VEC_PUSH(survey->pool, &names, name);
    return names;
}

Strings imports_find(const Survey *survey) {
    switch (runner_bridge_language(survey->runner)) {
    case BRIDGE_PYTHON:
        return python_imports(survey);
    case BRIDGE_JAVASCRIPT:
        return node_imports(survey);
    case BRIDGE_NONE:
        break;
    }
    return (Strings){0};
}
