/* dependency_changes of difference.h: what a change does to a project's dependencies, as its
 * manifests and locks tell it. */
#include "base/path.h"
#include "examiner/pinned/defaults.h"
#include "examiner/pinned/dependency_list.h"
#include "examiner/pinned/difference.h"
#include "examiner/pinned/name_list.h"

/* The distinct versions of `name`, sorted and joined, or NULL if it is not listed. */
static const char *versions_of(const DependencyList *listing, const char *name) {
    Strings *versions = map_get(&listing->versions, name);
    Strings distinct = {0};
    if (!versions)
        return NULL;
    strings_sort(versions);
    EACH (version, *versions)
        if (version == versions->items || !same(*version, version[-1]))
            VEC_PUSH(listing->pool, &distinct, *version);
    return strings_join(listing->pool, &distinct, ", ");
}

static const char *or_any(const char *versions) {
    return *versions ? versions : "any";
}

static void add_differences(Pool *pool, const char *path, const DependencyList *before,
                            const DependencyList *after, Strings *lines) {
    EACH (name, after->names) {
        const char *was = versions_of(before, *name);
        const char *is = versions_of(after, *name);
        if (!is)
            continue;
        if (!was)
            VEC_PUSH(pool, lines,
                     pool_printf(pool, "added %s%s%s (%s)", *name, *is ? " " : "", is, path));
        else if (!same(was, is))
            VEC_PUSH(pool, lines,
                     pool_printf(pool, "changed %s %s to %s (%s)", *name, or_any(was), or_any(is),
                                 path));
    }

    EACH (name, before->names)
        if (!map_get(&after->versions, *name))
            VEC_PUSH(pool, lines, pool_printf(pool, "removed %s (%s)", *name, path));
}

/* Clears `is_read` if the file exists and cannot be read as a list of dependencies. */
static bool list_file(DependencyList *listing, const Tree *tree, const char *path, bool *is_read,
                      Error *error) {
    const TreeFile *file = tree_find(tree, path);
    Buf text;
    if (!file)
        return true;
    if (file->kind == FILE_LINK || file->size > PINNED_LARGEST_TEXT) {
        *is_read = false;
        return true;
    }

    if (!tree_load(listing->pool, tree, file, &text, error))
        return false;
    if (!dependency_list_read(listing, path_name(path), &text))
        *is_read = false;
    return true;
}

static bool compare_file(Pool *pool, const Tree *before, const Tree *after, const char *path,
                         Strings *lines, Error *error) {
    SCOPED_POOL(local);
    const TreeFile *was = tree_find(before, path);
    const TreeFile *is = tree_find(after, path);
    DependencyList old = {.pool = local};
    DependencyList new = {.pool = local};
    bool is_same = false;
    bool is_read = true;
    if (!tree_same_file(before, was, after, is, &is_same, error))
        return false;
    if (is_same)
        return true;
    if (name_among(path_name(path), "setup.py build.rs binding.gyp")) {
        const char *verb = "changed";
        if (!is)
            verb = "removed";
        else if (!was)
            verb = "added";
        VEC_PUSH(pool, lines, pool_printf(pool, "%s the install script %s", verb, path));
        return true;
    }

    if (!list_file(&old, before, path, &is_read, error))
        return false;
    if (!list_file(&new, after, path, &is_read, error))
        return false;
    if (is_read)
        add_differences(pool, path, &old, &new, lines);
    else
        VEC_PUSH(pool, lines, pool_printf(pool, "changed %s, which cannot be read", path));
    return true;
}

static bool lists_dependencies(const char *path) {
    const bool is_named = name_among(
        path_name(path),
        "package.json pnpm-workspace.yaml pyproject.toml setup.cfg setup.py go.mod "
        "Cargo.toml Cargo.lock build.rs binding.gyp pom.xml " REQUIREMENT_FILES " " LOCK_FILES);
    return (is_named || name_among(path, "requirements/*.txt")) &&
           !name_among(path, "node_modules/* */node_modules/* vendor/* *fixtures/* *testdata/*");
}

bool dependency_changes(Pool *pool, const Tree *before, const Tree *after, Strings *lines,
                        Error *error) {
    *lines = (Strings){0};
    EACH (file, after->files) {
        if (!lists_dependencies(file->path))
            continue;
        if (!compare_file(pool, before, after, file->path, lines, error))
            return false;
    }

    EACH (file, before->files) {
        if (!lists_dependencies(file->path) || tree_find(after, file->path))
            continue;
        if (!compare_file(pool, before, after, file->path, lines, error))
            return false;
    }
    return true;
}
