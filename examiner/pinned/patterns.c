#include "examiner/pinned/patterns.h"

#include "base/path.h"
#include "examiner/pinned/defaults.h"
#include "examiner/pinned/name_list.h"

#include <limits.h>
#include <string.h>

struct PinnedPatterns {
    NameSet test_folders;
    NameSet fixture_folders;
    NameSet harness_folders;
    NameSet test_files;
    NameSet harness_files;
    NameSet build_files;
    NameSet mixed_files;
    NameSet script_endings;
    NameSet c_endings;
    NameSet script_stems;
    NameSet c_stems;
    Ignore own;            /* the policy's `pinned` */
    Ignore not_taken_back; /* "*", then the policy's `pinned`: it selects all but what "!" unpins */
    bool has_own;          /* the policy has such patterns */
    CheckScripts check_scripts;
};

/* What the folders above a file say of it. */
typedef struct {
    bool is_test;
    bool is_fixture;
    bool is_directly_in_tests;
    bool is_harness;
    bool is_shipped;    /* Maven's src/main */
    const char *copied; /* what follows node_modules/ or vendor/, or NULL */
    bool is_node_module;
} Place;

/* Builders are told which files were put back, so a hidden check's command must not pin any. */
static CheckScripts find_check_scripts(Pool *pool, const Checks *checks) {
    CheckScripts scripts = {0};
    EACH (check, *checks) {
        if (check->label.hidden || check->isolation != ISOLATION_SHARED ||
            check->command.count == 0)
            continue;
        CheckScript script = {.script = strings_join(pool, &check->command, " ")};
        if (check->in_workspace)
            script.folder = check->subfolder ? check->subfolder : ".";
        VEC_PUSH(pool, &scripts, script);
    }
    return scripts;
}

const PinnedPatterns *pinned_compile(Pool *pool, const Baseline *baseline) {
    const Policy *policy = &baseline->policy;
    PinnedPatterns *patterns = POOL_NEW(pool, PinnedPatterns);
    Strings after_all = {0};
    VEC_PUSH(pool, &after_all, "*");

    EACH (pattern, policy->pinned)
        VEC_PUSH(pool, &after_all, *pattern);
    *patterns = (PinnedPatterns){.test_folders = name_set(pool, TEST_FOLDERS),
                                 .fixture_folders = name_set(pool, FIXTURE_FOLDERS),
                                 .harness_folders = name_set(pool, HARNESS_FOLDERS),
                                 .test_files = name_set(pool, TEST_FILES),
                                 .harness_files = name_set(pool, HARNESS_FILES),
                                 .build_files = name_set(pool, BUILD_FILES),
                                 .mixed_files = name_set(pool, MANIFESTS " " TEST_SCRIPTS),
                                 .script_endings = name_set(pool, SCRIPT_ENDINGS),
                                 .c_endings = name_set(pool, C_ENDINGS),
                                 .script_stems = name_set(pool, SCRIPT_TEST_STEMS),
                                 .c_stems = name_set(pool, C_TEST_STEMS),
                                 .own = ignore_compile_typed(pool, &policy->pinned),
                                 .not_taken_back = ignore_compile_typed(pool, &after_all),
                                 .has_own = policy->pinned.count > 0,
                                 .check_scripts = find_check_scripts(pool, &baseline->checks)};
    return patterns;
}

const CheckScripts *pinned_check_scripts(const PinnedPatterns *patterns) {
    return &patterns->check_scripts;
}

static const char *ending_of(const char *path) {
    const char *dot = strrchr(path_name(path), '.');
    return dot ? dot + 1 : "";
}

static void copy_name(char name[NAME_MAX + 1], const char *start, size_t length) {
    const size_t kept = length < NAME_MAX ? length : NAME_MAX;
    memcpy(name, start, kept);
    name[kept] = '\0';
}

static Place place_of(const PinnedPatterns *patterns, const char *path) {
    Place place = {0};
    for (const char *slash = strchr(path, '/'); slash; slash = strchr(path, '/')) {
        char name[NAME_MAX + 1];
        copy_name(name, path, (size_t)(slash - path));
        place.is_shipped |= !place.is_test && starts_with(path, "src/main/");
        path = slash + 1;
        if (!place.is_test && (same(name, "node_modules") || same(name, "vendor"))) {
            place.copied = path;
            place.is_node_module = same(name, "node_modules");
            break;
        }
        place.is_harness |= name_set_has(&patterns->harness_folders, name);
        place.is_directly_in_tests =
            !place.is_shipped && name_set_has(&patterns->test_folders, name);
        if (place.is_directly_in_tests) {
            place.is_test = true;
            place.is_fixture |= name_set_has(&patterns->fixture_folders, name);
        }
    }
    return place;
}

static bool is_test_name(const PinnedPatterns *patterns, const char *path) {
    const char *name = path_name(path);
    const char *ending = ending_of(name);
    char stem[NAME_MAX + 1];

    /* A link or a script can have the name of a folder of tests. */
    if (*ending == '\0')
        return name_set_has(&patterns->test_folders, name);
    if (name_set_has(&patterns->test_files, name))
        return true;
    if (name == path && name_among(name, TOP_TEST_FILES))
        return true;

    copy_name(stem, name, (size_t)(ending - 1 - name));
    if (name_set_has(&patterns->script_endings, ending))
        return name_set_has(&patterns->script_stems, stem);
    return name_set_has(&patterns->c_endings, ending) && name_set_has(&patterns->c_stems, stem);
}

PinnedKind pinned_kind_of_name(const PinnedPatterns *patterns, const char *path) {
    const char *name = path_name(path);
    if (name_set_has(&patterns->harness_files, name) ||
        name_set_has(&patterns->harness_folders, name))
        return PINNED_HARNESS;
    if (name_set_has(&patterns->build_files, name) || name_set_has(&patterns->mixed_files, name))
        return PINNED_MIXED;
    if (is_test_name(patterns, path))
        return PINNED_TEST;
    return same(ending_of(name), "rs") ? PINNED_MIXED : PINNED_NOT;
}

/* Whether `rest`, the part of a path after node_modules/, lies in a runner's package. */
static bool is_node_runner(const char *rest) {
    char name[NAME_MAX + 1];
    size_t length = strcspn(rest, "/");
    if (rest[0] == '@' && rest[length] == '/')
        length += 1 + strcspn(rest + length + 1, "/");
    copy_name(name, rest, length);
    if (name_among(name, ".bin " NODE_RUNNERS))
        return true;
    const char *nested = strstr(rest, "/node_modules/");
    return nested && is_node_runner(nested + strlen("/node_modules/"));
}

/* Whether `path` patches a runner, as patches/@jest+core+29.0.0.patch and
 * patches/@jest__core@29.0.0.patch do. */
static bool patches_runner(const char *path) {
    char name[NAME_MAX + 1];
    if (!same(ending_of(path), "patch") || !name_among(path, "patches/* */patches/*"))
        return false;
    const char *start = path_name(path);
    copy_name(name, start, 1 + strcspn(start + 1, "+@_."));
    return name_among(name, NODE_RUNNERS " @jest @vitest @ava @tapjs");
}

/* A copy of a dependency is the builder's, with its own tests and manifests, unless the dependency
 * is a runner or a runner would load the file. */
static PinnedKind kind_of_copy(const PinnedPatterns *patterns, const Place *place,
                               const char *path) {
    if (place->is_node_module)
        return is_node_runner(place->copied) ? PINNED_HARNESS : PINNED_NOT;
    if (name_among(place->copied, GO_RUNNERS " pytest/* _pytest/* pluggy/* bats*/* unity/*"))
        return PINNED_HARNESS;
    /* pytest and Jest look for tests and hooks in vendor/ too. */
    if (name_among(place->copied, "__mocks__/* */__mocks__/*"))
        return PINNED_HARNESS;
    const bool may_be_loaded = name_among(path_name(path), "*.py *.pyc *.test.* *.spec.*");
    return may_be_loaded ? pinned_kind_of_name(patterns, path) : PINNED_NOT;
}

/* A build file or manifest among the tests can list the sources that the tests are linked with, or
 * share the project's lock, so it is pinned only in part. Among fixtures it is mere data. */
static PinnedKind kind_among_tests(const PinnedPatterns *patterns, const Place *place,
                                   const char *path) {
    const char *name = path_name(path);
    if (place->is_fixture)
        return PINNED_TEST;
    const bool is_package =
        place->is_directly_in_tests &&
        name_among(name, "package.json Cargo.toml " REQUIREMENT_FILES " " LOCK_FILES);
    if (is_package || name_set_has(&patterns->build_files, name))
        return PINNED_MIXED;
    return PINNED_TEST;
}

static PinnedKind default_kind(const PinnedPatterns *patterns, const char *path) {
    const Place place = place_of(patterns, path);
    if (place.is_harness || patches_runner(path))
        return PINNED_HARNESS;
    if (place.copied)
        return kind_of_copy(patterns, &place, path);

    const PinnedKind kind = pinned_kind_of_name(patterns, path);
    if (kind == PINNED_HARNESS)
        return kind;
    if (place.is_test)
        return kind_among_tests(patterns, &place, path);
    if (place.is_shipped && kind == PINNED_TEST && name_among(path_name(path), "*.java *.kt"))
        return PINNED_NOT;
    if (name_among(path, "requirements/*.txt"))
        return PINNED_MIXED;
    return kind;
}

bool pinned_is_among_tests(const PinnedPatterns *patterns, const char *path) {
    return place_of(patterns, path).is_test && !pinned_is_taken_back(patterns, path);
}

bool pinned_is_taken_back(const PinnedPatterns *patterns, const char *path) {
    return patterns->has_own && !ignore_selects(&patterns->not_taken_back, path);
}

static bool is_pinned_by_policy(const PinnedPatterns *patterns, const char *path) {
    return patterns->has_own && ignore_selects(&patterns->own, path);
}

PinnedKind pinned_kind(const PinnedPatterns *patterns, const char *path) {
    const PinnedKind kind = default_kind(patterns, path);
    if (is_pinned_by_policy(patterns, path)) {
        /* A file that the policy names is pinned whole. */
        const bool is_setting = kind == PINNED_MIXED && !same(ending_of(path), "rs");
        if (kind == PINNED_HARNESS || is_setting)
            return PINNED_HARNESS;
        return PINNED_TEST;
    }
    if (kind != PINNED_NOT && pinned_is_taken_back(patterns, path))
        return PINNED_NOT;
    return kind;
}

bool pinned_is_loaded_unasked(const PinnedPatterns *patterns, const TreeFile *file) {
    const char *name = path_name(file->path);
    /* Nothing is known of what loads the files that a policy names. */
    if (file->kind != FILE_PLAIN || is_pinned_by_policy(patterns, file->path))
        return true;
    /* Under src/, Rust loads a module only if another file declares it. */
    if (same(ending_of(name), "rs"))
        return !name_among(file->path, "src/* */src/*");
    return !strchr(name, '.') || name_among(name, LOADED_FILES) ||
           name_among(file->path, "*/node_modules/* *META-INF/services/*");
}

bool pinned_has_tests(const PinnedPatterns *patterns, const Tree *tree, bool *has_tests,
                      Error *error) {
    *has_tests = true;
    EACH (file, tree->files) {
        const bool is_placeholder = file->kind != FILE_LINK && file->size == 0;
        const bool is_about_tests = name_among(path_name(file->path), "README* .* __init__.py");
        if (!is_placeholder && !is_about_tests && pinned_kind(patterns, file->path) == PINNED_TEST)
            return true;
    }

    EACH (file, tree->files) {
        SCOPED_POOL(local);
        Buf text;
        if (!same(ending_of(file->path), "rs") || file->size > PINNED_LARGEST_TEXT)
            continue;
        if (!tree_load(local, tree, file, &text, error))
            return false;
        if (strstr(text.data, "#[test]") || strstr(text.data, "#[cfg(test)]"))
            return true;
    }
    *has_tests = false;
    return true;
}
