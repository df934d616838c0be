/* The row of `go test`. */
#include "examiner/runners/go.h"

#include "base/path.h"
#include "base/text.h"
#include "examiner/runners/go_source.h"
#include "examiner/runners/plan.h"

#include <ctype.h>
#include <fnmatch.h>
#include <string.h>

RUNNER_EMBED(go_script, "examiner/runners/go.sh");

/* The packages of testify. If a package's tests use one, its tripwire uses it too, because go.mod
 * can replace any library with one whose assertions never fail. */
static const char *const TESTIFY[] = {"assert", "require"};

/* A folder that has tests. */
typedef struct {
    const char *folder;
    const char *package;
    bool uses[LENGTH(TESTIFY)]; /* whether its tests import each part of testify */
} TestedPackage;

typedef VEC(TestedPackage *) TestedPackages;

bool go_is_built(const char *path) {
    for (const char *part = path; part; part = strchr(part, '/')) {
        if (*part == '/')
            part++;
        if (strchr("._", *part) || starts_with(part, "testdata/") || starts_with(part, "vendor/"))
            return false;
    }
    return fnmatch("*.go", path, 0) == 0;
}

bool go_is_test_file(const char *path) {
    return fnmatch("*_test.go", path, 0) == 0 && go_is_built(path);
}

const char *go_tested_package(Pool *pool, const Buf *text) {
    const char *name = go_source_package(pool, text);
    const bool is_external = fnmatch("?*_test", name, 0) == 0;
    return is_external ? pool_copy(pool, name, strlen(name) - strlen("_test")) : name;
}

static const char *module_name(Pool *pool, const Buf *manifest) {
    static const char AROUND[] = " \t\r\"`";
    const Strings lines = strings_split(pool, manifest->data, '\n');
    EACH (line, lines) {
        const char *start = *line + strspn(*line, AROUND);
        if (!starts_with(start, "module"))
            continue;
        start += strlen("module");
        start += strspn(start, AROUND);
        return pool_copy(pool, start, strcspn(start, AROUND));
    }
    return "";
}

bool go_import_path(Pool *pool, const RunnerOptions *options, const char *folder, const char **path,
                    Error *error) {
    SCOPED_POOL(local);
    const RunnerOptions top = {.tree = options->tree, .folder = ""};
    const char *whole = pool_printf(local, "/%s%s", options->folder, folder);

    /* Try each folder from the package's up to the top of the tree. */
    for (size_t length = strlen(whole); length > 0; length--) {
        if (whole[length - 1] != '/')
            continue;
        const char *file = pool_printf(local, "%.*sgo.mod", (int)length - 1, whole + 1);
        Buf manifest;
        if (!runner_has(&top, file))
            continue;
        if (!runner_load(local, &top, file, &manifest, error))
            return false;
        const char *below = whole + length - 1;
        *path = pool_printf(pool, "%s%.*s", module_name(local, &manifest), (int)strlen(below) - 1,
                            below);
        return true;
    }
    *path = "";
    return true;
}

static bool detect(const RunnerOptions *options) {
    if (!runner_has(options, "go.mod") && !runner_has(options, "go.work"))
        return false;
    EACH (path, options->paths)
        if (go_is_test_file(*path))
            return true;
    return false;
}

static void add_test_file(Pool *pool, Map *by_folder, TestedPackages *packages, const char *path,
                          const Buf *text) {
    SCOPED_POOL(local);
    const char *folder = runner_folder_of(pool, path);
    const char *name = go_tested_package(pool, text);
    if (!*name || strstr(text->data, "//go:build ignore"))
        return;
    TestedPackage *package = map_get(by_folder, folder);
    if (!package) {
        package = POOL_NEW(pool, TestedPackage);
        *package = (TestedPackage){.folder = folder, .package = name};
        map_put(pool, by_folder, folder, package);
        VEC_PUSH(pool, packages, package);
    }
    /* A file with a build constraint may be left out of the build, and so may import a module that
     * is absent. */
    if (strstr(text->data, "//go:build "))
        return;
    for (size_t i = 0; i < LENGTH(TESTIFY); i++) {
        const char *import = pool_printf(local, "\t\"github.com/stretchr/testify/%s\"", TESTIFY[i]);
        package->uses[i] |= strstr(text->data, import) != NULL;
    }
}

static bool find_packages(Pool *pool, const RunnerOptions *options, const RunnerPlan *plan,
                          TestedPackages *packages, Error *error) {
    Map by_folder = {0};
    EACH (file, plan->suite.files)
        if (go_is_test_file(file->path))
            add_test_file(pool, &by_folder, packages, file->path, &file->text);
    if (options->given.count > 0)
        return true;
    EACH (path, options->paths) {
        SCOPED_POOL(local);
        Buf text;
        if (!go_is_test_file(*path))
            continue;
        if (!runner_load(local, options, *path, &text, error))
            return false;
        add_test_file(pool, &by_folder, packages, *path, &text);
    }
    return true;
}

/* The tripwire is an external test (package NAME_test), so that no name in the package itself can
 * clash with it. */
static const char *tripwire_text(Pool *pool, const TestedPackage *package, const char *test) {
    Buf text = buf_new(pool);
    buf_printf(&text, "package %s_test\n\nimport \"testing\"\n", package->package);
    for (size_t i = 0; i < LENGTH(TESTIFY); i++)
        if (package->uses[i])
            buf_printf(&text, "import \"github.com/stretchr/testify/%s\"\n", TESTIFY[i]);
    buf_printf(&text, "\nfunc %s(t *testing.T) { t.Error(\"got 0, want 1\") }\n", test);
    for (size_t i = 0; i < LENGTH(TESTIFY); i++)
        if (package->uses[i])
            buf_printf(&text, "\nfunc %s%zu(t *testing.T) { %s.Equal(t, 1, 0) }\n", test, i,
                       TESTIFY[i]);
    return text.data;
}

static const char *script_for(Pool *pool, const char *packages, const char *last_flags) {
    return pool_printf(pool, "packages=(%s)\nlast_flags=(%s)\n%s", packages, last_flags, go_script);
}

/* Vet is off because it would judge the check's own files, which the builder cannot fix. */
static const char *flags_to_run(Pool *pool, const char *pattern) {
    return pool_printf(pool, "-vet=off -run %s", text_shell_quote(pool, pattern));
}

static const char *listed_pattern(Pool *pool, const ListedTests *tests) {
    Strings names = {0};
    EACH (test, *tests)
        VEC_PUSH(pool, &names, strrchr(test->reported, '.') + 1);
    return pool_printf(pool, "^(%s)$", strings_join(pool, &names, "|"));
}

/* One tripwire for each package, since each has a TestMain of its own. */
static bool call(Pool *pool, RunnerOptions *options, RunnerPlan *plan, Error *error) {
    TestedPackages packages = {0};
    Buf folders = buf_new(pool);
    char *test = pool_printf(pool, "Test%s", runner_fresh_name(pool, options));
    /* Go takes a function for a test only if no small letter follows "Test". */
    test[strlen("Test")] = (char)toupper((unsigned char)test[strlen("Test")]);
    if (!find_packages(pool, options, plan, &packages, error))
        return false;
    EACH (package, packages) {
        const char *folder = (*package)->folder;
        const char *file =
            pool_printf(pool, "%s%s_test.go", folder, runner_fresh_name(pool, options));
        const char *import_path = NULL;
        if (!go_import_path(pool, options, folder, &import_path, error))
            return false;
        runner_add_file(pool, &plan->tripwire.files, file, tripwire_text(pool, *package, test));
        VEC_PUSH(pool, &plan->tripwires, pool_printf(pool, "%s.%s", import_path, test));
        if (options->given.count > 0)
            buf_printf(&folders, " %s", text_shell_quote(pool, pool_printf(pool, "./%s", folder)));
    }

    const char *only_listed = flags_to_run(pool, listed_pattern(pool, &plan->listed));
    const char *only_tripwires = flags_to_run(pool, pool_printf(pool, "^%s", test));
    plan->suite.script =
        script_for(pool, folders.data, options->given.count > 0 ? only_listed : "");
    plan->tripwire.script = script_for(pool, folders.data, only_tripwires);
    return true;
}

/* A package's tripwire is due only if one of the package's tests has passed. A TestMain may
 * honestly run no tests, for example when it finds no database. */
static bool is_due(const RunnerPlan *plan, size_t tripwire, const TestReport *suite) {
    static const char *const KINDS[] = {"Test", "Example", "Fuzz"};
    const char *name = plan->tripwires.items[tripwire];
    const size_t length = (size_t)(strrchr(name, '.') + 1 - name);
    EACH (named, suite->named) {
        if (named->outcome != CASE_PASSED || strncmp(named->name, name, length) != 0)
            continue;
        for (size_t i = 0; i < LENGTH(KINDS); i++)
            if (starts_with(named->name + length, KINDS[i]))
                return true;
    }
    return false;
}

const RunnerRow GO_ROW = {
    .program = "go",
    .command = "go test ./...",
    .sources = "*.go",
    .detect = detect,
    .place = go_place,
    .call = call,
    .read = go_read,
    .is_due = is_due,
    .ecosystem = ECOSYSTEM_GO,
};
