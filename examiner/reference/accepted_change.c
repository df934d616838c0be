#include "examiner/reference/accepted_change.h"

#include "base/diff.h"
#include "base/text.h"

#include <string.h>

/* A larger file is accepted as it is, and not by its changed lines. */
#define LARGEST_COMPARED (8 * MIB)

/* Gives a text that differs whenever the file's kind or bytes do. `file` may be NULL. */
static bool identify_version(Pool *pool, const Tree *tree, const TreeFile *file, const char **name,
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

/* Gives a text that is the same for the same changed lines and their context, whatever the rest of
 * the file holds. That is why a pin still holds after a rebase. */
static bool identify_edit(Pool *pool, const Tree *base, const Tree *snapshot, const char *path,
                          const char **name, Error *error) {
    SCOPED_POOL(local);
    const TreeFile *before = tree_find(base, path);
    const TreeFile *after = tree_find(snapshot, path);
    Buf old_text;
    Buf new_text;
    if (!is_compared_by_lines(before, after))
        return identify_version(pool, snapshot, after, name, error);
    if (!tree_load(local, base, before, &old_text, error))
        return false;
    if (!tree_load(local, snapshot, after, &new_text, error))
        return false;

    const Digest edit = diff_identity(&old_text, &new_text);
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
        if (!identify_version(local, base, change->before, &from, error))
            return false;
        if (!identify_edit(local, base, snapshot, change->path, &edit, error))
            return false;
        json_put(files, text_percent_encode(local, change->path),
                 json_build("{ss ss}", "from", from, "edit", edit));
    }
    *object = json_canonical(pool, json_incref(files));
    return true;
}

typedef struct {
    const char *path;
    const char *from; /* the base's version of the file when the pin was made */
    const char *edit; /* the edit that was accepted */
} AcceptedFile;

typedef VEC(AcceptedFile) AcceptedFiles;

static bool load_accepted(Pool *pool, const Store *store, const Pin *pin, AcceptedFiles *files,
                          Error *error) {
    json_t *object = NULL;
    if (pin->difference.text[0] == '\0')
        return true;
    if (!store_get_json(pool, store, &pin->difference, &object, error))
        return false;

    for (void *at = json_object_iter(object); at; at = json_object_iter_next(object, at)) {
        AcceptedFile file = {.path = text_percent_decode(pool, json_object_iter_key(at))};
        json_t *entry = json_object_iter_value(at);
        const bool has_from = json_get_text(entry, "from", &file.from);
        const bool has_edit = json_get_text(entry, "edit", &file.edit);
        if (!has_from || !has_edit)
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
    if (!load_accepted(local, store, pin, &files, error))
        return false;

    EACH (file, files) {
        const char *version = NULL;
        if (!identify_version(local, base, tree_find(base, file->path), &version, error))
            return false;
        if (same(version, file->from))
            return true;
    }
    *has_landed = true;
    return true;
}

bool accepted_find(Pool *pool, const Store *store, const Pin *pin, const Tree *base,
                   const Tree *snapshot, Strings *paths, Error *error) {
    SCOPED_POOL(local);
    AcceptedFiles files = {0};
    if (!load_accepted(local, store, pin, &files, error))
        return false;

    EACH (file, files) {
        const char *edit = NULL;
        const char *before = NULL;
        const char *after = NULL;
        if (!identify_edit(local, base, snapshot, file->path, &edit, error))
            return false;
        if (!identify_version(local, base, tree_find(base, file->path), &before, error))
            return false;
        if (!identify_version(local, snapshot, tree_find(snapshot, file->path), &after, error))
            return false;
        /* One missing edit voids them all: a test's deletion may have been accepted only for the
         * sake of its replacement. */
        if (same(before, after) || !same(edit, file->edit))
            return true;
    }

    EACH (file, files)
        VEC_PUSH(pool, paths, pool_printf(pool, "%s", file->path));
    return true;
}

/* Whether `path`, or a folder above it, is in `paths`. */
static bool is_at_or_under(const Map *paths, const char *path) {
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
    Map taken = {0};   /* the distinct `paths` */
    Map folders = {0}; /* the folders above the files that come from `snapshot` */
    if (paths->count == 0)
        return tree;

    Tree *applied = POOL_NEW(pool, Tree);
    *applied = (Tree){.path = tree->path, .root = -1, .is_spool = true};
    EACH (path, *paths) {
        const TreeFile *file = tree_find(snapshot, *path);
        const bool is_first = map_add(local, &taken, *path);
        if (!is_first || !file)
            continue;
        tree_borrow(pool, applied, snapshot, file);
        for (const char *slash = strchr(*path, '/'); slash; slash = strchr(slash + 1, '/'))
            (void)map_add(local, &folders, pool_copy(local, *path, (size_t)(slash - *path)));
    }

    /* A path cannot be both a file and a folder, so the files of `tree` give way. */
    EACH (file, tree->files) {
        const bool is_replaced = map_get(&taken, file->path) || map_get(&folders, file->path);
        const bool is_under_file =
            !tree_find(snapshot, file->path) && is_at_or_under(&taken, file->path);
        if (!is_replaced && !is_under_file)
            tree_borrow(pool, applied, tree, file);
    }
    tree_sort(applied);
    return applied;
}
