#include "examiner/reference/accepted_change.h"

#include "base/diff.h"
#include "base/text.h"

#include <string.h>

/* A larger file is accepted as it is, and not by its changed lines. */
#define LARGEST_COMPARED (8 * MIB)

/* A text that differs whenever the file does. */
static bool name_version(Pool *pool, const Tree *tree, const TreeFile *file, const char **name,
                         Error *error) {
    SCOPED_POOL(local);
    Hasher *hasher = hasher_new(local);
    *name = "none";
    if (!file)
        return true;
    if (file->kind == FILE_LINK)
        hasher_add(hasher, file->target, strlen(file->target));
    else if (!tree_read(tree, file, hasher_sink(hasher), error))
        return false;
    const Digest content = hasher_finish(hasher);
    *name = pool_printf(pool, "%s %d", content.text, (int)file->kind);
    return true;
}

static bool is_compared_by_lines(const TreeFile *before, const TreeFile *after) {
    if (!before || !after || before->kind != after->kind || after->kind == FILE_LINK)
        return false;
    return before->size <= LARGEST_COMPARED && after->size <= LARGEST_COMPARED;
}

/* A text that is the same for the same edit of a file, whatever else the file has. */
static bool name_edit(Pool *pool, const Tree *base, const Tree *snapshot, const char *path,
                      const char **name, Error *error) {
    SCOPED_POOL(local);
    const TreeFile *before = tree_find(base, path);
    const TreeFile *after = tree_find(snapshot, path);
    Buf texts[2];
    if (!is_compared_by_lines(before, after))
        return name_version(pool, snapshot, after, name, error);
    if (!tree_load(local, base, before, &texts[0], error) ||
        !tree_load(local, snapshot, after, &texts[1], error))
        return false;
    const Digest edit = diff_identity(&texts[0], &texts[1]);
    *name = pool_printf(pool, "%s", edit.text);
    return true;
}

bool accepted_describe(Pool *pool, const Tree *base, const Tree *snapshot,
                       const PinnedChanges *changes, Buf *object, Error *error) {
    SCOPED_POOL(local);
    json_t *files = json_own(local, json_build("{}"));
    EACH (change, *changes) {
        const char *from = NULL;
        const char *edit = NULL;
        if (!name_version(local, base, change->before, &from, error) ||
            !name_edit(local, base, snapshot, change->path, &edit, error))
            return false;
        json_put(files, text_percent_encode(local, change->path),
                 json_build("{ss ss}", "from", from, "edit", edit));
    }
    *object = json_canonical(pool, json_incref(files));
    return true;
}

typedef struct {
    const char *path;
    const char *from;
    const char *edit;
} AcceptedFile;

typedef VEC(AcceptedFile) AcceptedFiles;

static bool load(Pool *pool, const Store *store, const Pin *pin, AcceptedFiles *files,
                 Error *error) {
    json_t *object = NULL;
    if (pin->difference.text[0] == '\0')
        return true;
    if (!store_get_json(pool, store, &pin->difference, &object, error))
        return false;
    for (void *at = json_object_iter(object); at; at = json_object_iter_next(object, at)) {
        AcceptedFile file = {.path = text_percent_decode(pool, json_object_iter_key(at))};
        if (!json_get_text(json_object_iter_value(at), "from", &file.from) ||
            !json_get_text(json_object_iter_value(at), "edit", &file.edit))
            return FAIL(error, "the difference that a pin accepts is malformed");
        VEC_PUSH(pool, files, file);
    }
    return true;
}

bool accepted_has_landed(const Store *store, const Pin *pin, const Tree *base, bool *has_landed,
                         Error *error) {
    SCOPED_POOL(local);
    AcceptedFiles files = {0};
    *has_landed = false;
    if (!load(local, store, pin, &files, error))
        return false;
    EACH (file, files) {
        const char *version = NULL;
        if (!name_version(local, base, tree_find(base, file->path), &version, error))
            return false;
        if (same(version, file->from))
            return true;
    }
    *has_landed = true;
    return true;
}

/* All or none: a test's deletion may have been accepted for the sake of its replacement. */
bool accepted_find(Pool *pool, const Store *store, const Pin *pin, const Tree *base,
                   const Tree *snapshot, Strings *paths, Error *error) {
    SCOPED_POOL(local);
    AcceptedFiles files = {0};
    if (!load(local, store, pin, &files, error))
        return false;
    EACH (file, files) {
        const char *edit = NULL;
        const char *before = NULL;
        const char *after = NULL;
        if (!name_edit(local, base, snapshot, file->path, &edit, error))
            return false;
        if (!name_version(local, base, tree_find(base, file->path), &before, error) ||
            !name_version(local, snapshot, tree_find(snapshot, file->path), &after, error))
            return false;
        if (same(before, after) || !same(edit, file->edit))
            return true;
    }
    EACH (file, files)
        VEC_PUSH(pool, paths, pool_printf(pool, "%s", file->path));
    return true;
}

/* Whether the path, or a folder above it, is among these. */
static bool lies_in(const Map *paths, const char *path) {
    SCOPED_POOL(local);
    char *part = pool_printf(local, "%s", path);
    for (char *slash = strrchr(part, '/'); slash; slash = strrchr(part, '/')) {
        if (map_get(paths, part))
            return true;
        *slash = '\0';
    }
    return map_get(paths, part) != NULL;
}

const Tree *accepted_apply(Pool *pool, const Tree *tree, const Tree *snapshot,
                           const Strings *paths) {
    SCOPED_POOL(local);
    Map taken = {0};
    Map folders = {0};
    if (paths->count == 0)
        return tree;
    Tree *applied = POOL_NEW(pool, Tree);
    *applied = (Tree){.path = tree->path, .root = -1, .is_spool = true};
    EACH (path, *paths) {
        const TreeFile *file = tree_find(snapshot, *path);
        if (!map_add(local, &taken, *path) || !file)
            continue;
        tree_borrow(pool, applied, snapshot, file);
        for (const char *slash = strchr(*path, '/'); slash; slash = strchr(slash + 1, '/'))
            (void)map_add(local, &folders, pool_copy(local, *path, (size_t)(slash - *path)));
    }
    EACH (file, tree->files) {
        const bool is_replaced = map_get(&taken, file->path) || map_get(&folders, file->path);
        const bool is_under_file = !tree_find(snapshot, file->path) && lies_in(&taken, file->path);
        if (!is_replaced && !is_under_file)
            tree_borrow(pool, applied, tree, file);
    }
    tree_sort(applied);
    return applied;
}
