#include "examiner/adopt/dependency_copies.h"

#include "base/path.h"
#include "base/temp_folder.h"
#include "examiner/adopt/setup_recipe.h"
#include "examiner/sandbox/copy.h"
#include "examiner/sandbox/paths.h"
#include "examiner/sandbox/sandbox.h"

#include <fnmatch.h>
#include <string.h>
#include <unistd.h>

const char *copies_path(const Survey *survey) {
    return path_join(survey->pool, survey->control, COPIES_FOLDER "/files");
}

static Buf replace_all(Pool *pool, const char *text, const char *old, const char *new) {
    Buf result = buf_new(pool);
    for (const char *at = strstr(text, old); at; at = strstr(text, old)) {
        buf_add(&result, text, (size_t)(at - text));
        buf_puts(&result, new);
        text = at + strlen(old);
    }
    buf_puts(&result, text);
    return result;
}

/* What must replace the workspace's path in a file of a virtual environment, or NULL. Its scripts
 * name the environment's folder, which is now among the copies. An editable install names the
 * workspace itself. */
static const char *workspace_replacement(const TreeFile *file, const char *copies) {
    if (file->kind == FILE_LINK || file->size > MIB)
        return NULL;
    if (starts_with(file->path, "bin/"))
        return copies;
    const char *name = path_name(file->path);
    if (fnmatch("*.pth", name, 0) == 0 || fnmatch("__editable__*.py", name, 0) == 0)
        return CELL_WORKSPACE;
    return NULL;
}

static bool relocate_environment(const Survey *survey, const char *copy, Error *error) {
    SCOPED_POOL(local);
    Tree *tree = NULL;
    if (!tree_list(local, copy, NULL, &tree, error))
        return false;
    EACH (file, tree->files) {
        SCOPED_POOL(for_file);
        const char *place = workspace_replacement(file, copies_path(survey));
        const char *path = path_join(for_file, copy, file->path);
        Buf text;
        /* pip's settings may hold a credential. */
        if (same(file->path, "pip.conf") && unlink(path) != 0)
            return FAIL_ERRNO(error, "cannot remove %s", path);
        if (!place)
            continue;
        if (!tree_load(for_file, tree, file, &text, error))
            return false;
        const bool is_binary = strlen(text.data) != text.size;
        if (is_binary || !strstr(text.data, survey->tree->path))
            continue;

        const Buf moved = replace_all(for_file, text.data, survey->tree->path, place);
        if (!file_save(path, &moved, 0755, DRAFT_REPLACE, error))
            return false;
        /* Under root, cells run as another user, who must be able to read the file whatever the
         * umask is. */
        if (chmod(path, 0755) != 0)
            return FAIL_ERRNO(error, "cannot write %s", path);
    }
    return true;
}

/* Makes the folder `copy`, and lets the cells' user enter it and each folder above it, up to the
 * top of the copies. */
static bool make_open_folders(const Survey *survey, const char *copy, Error *error) {
    const char *top = copies_path(survey);
    if (!folder_make(copy, 0755, error))
        return false;
    for (const char *at = copy; path_within(at, top); at = path_parent(survey->pool, at))
        if (chmod(at, 0755) != 0)
            return FAIL_ERRNO(error, "cannot open up %s", at);
    return true;
}

static bool copy_folder(Pool *pool, const Survey *survey, const char *folder, const char *copy,
                        Error *error) {
    const char *original = NULL;
    if (!file_pin(pool, path_join(pool, survey->tree->path, folder), &original, error))
        return false;
    if (!make_open_folders(survey, copy, error))
        return false;
    return copy_tree(original, copy, sandbox_tree_owner(false), TREE_MOST_BYTES, error);
}

bool copies_make(const Survey *survey, const Strings *folders, Error *error) {
    SCOPED_POOL(local);
    const char *top = path_join(local, survey->control, COPIES_FOLDER);
    if (!folder_make(top, 0700, error))
        return false;
    if (!file_create(path_join(local, top, ".gitignore"), "*\n", 2, 0666, error))
        return false;

    EACH (folder, *folders) {
        const char *copy = path_join(local, copies_path(survey), *folder);
        if (!copy_folder(local, survey, *folder, copy, error))
            return FAIL_WITHIN(error, "%s", *folder);
        /* Any other folder is a virtual environment of Python's. */
        if (same(path_name(*folder), "node_modules"))
            continue;
        if (!relocate_environment(survey, copy, error))
            return false;
    }
    return true;
}

void copies_remove(const Survey *survey) {
    temp_folder_discard(path_join(survey->pool, survey->control, COPIES_FOLDER));
}
