/* Puts a check's tests into a Go package. All of a package's tests are compiled together, so the
 * project's other test files stay only if the check's need them, and a name that both declare is
 * changed in the check's. */
#include "base/path.h"
#include "examiner/runners/go.h"
#include "examiner/runners/go_source.h"
#include "examiner/runners/plan.h"

#include <ctype.h>
#include <string.h>

typedef struct {
    const char *path;
    Buf text;
    GoSource source;
    RunnerFile *given; /* or NULL, for one of the workspace's */
    bool is_kept;
} GoFile;

typedef VEC(GoFile *) GoFiles;

typedef struct {
    Pool *pool; /* for the work; the plan has its own */
    GoFiles files;
    Map declared;   /* by the check's files, as "package name" */
    Map providers;  /* for a name, the GoFiles of the workspace's tests that declare it */
    GoFiles unread; /* kept, but what they need has not been looked up yet */
} Package;

static bool is_declaration(const GoName *name) {
    const bool may_repeat = same(name->text, "_") || same(name->text, "init");
    return (name->role == GO_DECLARED || name->role == GO_FUNCTION) && !may_repeat;
}

static const char *key_of(Pool *pool, const GoFile *file, const char *name) {
    return pool_printf(pool, "%s %s", file->source.package, name);
}

static bool has_function(const GoFile *file, const char *function) {
    EACH (name, file->source.names)
        if (name->role == GO_FUNCTION && same(name->text, function))
            return true;
    return false;
}

static void add_file(Package *package, const char *path, Buf text, RunnerFile *given) {
    GoFile *file = POOL_NEW(package->pool, GoFile);
    *file = (GoFile){
        .path = path, .text = text, .source = go_source_read(package->pool, &text), .given = given};
    VEC_PUSH(package->pool, &package->files, file);
}

static bool is_source_in(const char *path, const char *folder) {
    const char *ending = strrchr(path, '.');
    const bool is_inside = starts_with(path, folder) && !strchr(path + strlen(folder), '/');
    return is_inside && ending && same(ending, ".go");
}

/* The check's files come first, and hide the workspace's files that have the same paths. */
static bool load_package(const RunnerOptions *options, const RunnerPlan *plan, const char *folder,
                         Package *package, Error *error) {
    Map seen = {0};
    EACH (file, plan->suite.files) {
        if (!is_source_in(file->path, folder))
            continue;
        if (map_add(package->pool, &seen, file->path))
            add_file(package, file->path, file->text, file);
    }

    EACH (path, options->paths) {
        if (!is_source_in(*path, folder))
            continue;
        if (!map_add(package->pool, &seen, *path))
            continue;
        Buf text;
        if (!runner_load(package->pool, options, *path, &text, error))
            return false;
        add_file(package, *path, text, NULL);
    }
    return true;
}

static void add_provider(Package *package, const char *name, GoFile *file) {
    GoFiles *providers = map_get(&package->providers, name);
    if (!providers) {
        providers = POOL_NEW(package->pool, GoFiles);
        map_put(package->pool, &package->providers, name, providers);
    }
    VEC_PUSH(package->pool, providers, file);
}

static void index_names(Package *package, GoFile *file) {
    EACH (name, file->source.names) {
        if (file->given && is_declaration(name))
            map_put(package->pool, &package->declared, key_of(package->pool, file, name->text),
                    file);
        const bool provides = is_declaration(name) || name->role == GO_METHOD;
        if (!file->given && provides && go_is_test_file(file->path))
            add_provider(package, name->text, file);
    }
}

static void keep(Package *package, GoFile *file) {
    if (!file->is_kept)
        VEC_PUSH(package->pool, &package->unread, file);
    file->is_kept = true;
}

/* Keeps the workspace's test files that declare a name which `user` needs. */
static void keep_providers(Package *package, const GoFile *user) {
    EACH (name, user->source.names) {
        GoFiles *providers = map_get(&package->providers, name->text);
        if (!providers || providers->count == 0 || is_declaration(name))
            continue;
        const bool is_declared_by_check =
            map_get(&package->declared, key_of(package->pool, user, name->text));
        if (is_declared_by_check && name->role != GO_MEMBER)
            continue;
        while (providers->count > 0) {
            providers->count--;
            keep(package, providers->items[providers->count]);
        }
    }
}

static bool brings_main(const Package *package) {
    EACH (file, package->files)
        if ((*file)->given && has_function(*file, "TestMain"))
            return true;
    return false;
}

/* Decides which files stay. Those with a TestMain or an init stay although no test names them,
 * because they prepare for all of the package's tests. */
static void keep_needed(Package *package) {
    const bool has_own_main = brings_main(package);
    EACH (item, package->files) {
        GoFile *file = *item;
        const bool prepares =
            has_function(file, "init") || (!has_own_main && has_function(file, "TestMain"));
        if (!file->given && !go_is_test_file(file->path))
            file->is_kept = true;
        else if (file->given || prepares)
            keep(package, file);
    }

    /* A file that is kept may need further files in its turn. */
    while (package->unread.count > 0) {
        package->unread.count--;
        keep_providers(package, package->unread.items[package->unread.count]);
    }
}

/* The names that both the check's files and the files that are kept declare in one Go package. */
static Map find_clashes(const Package *package, const char *name_of_package) {
    Map clashes = {0};
    EACH (item, package->files) {
        const GoFile *file = *item;
        if (file->given || !file->is_kept || !same(file->source.package, name_of_package))
            continue;
        EACH (name, file->source.names) {
            if (!is_declaration(name) || same(name->text, "TestMain"))
                continue;
            if (map_get(&package->declared, key_of(package->pool, file, name->text)))
                map_put(package->pool, &clashes, name->text, *item);
        }
    }
    return clashes;
}

static bool has_test_prefix(const char *name, const char *prefix) {
    return starts_with(name, prefix) && !islower((unsigned char)name[strlen(prefix)]);
}

static bool is_test(const GoName *name) {
    if (name->role != GO_FUNCTION || same(name->text, "TestMain"))
        return false;
    return has_test_prefix(name->text, "Test") || has_test_prefix(name->text, "Fuzz") ||
           has_test_prefix(name->text, "Example");
}

/* An example runs only if it gives its output, and a file may be for another system or tag. */
static bool may_skip(const GoFile *file, const GoName *test) {
    const GoName *const end = file->source.names.items + file->source.names.count;
    if (starts_with(test->text, "Example") || strstr(file->text.data, "//go:build "))
        return true;
    for (const GoName *name = test + 1; name < end && name->role != GO_FUNCTION; name++)
        if (strcasestr(name->text, "skip"))
            return true;
    return false;
}

static void place_given_file(Pool *pool, const Package *package, const GoFile *file,
                             const char *import_path, const char *suffix, RunnerPlan *plan) {
    const Map clashes = find_clashes(package, file->source.package);
    file->given->text = go_source_rename(pool, &file->text, &clashes, suffix);
    EACH (name, file->source.names) {
        if (!go_is_test_file(file->path) || !is_test(name))
            continue;
        const char *reported = pool_printf(pool, "%s.%s%s", import_path, name->text,
                                           map_get(&clashes, name->text) ? suffix : "");
        VEC_PUSH(pool, &plan->listed,
                 (ListedTest){pool_printf(pool, "%s", name->text), runner_literal(pool, reported),
                              may_skip(file, name)});
    }
}

/* A package can have only one TestMain, so the workspace's is renamed to "Testmain...". With a
 * small letter after "Test", Go does not take the function for a test. */
static RunnerFile without_main(Pool *pool, const GoFile *file, const char *suffix) {
    RunnerFile changed = {.path = file->path, .text = buf_new(pool), .kind = FILE_PLAIN};
    size_t done = 0;
    EACH (name, file->source.names) {
        if (name->role != GO_FUNCTION || !same(name->text, "TestMain"))
            continue;
        buf_add(&changed.text, file->text.data + done, name->end - strlen("Main") - done);
        buf_printf(&changed.text, "main%s", suffix);
        done = name->end;
    }
    buf_add(&changed.text, file->text.data + done, file->text.size - done);
    return changed;
}

static bool place_in_package(Pool *pool, RunnerOptions *options, const char *folder,
                             RunnerPlan *plan, Error *error) {
    SCOPED_POOL(local);
    Package package = {.pool = local};
    const char *suffix = pool_printf(local, "_%s", runner_fresh_name(local, options));
    const char *import_path = NULL;
    if (!go_import_path(local, options, folder, &import_path, error))
        return false;
    if (!load_package(options, plan, folder, &package, error))
        return false;

    EACH (file, package.files)
        index_names(&package, *file);
    keep_needed(&package);
    EACH (file, package.files)
        if ((*file)->given)
            place_given_file(pool, &package, *file, import_path, suffix, plan);

    const bool has_own_main = brings_main(&package);
    EACH (file, package.files) {
        if (!(*file)->is_kept)
            VEC_PUSH(pool, &plan->suite.removed, (*file)->path);
        else if (has_own_main && !(*file)->given && has_function(*file, "TestMain"))
            VEC_PUSH(pool, &plan->suite.files, without_main(pool, *file, suffix));
    }
    return true;
}

/* Ranks the folder of `path` as a place for `test`; 0 if its package has another name. Of several
 * packages with the right name, the best is the one that the test imports, then one that has tests,
 * then the shallowest. */
static bool rank_folder(const RunnerOptions *options, const RunnerFile *test, const char *path,
                        size_t *rank, Error *error) {
    enum { NAMED = 1000, HAS_TESTS = 2000, IMPORTED = 4000 };
    SCOPED_POOL(local);
    const char *import_path = NULL;
    Buf text;
    *rank = 0;
    if (!runner_load(local, options, path, &text, error))
        return false;
    if (!same(go_tested_package(local, &text), go_tested_package(local, &test->text)))
        return true;
    if (!go_import_path(local, options, runner_folder_of(local, path), &import_path, error))
        return false;
    *rank = NAMED;
    for (const char *at = path; *at && *rank > 1; at++)
        *rank -= *at == '/';
    if (go_is_test_file(path))
        *rank += HAS_TESTS;
    if (strstr(test->text.data, pool_printf(local, "\"%s\"", import_path)))
        *rank += IMPORTED;
    return true;
}

/* If no package has the name yet, the test gets a folder of that name. */
static bool find_folder(Pool *pool, const RunnerOptions *options, const RunnerFile *test,
                        const char **folder, Error *error) {
    size_t best = 0;
    const char *name = go_tested_package(pool, &test->text);
    *folder = pool_printf(pool, "%s%s", name, *name ? "/" : "");
    EACH (path, options->paths) {
        size_t rank = 0;
        if (!go_is_built(*path))
            continue;
        if (!rank_folder(options, test, *path, &rank, error))
            return false;
        if (rank > best) {
            best = rank;
            *folder = runner_folder_of(pool, *path);
        }
    }
    return true;
}

/* A Go file with no folder goes to the package that it names. Data files go to the same folder as
 * the first such file. */
static bool put_files(Pool *pool, const RunnerOptions *options, RunnerPlan *plan, Error *error) {
    const char *for_data = NULL;
    EACH (file, options->given) {
        const char *folder = "";
        if (!go_is_built(file->path))
            continue;
        if (!strchr(file->path, '/')) {
            if (!find_folder(pool, options, file, &folder, error))
                return false;
            if (!for_data)
                for_data = folder;
        }
        const char *path = pool_printf(pool, "%s%s", folder, file->path);
        VEC_PUSH(pool, &plan->suite.files, (RunnerFile){path, file->text, file->kind});
    }
    EACH (file, options->given) {
        const char *path = pool_printf(pool, "%s%s", for_data ? for_data : "", file->path);
        if (!go_is_built(file->path))
            VEC_PUSH(pool, &plan->suite.files, (RunnerFile){path, file->text, file->kind});
    }
    return true;
}

bool go_place(Pool *pool, RunnerOptions *options, RunnerPlan *plan, Error *error) {
    Strings folders = {0};
    if (!put_files(pool, options, plan, error))
        return false;
    EACH (file, plan->suite.files) {
        const char *folder = runner_folder_of(pool, file->path);
        if (go_is_test_file(file->path) && !strings_has(&folders, folder))
            VEC_PUSH(pool, &folders, folder);
    }
    EACH (folder, folders)
        if (!place_in_package(pool, options, *folder, plan, error))
            return false;
    return true;
}
