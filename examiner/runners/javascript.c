#include "examiner/runners/javascript.h"

#include "base/json.h"
#include "base/map.h"
#include "base/path.h"
#include "examiner/runners/javascript_tests.h"
#include "examiner/runners/json_lines_report.h"
#include "examiner/runners/plan.h"
#include "examiner/runners/source_tokens.h"

#include <fnmatch.h>
#include <string.h>

#define EXTENSIONS "js cjs mjs jsx ts cts mts tsx"

RUNNER_EMBED(javascript_script, "examiner/runners/javascript.sh");
RUNNER_EMBED(javascript_report, "examiner/runners/javascript_report.cjs");

/* The part of a name by which vitest and jest find tests, or NULL. */
static const char *marker_of(const char *path) {
    if (strstr(path_name(path), ".test."))
        return ".test";
    return strstr(path_name(path), ".spec.") ? ".spec" : NULL;
}

bool javascript_is_test_file(const char *path) {
    static const char *const NAMES[] = {"test.*", "test[-_]*", "*[-_]test.*"};
    static const char *const FOLDERS[] = {"test/*", "*/test/*", "tests/*", "*/tests/*",
                                          "*__tests__/*"};
    if (!source_has_extension(path, EXTENSIONS) || strstr(path, "node_modules/"))
        return false;
    if (marker_of(path))
        return true;
    if (strstr(path, "fixtures/") || strstr(path, "fixture/"))
        return false;
    for (size_t i = 0; i < LENGTH(NAMES); i++)
        if (fnmatch(NAMES[i], path_name(path), 0) == 0)
            return true;
    for (size_t i = 0; i < LENGTH(FOLDERS); i++)
        if (fnmatch(FOLDERS[i], path, 0) == 0)
            return true;
    return false;
}

static bool manifest_asks_for(const RunnerOptions *options, const char *runner) {
    SCOPED_POOL(local);
    Buf text;
    Error unread;
    if (!runner_load(local, options, "package.json", &text, &unread))
        return false;
    const size_t mark = starts_with(text.data, BYTE_ORDER_MARK) ? strlen(BYTE_ORDER_MARK) : 0;
    json_t *manifest = json_loadb(text.data + mark, text.size - mark, 0, NULL);
    if (!manifest)
        return false;
    (void)json_own(local, manifest);
    const char *script =
        json_string_value(json_object_get(json_object_get(manifest, "scripts"), "test"));
    /* A project on its way from one runner to another depends on both, and runs one. */
    if (script && (strstr(script, "vitest") || strstr(script, "jest")))
        return strstr(script, runner) != NULL;
    return json_object_get(manifest, runner) ||
           json_object_get(json_object_get(manifest, "devDependencies"), runner) ||
           json_object_get(json_object_get(manifest, "dependencies"), runner);
}

bool javascript_uses(const RunnerOptions *options, const char *runner) {
    SCOPED_POOL(local);
    const char *settings = pool_printf(local, "%s.config.", runner);
    EACH (path, options->paths)
        if (starts_with(*path, settings))
            return true;
    return manifest_asks_for(options, runner);
}

/* What the tree has, for choosing a test file's folder. */
typedef struct {
    Map files;   /* with and without their extensions */
    Map folders; /* without the last slash */
    Strings tests;
    Strings test_folders; /* the commonest first */
} Layout;

static Layout layout_of(Pool *pool, const RunnerOptions *options) {
    Layout layout = {0};
    Map seen = {0};
    (void)map_add(pool, &layout.folders, "");
    EACH (path, options->paths) {
        const char *folder = runner_folder_of(pool, *path);
        (void)map_add(pool, &layout.files, *path);
        (void)map_add(pool, &layout.files,
                      pool_printf(pool, "%s%s", folder, source_stem(pool, *path)));
        for (const char *slash = strchr(*path, '/'); slash; slash = strchr(slash + 1, '/'))
            (void)map_add(pool, &layout.folders, pool_copy(pool, *path, (size_t)(slash - *path)));
        if (javascript_is_test_file(*path))
            VEC_PUSH(pool, &layout.tests, *path);
    }
    VEC_PUSH(pool, &layout.test_folders, runner_commonest_folder(pool, &layout.tests, "test/"));
    EACH (path, layout.tests)
        if (map_add(pool, &seen, runner_folder_of(pool, *path)))
            VEC_PUSH(pool, &layout.test_folders, runner_folder_of(pool, *path));
    VEC_PUSH(pool, &layout.test_folders, "test/");
    VEC_PUSH(pool, &layout.test_folders, "src/");
    VEC_PUSH(pool, &layout.test_folders, "");
    return layout;
}

/* Scores `folder` as the place for a file with these relative imports: two points for each import
 * that leads to a file or folder, and one if only its parent folder exists so far. */
static size_t score_imports(const Layout *layout, const char *folder, const Strings *imports) {
    /* Stands for the top of the tree, so that an import which leaves the tree can be noticed. */
    static const char TOP[] = "/top";
    SCOPED_POOL(local);
    size_t score = 0;
    EACH (import, *imports) {
        const char *full =
            path_normalize(local, pool_printf(local, "%s/%s%s", TOP, folder, *import));
        if (!path_within(full, TOP))
            continue;
        const char *path = same(full, TOP) ? "" : full + strlen(TOP) + 1;
        const char *parent = runner_folder_of(local, path);
        /* TypeScript imports "a.ts" as "a.js". */
        const char *bare = pool_printf(local, "%s%s", parent, source_stem(local, path));
        const bool is_file = map_get(&layout->files, path) || map_get(&layout->files, bare);
        const size_t without_slash = *parent ? strlen(parent) - 1 : 0;
        if (is_file || map_get(&layout->folders, path))
            score += 2;
        else if (map_get(&layout->folders, pool_copy(local, parent, without_slash)))
            score += 1;
    }
    return score;
}

/* The folder from which the file's imports resolve best. The candidates are listed in order of
 * preference, and the first wins a tie. */
static const char *choose_folder(Pool *pool, const Layout *layout, const RunnerFile *file) {
    const Strings imports = javascript_list_imports(pool, &file->text);
    const char *own = runner_folder_of(pool, file->path);
    Strings folders = {0};
    if (*own && map_get(&layout->folders, pool_copy(pool, own, strcspn(own, "/"))))
        VEC_PUSH(pool, &folders, own);
    EACH (test, layout->tests)
        if (same(path_name(*test), path_name(file->path)))
            VEC_PUSH(pool, &folders, runner_folder_of(pool, *test));
    EACH (folder, layout->test_folders)
        VEC_PUSH(pool, &folders, *folder);
    VEC_PUSH(pool, &folders, own);

    const char *best = own;
    size_t best_score = 0;
    EACH (folder, folders) {
        const size_t score = score_imports(layout, *folder, &imports);
        if (folder == folders.items || score > best_score) {
            best = *folder;
            best_score = score;
        }
    }
    return best;
}

/* The name under which a given test is placed. The project's settings may select only names like
 * those of its own tests, so the file gets the same ".test" or ".spec" as they have. */
static const char *choose_name(Pool *pool, const Layout *layout, const char *folder,
                               const char *name) {
    const char *own = marker_of(name);
    const char *wanted = NULL;
    /* A test of types keeps its name. Under another, vitest would run it and not check its types.
     */
    if (strstr(name, ".test-d.") || strstr(name, ".spec-d."))
        return name;
    EACH (test, layout->tests) {
        const char *marker = marker_of(*test);
        const bool is_beside =
            path_name(*test) - *test == (long)strlen(folder) && starts_with(*test, folder);
        const bool has_same_marker = own && marker == own;
        if (is_beside && (has_same_marker || same(path_name(*test), name)))
            return name;
        if (marker && (is_beside || !wanted))
            wanted = marker;
    }
    if (wanted == own || (own && !wanted))
        return name;
    const char *extension = strrchr(name, '.');
    const char *stem_end = own ? strstr(name, own) : extension;
    return pool_printf(pool, "%.*s%s%s", (int)(stem_end - name), name, wanted, extension);
}

/* A file with no title that can be read, such as a plain script, is one test. */
static void list_tests(Pool *pool, const char *path, const ListedTests *tests, RunnerPlan *plan) {
    const char *file = runner_literal(pool, path);
    if (tests->count == 0)
        VEC_PUSH(pool, &plan->listed,
                 (ListedTest){path_name(path), pool_printf(pool, "*%s*", file), false});
    EACH (test, *tests) {
        ListedTest listed = *test;
        listed.reported = pool_printf(pool, "*%s* > %s", file, test->reported);
        /* If this test's pattern also matches a test that may skip, a skipped case could be
         * either's. */
        EACH (other, *tests)
            listed.may_skip |= other->may_skip && fnmatch(test->reported, other->name, 0) == 0;
        VEC_PUSH(pool, &plan->listed, listed);
    }
}

void javascript_add_list(Pool *pool, const char *name, const Strings *paths, RunnerPlan *plan) {
    RunnerFile list = {.path = name, .text = buf_new(pool)};
    EACH (path, *paths) {
        /* The runner would take a path that starts with a dash for an option. */
        if (**path == '-')
            buf_puts(&list.text, "./");
        buf_add(&list.text, *path, strlen(*path) + 1);
    }
    VEC_PUSH(pool, &plan->tools, list);
}

static void add_file(Pool *pool, const RunnerFile *file, const char *path, Map *placed,
                     RunnerPlan *plan) {
    if (map_add(pool, placed, path))
        VEC_PUSH(pool, &plan->suite.files, (RunnerFile){path, file->text, file->kind});
}

static bool is_given_test(const RunnerOptions *options, const RunnerFile *file) {
    SCOPED_POOL(local);
    if (!source_has_extension(file->path, EXTENSIONS))
        return false;
    if (marker_of(file->path) || options->given.count == 1)
        return true;
    return !strstr(file->path, "fixture") && javascript_list_tests(local, &file->text).count > 0;
}

/* Helpers, fixtures and snapshots keep their places beside a test file. */
static void place_others(Pool *pool, const RunnerOptions *options, const char *from, const char *to,
                         Map *placed, RunnerPlan *plan) {
    EACH (file, options->given) {
        const char *path = file->path;
        if (is_given_test(options, file))
            continue;
        if (starts_with(path, from))
            path = pool_printf(pool, "%s%s", to, path + strlen(from));
        add_file(pool, file, path, placed, plan);
    }
}

/* uvu runs a file's tests itself and reports no names, so to a runner the file is a plain script.
 */
static ListedTests reported_tests(Pool *pool, const RunnerFile *file) {
    if (strstr(file->text.data, "'uvu'") || strstr(file->text.data, "\"uvu\""))
        return (ListedTests){0};
    return javascript_list_tests(pool, &file->text);
}

bool javascript_place(Pool *pool, RunnerOptions *options, RunnerPlan *plan, Error *error) {
    SCOPED_POOL(local);
    const Layout layout = layout_of(local, options);
    Map placed = {0};
    Map moves = {0};
    Strings paths = {0};
    EACH (file, options->given) {
        if (!is_given_test(options, file))
            continue;
        const char *from = runner_folder_of(local, file->path);
        const char *to = choose_folder(local, &layout, file);
        const char *name = choose_name(local, &layout, to, path_name(file->path));
        const char *path = pool_printf(pool, "%s%s", to, name);
        /* Two of the check's files may have one name. */
        if (map_get(&placed, path))
            path = pool_printf(pool, "%s%zu-%s", to, paths.count, name);
        const ListedTests tests = reported_tests(pool, file);
        list_tests(pool, path, &tests, plan);
        add_file(pool, file, path, &placed, plan);
        VEC_PUSH(local, &paths, path);
        if (map_add(local, &moves, pool_printf(local, "%s/%s", from, to)))
            place_others(pool, options, from, to, &placed, plan);
    }

    javascript_add_list(pool, "given", &paths, plan);
    if (paths.count == 0)
        return FAIL(error, "none of its files has a test in JavaScript");
    return true;
}

/* Lists the files that the test side has from the reference or the check. Any other file there was
 * made by setup, and may be an old build of the library. */
static void list_test_side(Pool *pool, const RunnerOptions *options, RunnerPlan *plan) {
    Strings paths = {0};
    EACH (file, options->tree->files)
        VEC_PUSH(pool, &paths, file->path);
    EACH (file, plan->suite.files)
        VEC_PUSH(pool, &paths, pool_printf(pool, "%s%s", options->folder, file->path));
    javascript_add_list(pool, "test_side", &paths, plan);
}

void javascript_call(Pool *pool, RunnerOptions *options, const char *script, RunnerPlan *plan) {
    const char *name = runner_fresh_name(pool, options);
    if (options->imports.count > 0)
        list_test_side(pool, options, plan);
    runner_add_file(pool, &plan->tools, "javascript_report.cjs", javascript_report);
    VEC_PUSH(pool, &plan->tripwires, name);
    plan->suite.script = pool_printf(pool, "%s%ssuite \"$@\"\n", javascript_script, script);
    plan->tripwire.script =
        pool_printf(pool, "%s%stripwire %s \"$@\"\n", javascript_script, script, name);
}

static bool has_text(const Buf *bytes, const char *text) {
    return memmem(bytes->data, bytes->size, text, strlen(text)) != NULL;
}

bool javascript_read(Pool *pool, const RunnerEnd *end, RunnerReport *report, Error *error) {
    static const char *const LIMITS[] = {"ERROR: Coverage for ", "ERROR: Uncovered ",
                                         "coverage threshold for ", "Jest: Coverage ",
                                         "Jest: Uncovered "};
    if (!runner_read_lines(pool, end, report, error))
        return false;
    for (size_t i = 0; i < LENGTH(LIMITS); i++)
        report->has_other_fault |= end->status != 0 && has_text(end->output, LIMITS[i]);
    return true;
}
