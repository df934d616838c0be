/* A copy of the control side with a task's edits. The real one stays approved, and gates go on
 * deciding, while the checks are tried and the principal makes up her mind. */
#include "base/path.h"
#include "base/temp_folder.h"
#include "cli/promise/task.h"
#include "examiner/snapshot/unpack.h"
#include "policy/policy_read.h"
#include "policy/project_load.h"
#include "policy/salt.h"

typedef struct {
    Pool *pool;
    const Edits *edits;
    const char *root;
    Unpacker *unpacker;
} Copy;

static const FileEdit *edit_of(const Copy *copy, const char *real) {
    EACH (edit, copy->edits->files)
        if (same((*edit)->path, real))
            return *edit;
    return NULL;
}

static bool put_edit(const Copy *copy, const FileEdit *edit, const char *name, Error *error) {
    const FileKind kind = edit->mode & S_IXUSR ? FILE_EXECUTABLE : FILE_PLAIN;
    return unpack_file(copy->unpacker, name, kind, &edit->after, error);
}

/* A manifest may be a link, which would lead elsewhere from the copy. */
static bool copy_through_link(const Copy *copy, const char *path, const char *name, Error *error) {
    SCOPED_POOL(local);
    const char *real = NULL;
    Buf bytes;
    if (!path_resolve(local, path, &real, error))
        return false;
    const FileEdit *edit = edit_of(copy, real);
    if (edit)
        return put_edit(copy, edit, name, error);
    if (!file_read(local, real, YAML_LARGEST_FILE, &bytes, error))
        return false;
    return unpack_file(copy->unpacker, name, FILE_PLAIN, &bytes, error);
}

static bool copy_file(const Copy *copy, const Tree *tree, const TreeFile *file, const char *folder,
                      Error *error) {
    SCOPED_POOL(local);
    const char *path = path_join(local, tree->path, file->path);
    TreeFile moved = *file;
    moved.path = path_join(local, folder, file->path);
    if (same(file->path, MANIFEST_FILE) || same(file->path, SALT_FILE) || edit_of(copy, path))
        return copy_through_link(copy, path, moved.path, error);
    if (!unpack_begin(copy->unpacker, &moved, 0, error))
        return false;
    if (file->kind != FILE_LINK && !tree_read(tree, file, unpack_sink(copy->unpacker), error))
        return false;
    return unpack_end(copy->unpacker, error);
}

static bool copy_folder(const Copy *copy, const char *real, const char *name, Error *error) {
    SCOPED_POOL(local);
    const Ignore ignore = ignore_compile(local, &(Strings){0});
    Tree *tree = NULL;
    if (file_exists(real)) {
        if (!tree_list(local, real, &ignore, &tree, error))
            return false;
        EACH (file, tree->files)
            if (!copy_file(copy, tree, file, name, error))
                return false;
    }
    EACH (edit, copy->edits->files) {
        if (!(*edit)->is_new || !path_within((*edit)->path, real))
            continue;
        if (!put_edit(copy, *edit, path_join(local, name, path_below((*edit)->path, real)), error))
            return false;
    }
    return true;
}

/* Points `place` at its copy, which keeps its name, unless no edit bears on it. */
static bool stage_place(const Copy *copy, Place *place, const char *role, Error *error) {
    Pool *pool = copy->pool;
    const char *name = path_join(pool, role, path_name(place->real));
    const FileEdit *whole = edit_of(copy, place->real);
    bool is_touched = false;
    EACH (edit, copy->edits->files)
        is_touched |= path_within((*edit)->path, place->real);
    if (!is_touched)
        return true;
    const bool is_copied =
        whole ? put_edit(copy, whole, name, error) : copy_folder(copy, place->real, name, error);
    place->real = path_join(pool, copy->root, name);
    place->named = place->real;
    return is_copied;
}

static bool stage_policy(const Copy *copy, Project *staged, Error *error) {
    const FileEdit *edit = edit_of(copy, staged->policy.real);
    const Node *source = NULL;
    if (!edit)
        return true;
    if (!yaml_parse(copy->pool, edit->path, &edit->after, &source, error))
        return false;
    return policy_read(copy->pool, edit->path, source, &staged->baseline.policy, error);
}

bool task_stage(const Task *task, Project *staged, Error *error) {
    const Project *project = &task->session->project;
    Copy copy = {.pool = task->session->call->pool, .edits = &task->edits};
    *staged = *project;
    staged->baseline = (Baseline){.policy = project->baseline.policy};
    if (!temp_folder_make(copy.pool, project->cache.real, &copy.root, error))
        return false;
    if (!unpack_start(copy.pool, copy.root, UNPACK_OWN, S_IRWXU, &copy.unpacker, error))
        return false;

    if (!stage_policy(&copy, staged, error))
        return false;
    if (!stage_place(&copy, &staged->intent, "intent", error))
        return false;
    if (!stage_place(&copy, &staged->public_folder, "visible", error))
        return false;
    if (!stage_place(&copy, &staged->holdout_folder, "hidden", error))
        return false;

    staged->root = copy.root;
    if (!project_load(copy.pool, staged, error))
        return false;
    /* Cells must be kept from the real places, as they are from the cache that has the copy. */
    const Baseline baseline = staged->baseline;
    *staged = *project;
    staged->baseline = baseline;
    return true;
}
