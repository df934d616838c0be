#include "examiner/view/signs.h"

#include "base/path.h"
#include "examiner/view/products.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

enum {
    START_SIZE = 16,
    NOTICE_SIZE = 512,
    OPEN_FILE = O_RDONLY | O_NONBLOCK | O_NOCTTY | O_NOFOLLOW | O_CLOEXEC
};

/* The patterns of one .gitignore, and of those above it. */
struct GitIgnore {
    const char *folder;
    Ignore patterns;
    const GitIgnore *above;
};

static ssize_t read_start(const char *path, char *bytes, size_t size) {
    SCOPED_FD int file = open(path, OPEN_FILE);
    return file < 0 ? -1 : read(file, bytes, size);
}

/* A file that cannot be read has none. */
static Strings read_lines(Pool *pool, const char *path) {
    SCOPED_FD int file = open(path, OPEN_FILE);
    Buf text = buf_new(pool);
    if (file < 0 || !fd_read(file, 16 * MIB, &text))
        return (Strings){0};
    for (char *end = text.data; (end = strchr(end, '\r'));)
        *end = '\n';
    return strings_split(pool, text.data, '\n');
}

bool signs_read_targets(Signs *signs, const char *lists, Error *error) {
    SCOPED_POOL(local);
    SCOPED_FD int folder = open(lists, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    Strings names = {0};
    if (folder >= 0 && !folder_list(local, folder, TREE_MOST_NAMES, &names))
        return FAIL_ERRNO(error, "cannot list %s", path_name(lists));
    EACH (name, names) {
        SCOPED_POOL(passing);
        const Strings targets = read_lines(passing, path_join(passing, lists, *name));
        EACH (target, targets)
            if (path_is_plain(*target) &&
                access(path_join(passing, signs->snapshot, *target), F_OK) == 0)
                (void)index_add(signs->pool, &signs->targets, *target);
    }
    return true;
}

FolderSigns signs_of_folder(const Signs *signs, FolderSigns parent, const char *path,
                            const Strings *names) {
    SCOPED_POOL(local);
    FolderSigns folder = parent;
    EACH (name, *names)
        if (product_marks_folder(*name) && !same(path, "."))
            folder.is_a_tools = true;
    if (!strings_has(names, ".gitignore"))
        return folder;
    const Strings lines =
        read_lines(local, pool_printf(local, "%s/%s/.gitignore", signs->snapshot, path));
    GitIgnore *ignored = POOL_NEW(signs->pool, GitIgnore);
    *ignored = (GitIgnore){path, ignore_compile_bare(signs->pool, &lines), parent.ignored};
    folder.ignored = ignored;
    return folder;
}

static bool is_compiled(const char *file) {
    char start[START_SIZE];
    const ssize_t size = read_start(file, start, sizeof start);
    return size > 0 && product_is_compiled(file, start, (size_t)size);
}

static bool is_ignored_by_git(const GitIgnore *ignored, const char *path) {
    for (; ignored; ignored = ignored->above) {
        const char *below = same(ignored->folder, ".") ? path : path_below(path, ignored->folder);
        if (ignore_selects(&ignored->patterns, below))
            return true;
    }
    return false;
}

/* Listing the snapshot is put off until setup is found to have changed a file. */
static bool list_sources(Signs *signs, Error *error) {
    SCOPED_POOL(local);
    Tree *tree = NULL;
    if (signs->has_sources)
        return true;
    if (!tree_list(local, signs->snapshot, NULL, &tree, error))
        return false;
    EACH (file, tree->files) {
        const char *stem = product_stem_from(local, file->path);
        if (stem)
            (void)index_add(signs->pool, &signs->source_stems, stem);
    }
    signs->has_sources = true;
    return true;
}

static bool has_a_source(const Signs *signs, const char *path) {
    SCOPED_POOL(local);
    const bool is_a_source = product_stem_from(local, path) && !strstr(path, ".d.ts");
    return !is_a_source && index_get(&signs->source_stems, product_stem(local, path));
}

static bool says_it_is_generated(const char *path) {
    char start[NOTICE_SIZE];
    const ssize_t size = read_start(path, start, sizeof start);
    return size > 0 && product_says_so(start, (size_t)size);
}

bool signs_show_product(Signs *signs, const FolderSigns *folder, const char *path, bool *is_product,
                        Error *error) {
    SCOPED_POOL(local);
    const char *file = path_join(local, signs->snapshot, path);
    *is_product = is_compiled(file);
    if (*is_product || ignore_selects(&signs->bookkeeping, path))
        return true;
    *is_product = index_get(&signs->targets, path) != NULL;
    if (*is_product || folder->is_a_tools)
        return true;
    if (!list_sources(signs, error))
        return false;
    const bool is_declared = is_ignored_by_git(folder->ignored, path) || says_it_is_generated(file);
    const bool looks_built = product_is_in_output_folder(path) || has_a_source(signs, path);
    *is_product = is_declared || looks_built;
    return true;
}
