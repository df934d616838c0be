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
    if (!hashing->next.write)
        return true;
    return hashing->next.write(hashing->next.context, bytes, size, error);
}

static bool read_hashed(const CheckFile *file, Sink sink, Digest *digest, Error *error) {
    SCOPED_POOL(local);
    Hashing hashing = {.hasher = hasher_new(local), .next = sink};
    if (!tree_read(file->tree, file->file, (Sink){hash_and_pass, &hashing}, error))
        return false;
    *digest = hasher_finish(hashing.hasher);
    return true;
}

bool folder_read(const CheckFile *file, Sink sink, Error *error) {
    Digest digest;
    if (!read_hashed(file, sink, &digest, error))
        return false;
    if (!digest_equal(&digest, &file->digest))
        return FAIL(error, "%s/%s changed while it was being read", file->tree->path,
                    file->file->path);
    return true;
}

static bool is_hidden_from_checks(const char *path) {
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
        if (is_hidden_from_checks(listed->path))
            continue;
        if (listed->kind != FILE_LINK && !read_hashed(&file, (Sink){0}, &file.digest, error))
            return false;
        VEC_PUSH(pool, &opened->files, file);
    }
    *folder = opened;
    return true;
}

/* The index of the first file whose path does not sort before `path`. */
static size_t lower_bound(const Folder *folder, const char *path) {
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

/* The listing follows no links. So if it has files below `name`, then `name` is a real folder, and
 * not a link that leads elsewhere. */
bool folder_detach(Pool *pool, Folder *folder, const char *name, Folder **detached, Error *error) {
    const char *prefix = pool_printf(pool, "%s/", name);
    const size_t first = lower_bound(folder, prefix);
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

/* The file or folder named `path`. If there is none, `path` is taken as a pattern. An empty path
 * stands for everything. */
static Part *find_part(Pool *pool, const Folder *folder, const char *path) {
    Part *part = POOL_NEW(pool, Part);
    for (size_t i = lower_bound(folder, path); i < folder->files.count; i++) {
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

/* Sorts the parts and drops empty and repeated ones, so that the digest does not depend on how the
 * names were listed. */
static void seal_view(View *view) {
    size_t kept = 0;
    VEC_SORT(&view->parts, compare_parts);
    EACH (part, view->parts) {
        const bool is_repeat = kept > 0 && compare_parts(&view->parts.items[kept - 1], part) == 0;
        if ((*part)->files.count > 0 && !is_repeat)
            view->parts.items[kept++] = *part;
    }
    view->parts.count = kept;
    view->digest = json_digest(folder_view_json(view));
}

static const Part *shared_part(Pool *pool, Folder *folder, const char *path) {
    Part *part = map_get(&folder->parts, path);
    if (!part) {
        part = find_part(pool, folder, path);
        part->digest = json_digest(folder_part_json(part));
        map_put(pool, &folder->parts, path, part);
    }
    return part;
}

static bool add_named_part(Pool *pool, Folder *folder, const char *name, View *view, Error *error) {
    /* A normalised path starts with a slash, which the listing's paths lack. */
    const char *path = path_normalize(pool, name) + 1;
    const Part *part = shared_part(pool, folder, path);
    if (part->files.count == 0 && is_hidden_from_checks(path))
        return FAIL(error, "no check may see %s", path);
    if (part->files.count == 0)
        return FAIL(error, "\"%s\" matches no file in %s", name, folder->tree->path);
    VEC_PUSH(pool, &view->parts, part);
    return true;
}

bool folder_view(Pool *pool, Folder *folder, const Strings *names, const View **view,
                 Error *error) {
    View *made = POOL_NEW(pool, View);
    if (names) {
        EACH (name, *names)
            if (!add_named_part(pool, folder, *name, made, error))
                return false;
    } else {
        const Part *everything = shared_part(pool, folder, "");
        VEC_PUSH(pool, &made->parts, everything);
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
            /* The part points into `whole`, which is freed on return. */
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

static json_t *file_json(const CheckFile *check_file) {
    SCOPED_POOL(local);
    const TreeFile *file = check_file->file;
    json_t *value = json_build("{ss}", "path", text_percent_encode(local, file->path));
    if (file->kind == FILE_LINK) {
        json_put(value, "link", json_string(text_percent_encode(local, file->target)));
    } else {
        json_put(value, "digest", json_string(check_file->digest.text));
        json_put(value, "executable", json_boolean(file->kind == FILE_EXECUTABLE));
    }
    return value;
}

json_t *folder_part_json(const Part *part) {
    json_t *listing = json_build("[]");
    EACH (file, part->files)
        json_push(listing, file_json(*file));
    return listing;
}
