#include "policy/check_folder.h"

#include "base/path.h"
#include "base/text.h"
#include "policy/salt.h"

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

static bool is_for_no_check(const char *path) {
    return same(path, MANIFEST_FILE) || same(path, SALT_FILE);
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
        if (is_for_no_check(listed->path))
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

/* The listing follows no link, so a name that has files below it there is a real folder. */
bool folder_detach(Pool *pool, Folder *folder, const char *name, Folder **detached, Error *error) {
    const char *prefix = pool_printf(pool, "%s/", name);
    const size_t first = first_not_before(folder, prefix);
    size_t end = first;
    while (end < folder->files.count && starts_with(folder->files.items[end].file->path, prefix))
        end++;
    if (end == first)
        return FAIL(error, "%s has no files in a folder \"%s\"", folder->tree->path, name);
    memmove(folder->files.items + first, folder->files.items + end,
            (folder->files.count - end) * sizeof(CheckFile));
    folder->files.count -= end - first;
    return folder_open(pool, path_join(pool, folder->tree->path, name), detached, error);
}

/* A file or folder of that name; failing that, whatever it matches as a pattern. "" is everything.
 */
static Part *find_part(Pool *pool, const Folder *folder, const char *path) {
    Part *part = POOL_NEW(pool, Part);
    for (size_t i = first_not_before(folder, path); i < folder->files.count; i++) {
        const CheckFile *file = &folder->files.items[i];
        if (!starts_with(file->file->path, path))
            break;
        if (path[0] == '\0' || path_within(file->file->path, path))
            VEC_PUSH(pool, &part->files, file);
    }
    if (part->files.count == 0 && strpbrk(path, "*?["))
        EACH (file, folder->files)
            if (fnmatch(path, file->file->path, FNM_PATHNAME | FNM_LEADING_DIR) == 0)
                VEC_PUSH(pool, &part->files, file);
    return part;
}

static int compare_parts(const void *left, const void *right) {
    return strcmp((*(const Part *const *)left)->digest.text,
                  (*(const Part *const *)right)->digest.text);
}

static void seal_view(View *view) {
    size_t kept = 0;
    VEC_SORT(&view->parts, compare_parts);
    EACH (part, view->parts)
        if ((*part)->files.count > 0 &&
            (kept == 0 || compare_parts(&view->parts.items[kept - 1], part) != 0))
            view->parts.items[kept++] = *part;
    view->parts.count = kept;
    view->digest = json_digest(folder_view_json(view));
}

bool folder_view(Pool *pool, Folder *folder, const Strings *names, const View **view,
                 Error *error) {
    View *made = POOL_NEW(pool, View);
    for (size_t i = 0; i < (names ? names->count : 1); i++) {
        const char *path = names ? path_normalize(pool, names->items[i]) + 1 : "";
        Part *part = map_get(&folder->parts, path);
        if (!part) {
            part = find_part(pool, folder, path);
            part->digest = json_digest(folder_part_json(part));
            map_put(pool, &folder->parts, path, part);
        }
        if (names && part->files.count == 0)
            return is_for_no_check(path) ? FAIL(error, "no check may see %s", path)
                                         : FAIL(error, "\"%s\" matches no file in %s",
                                                names->items[i], folder->tree->path);
        VEC_PUSH(pool, &made->parts, part);
    }
    seal_view(made);
    *view = made;
    return true;
}

bool folder_select(Pool *pool, const Tree *tree, const Strings *names, View *view, Error *error) {
    SCOPED_POOL(local);
    Folder whole = {.tree = tree};
    *view = (View){0};
    EACH (file, tree->files)
        VEC_PUSH(local, &whole.files, (CheckFile){.tree = tree, .file = file});
    EACH (name, *names) {
        Part *part = find_part(pool, &whole, path_normalize(local, *name) + 1);
        EACH (item, part->files) {
            CheckFile *file = POOL_NEW(pool, CheckFile);
            *file = **item;
            *item = file;
            if (file->file->kind != FILE_LINK &&
                !read_hashed(file, (Sink){0}, &file->digest, error))
                return false;
        }
        part->digest = json_digest(folder_part_json(part));
        VEC_PUSH(pool, &view->parts, part);
    }
    seal_view(view);
    return true;
}

json_t *folder_view_json(const View *view) {
    json_t *digests = json_build("[]");
    EACH (part, view->parts)
        json_push(digests, json_string((*part)->digest.text));
    return digests;
}

json_t *folder_part_json(const Part *part) {
    json_t *listing = json_build("[]");
    EACH (item, part->files) {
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
