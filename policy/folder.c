#include "policy/folder.h"

#include "base/path.h"
#include "base/text.h"

#include <fnmatch.h>
#include <string.h>

typedef struct {
    Hasher *hasher;
    Sink next;
} Hashing;

static bool hash_and_pass(void *context, const void *bytes, size_t size, Error *error) {
    const Hashing *hashing = context;
    hasher_add(hashing->hasher, bytes, size);
    return !hashing->next.write || hashing->next.write(hashing->next.context, bytes, size, error);
}

static bool read_hashed(const CheckFile *file, Sink sink, Digest *digest, Error *error) {
    SCOPED_POOL(local);
    Hashing hashing = {hasher_new(local), sink};
    if (!tree_read(file->tree, file->file, (Sink){hash_and_pass, &hashing}, error))
        return false;
    *digest = hasher_finish(hashing.hasher);
    return true;
}

bool folder_read(const CheckFile *file, Sink sink, Error *error) {
    Digest digest;
    return read_hashed(file, sink, &digest, error) &&
           (digest_equal(&digest, &file->digest) ||
            FAIL(error, "%s/%s changed while it was being read", file->tree->path,
                 file->file->path));
}

bool folder_open(Pool *pool, const char *path, Folder **folder, Error *error) {
    const Ignore ignore = ignore_compile(pool, &(Strings){0});
    Tree *tree = NULL;
    if (!tree_list(pool, path, &ignore, &tree, error))
        return false;
    Folder *opened = POOL_NEW(pool, Folder);
    opened->tree = tree;
    EACH (listed, tree->files) {
        CheckFile file = {.tree = tree, .file = listed};
        if (same(listed->path, MANIFEST_FILE))
            continue;
        if (listed->kind != FILE_LINK && !read_hashed(&file, (Sink){0}, &file.digest, error))
            return false;
        VEC_PUSH(pool, &opened->files, file);
    }
    *folder = opened;
    return true;
}

static size_t first_not_before(const Folder *folder, const char *path) {
    size_t low = 0;
    for (size_t high = folder->files.count; low < high;) {
        const size_t middle = low + (high - low) / 2;
        if (strcmp(folder->files.items[middle].file->path, path) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static void add_named(Pool *pool, const Folder *folder, const char *path, View *view) {
    for (size_t i = first_not_before(folder, path); i < folder->files.count; i++) {
        const CheckFile *file = &folder->files.items[i];
        if (!starts_with(file->file->path, path))
            break;
        if (path_within(file->file->path, path))
            VEC_PUSH(pool, &view->files, file);
    }
}

/* False if `name` matches nothing. */
static bool add_listed(Pool *pool, const Folder *folder, const char *name, View *view) {
    SCOPED_POOL(local);
    const char *path = path_normalize(local, name) + 1;
    const size_t before = view->files.count;
    add_named(pool, folder, path, view);
    if (view->files.count == before && strpbrk(path, "*?["))
        EACH (file, folder->files)
            if (fnmatch(path, file->file->path, FNM_PATHNAME | FNM_LEADING_DIR) == 0)
                VEC_PUSH(pool, &view->files, file);
    return view->files.count > before;
}

static int compare_places(const void *left_item, const void *right_item) {
    const CheckFile *left = *(const CheckFile *const *)left_item;
    const CheckFile *right = *(const CheckFile *const *)right_item;
    return (left > right) - (left < right);
}

static void sort_without_repeats(View *view) {
    size_t kept = 0;
    VEC_SORT(&view->files, compare_places);
    EACH (file, view->files)
        if (kept == 0 || view->files.items[kept - 1] != *file)
            view->files.items[kept++] = *file;
    view->files.count = kept;
}

bool folder_view(Pool *pool, Folder *folder, const Strings *names, const View **view,
                 Error *error) {
    const char *key = names ? json_canonical(pool, json_strings(names)).data : "";
    View *made = index_get(&folder->views, key);
    if (made) {
        *view = made;
        return true;
    }
    made = POOL_NEW(pool, View);
    if (names) {
        EACH (name, *names)
            if (!add_listed(pool, folder, *name, made))
                return same(path_normalize(pool, *name), "/" MANIFEST_FILE)
                           ? FAIL(error, "no check may see " MANIFEST_FILE)
                           : FAIL(error, "\"%s\" matches no file in %s", *name, folder->tree->path);
        sort_without_repeats(made);
    } else {
        EACH (file, folder->files)
            VEC_PUSH(pool, &made->files, file);
    }
    made->digest = json_digest(folder_view_json(made));
    index_put(pool, &folder->views, key, made);
    *view = made;
    return true;
}

bool folder_select(Pool *pool, const Tree *tree, const Strings *names, View *view, Error *error) {
    SCOPED_POOL(local);
    Folder whole = {.tree = tree};
    *view = (View){0};
    EACH (file, tree->files)
        VEC_PUSH(local, &whole.files, (CheckFile){.tree = tree, .file = file});
    EACH (name, *names)
        (void)add_listed(pool, &whole, *name, view);
    sort_without_repeats(view);
    EACH (item, view->files) {
        CheckFile *file = POOL_NEW(pool, CheckFile);
        *file = **item;
        *item = file;
        if (file->file->kind != FILE_LINK && !read_hashed(file, (Sink){0}, &file->digest, error))
            return false;
    }
    view->digest = json_digest(folder_view_json(view));
    return true;
}

json_t *folder_view_json(const View *view) {
    json_t *listing = json_build("[]");
    EACH (item, view->files) {
        SCOPED_POOL(local);
        const TreeFile *file = (*item)->file;
        const char *path = text_percent_encode(local, file->path);
        json_push(listing,
                  file->kind == FILE_LINK
                      ? json_build("{ss ss}", "path", path, "link",
                                   text_percent_encode(local, file->target))
                      : json_build("{ss ss sb}", "path", path, "digest", (*item)->digest.text,
                                   "executable", file->kind == FILE_EXECUTABLE));
    }
    return listing;
}
