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
    for (const char *at = NULL; (at = strstr(text, old)); text = at + strlen(old)) {
        buf_add(&result, text, (size_t)(at - text));
        buf_puts(&result, new);
    }
    buf_puts(&result, text);
    return result;
}

/* The scripts of a virtual environment name its folder, and an editable install the workspace. */
static const char *new_place(const TreeFile *file, const char *copies) {
    if (file->kind == FILE_LINK || file->size > MIB)
        return NULL;
    if (starts_with(file->path, "bin/"))
        return copies;
    const char *name = path_name(file->path);
    if (fnmatch("*.pth", name, 0) == 0 || fnmatch("__editable__*.py", name, 0) == 0)
        return CELL_WORKSPACE;
    return NULL;
}

static bool move_environment(const Survey *survey, const char *copy, Error *error) {
    SCOPED_POOL(local);
    Tree *tree = NULL;
    if (!tree_list(local, copy, NULL, &tree, error))
        return false;
    EACH (file, tree->files) {
        SCOPED_POOL(passing);
        const char *place = new_place(file, copies_path(survey));
        const char *path = path_join(passing, copy, file->path);
        Buf text;
        if (same(file->path, "pip.conf") && unlink(path) != 0)
            return FAIL_ERRNO(error, "cannot remove %s", path);
        if (!place)
            continue;
        if (!tree_load(passing, tree, file, &text, error))
            return false;
        if (strlen(text.data) != text.size || !strstr(text.data, survey->tree->path))
            continue;
        const Buf moved = replace_all(passing, text.data, survey->tree->path, place);
        if (!file_save(path, &moved, 0755, DRAFT_REPLACE, error))
            return false;
        /* Under root, cells run as another user, whatever the umask is. */
        if (chmod(path, 0755) != 0)
            return FAIL_ERRNO(error, "cannot write %s", path);
    }
    return true;
}

/* Each folder on the way is made as the cells' user must be able to enter it. */
static bool make_way(const Survey *survey, const char *copy, Error *error) {
    const char *top = copies_path(survey);
    if (!folder_make(copy, 0755, error))
        return false;
    for (const char *at = copy; path_within(at, top); at = path_parent(survey->pool, at))
        if (chmod(at, 0755) != 0)
            return FAIL_ERRNO(error, "cannot open up %s", at);
    return true;
}

bool copies_make(const Survey *survey, const Strings *folders, Error *error) {
    SCOPED_POOL(local);
    const char *top = path_join(local, survey->control, COPIES_FOLDER);
    if (!folder_make(top, 0700, error) ||
        !file_create(path_join(local, top, ".gitignore"), "*\n", 2, 0666, error))
        return false;
    EACH (folder, *folders) {
        const char *copy = path_join(local, copies_path(survey), *folder);
        const char *original = NULL;
        if (!file_pin(local, path_join(local, survey->tree->path, *folder), &original, error) ||
            !make_way(survey, copy, error) ||
            !copy_tree(original, copy, sandbox_tree_owner(false), TREE_MOST_BYTES, error))
            return FAIL_WITHIN(error, "%s", *folder);
        const bool is_environment = !same(path_name(*folder), "node_modules");
        if (is_environment && !move_environment(survey, copy, error))
            return false;
    }
    return true;
}

void copies_remove(const Survey *survey) {
    temp_folder_discard(path_join(survey->pool, survey->control, COPIES_FOLDER));
}
