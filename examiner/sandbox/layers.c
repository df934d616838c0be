#include "examiner/sandbox/layers.h"

#include "base/path.h"
#include "base/temp_folder.h"
#include "examiner/sandbox/copy.h"
#include "examiner/sandbox/paths.h"
#include "examiner/snapshot/tar.h"
#include "examiner/snapshot/unpack.h"

#include <fcntl.h>
#include <inttypes.h>
#include <unistd.h>

const char *layer_disk(Pool *pool, const char *root, size_t lane, size_t step) {
    return pool_printf(pool, "%s" STAGING_ROOT_LAYERS "/%zu-%zu", root, lane, step);
}

static const char *upper_of(Pool *pool, const char *root, const Variant *variant, size_t step) {
    return path_join(pool, layer_disk(pool, root, variant->lane, step), "upper");
}

static const char *result_of(Pool *pool, const char *root, const PlanSettings *setup,
                             const Variant *variant, size_t step) {
    const bool is_redone = variant->redone >> step & 1;
    if (setup->has_inputs[step] && !is_redone)
        return pool_printf(pool, "%s" SANDBOX_RESULTS "/%zu", root, step);
    return upper_of(pool, root, variant, step);
}

const char *layer_result(Pool *pool, const char *root, const PlanSettings *setup, size_t step) {
    return result_of(pool, root, setup, &(Variant){0}, step);
}

static const char *view_at(Pool *pool, const char *root, uint64_t view) {
    return pool_printf(pool, "%s" SANDBOX_VIEWS "/%" PRIu64, root, view);
}

const char *layers_view(Pool *pool, const char *root, const JobSettings *job) {
    return view_at(pool, root, job->view);
}

bool layers_is_apart(const PlanSettings *setup, const JobSettings *job) {
    return job->kind == JOB_STEP && setup->has_inputs[job->step];
}

const char *layers_stack(Pool *pool, const char *root, const PlanSettings *setup,
                         const JobSettings *job) {
    Buf stack = buf_new(pool);
    for (size_t step = job->step; step-- > 0;)
        buf_printf(&stack, "%s:", result_of(pool, root, setup, &job->variant, step));
    if (job->variant.lane > 0)
        buf_printf(&stack, "%s:", view_at(pool, root, job->variant.patch));
    buf_printf(&stack, "%s" SANDBOX_SNAPSHOT, root);
    return stack.data;
}

Strings layers_of_tests(Pool *pool, const char *root, const PlanSettings *setup,
                        const JobSettings *job) {
    Strings layers = {0};
    for (size_t step = setup->steps; step-- > 0;)
        if (job->tests.steps >> step & 1)
            VEC_PUSH(pool, &layers, layer_result(pool, root, setup, step));
    VEC_PUSH(pool, &layers, view_at(pool, root, job->tests.view));
    return layers;
}

bool layers_clear(const JobSettings *job, Error *error) {
    static const char *const NAMES[] = {"upper", "work"};
    SCOPED_POOL(local);
    for (size_t i = 0; i < LENGTH(NAMES); i++) {
        const char *path =
            path_join(local, layer_disk(local, "", job->variant.lane, job->step), NAMES[i]);
        if (file_exists(path) && !temp_folder_remove(path))
            return FAIL_ERRNO(error, "cannot remove %s", path);
    }
    return true;
}

static bool copy_patched(const char *from, const char *root, const Variant *variant, const char *to,
                         Error *error) {
    SCOPED_POOL(local);
    if (!copy_tree(from, to, UNPACK_OWN, UINT64_MAX, error))
        return false;
    if (variant->lane == 0)
        return true;
    return copy_tree(view_at(local, root, variant->patch), to, UNPACK_OWN, UINT64_MAX, error);
}

bool layers_copy(const char *root, const PlanSettings *setup, const JobSettings *job,
                 const char *to, Error *error) {
    SCOPED_POOL(local);
    const Variant *variant = &job->variant;
    if (layers_is_apart(setup, job))
        return copy_patched(layers_view(local, root, job), root, variant, to, error);

    /* The latest step without inputs has a whole copy of the workspace, so start from that. If
     * there is no such step, start from the snapshot. */
    size_t first = job->step;
    while (first > 0 && setup->has_inputs[first - 1])
        first--;
    if (first > 0)
        first--;
    else if (!copy_patched(pool_printf(local, "%s" SANDBOX_SNAPSHOT, root), root, variant, to,
                           error))
        return false;

    for (size_t step = first; step < job->step; step++) {
        const char *layer = result_of(local, root, setup, variant, step);
        if (!copy_tree(layer, to, UNPACK_OWN, UINT64_MAX, error))
            return false;
    }
    return true;
}

/* Inputs are unpacked with the time TAR_TIME, which a write would have changed. */
static bool is_untouched(int folder, const TreeFile *input) {
    struct stat status;
    if (fstatat(folder, path_name(input->path), &status, AT_SYMLINK_NOFOLLOW) != 0)
        return false;
    if (!S_ISREG(status.st_mode))
        return false;

    const bool is_executable = (status.st_mode & S_IXUSR) != 0;
    const bool has_same_mode = is_executable == (input->kind == FILE_EXECUTABLE);
    return status.st_mtime == TAR_TIME && (uint64_t)status.st_size == input->size && has_same_mode;
}

/* Removes from a step's layer the inputs that the step left alone. In the stack of layers, they
 * would hide what an earlier step made of the same files. */
static bool drop_untouched(const char *inputs, const char *layer, Error *error) {
    SCOPED_POOL(local);
    SCOPED_FD int top = open(layer, O_PATH | O_DIRECTORY | O_CLOEXEC);
    if (top < 0)
        return FAIL_ERRNO(error, "cannot open %s", layer);
    Tree *given = NULL;
    if (!tree_list(local, inputs, NULL, &given, error))
        return false;

    EACH (file, given->files) {
        SCOPED_FD int folder =
            fd_open_beneath(top, path_parent(local, file->path), O_PATH | O_DIRECTORY);
        if (folder < 0 || !is_untouched(folder, file))
            continue;
        if (unlinkat(folder, path_name(file->path), 0) != 0)
            return FAIL_ERRNO(error, "cannot remove %s", file->path);
    }
    return true;
}

bool layers_keep(const char *root, const PlanSettings *setup, const JobSettings *job,
                 Error *error) {
    SCOPED_POOL(local);
    const char *made = upper_of(local, root, &job->variant, job->step);
    const char *kept = result_of(local, root, setup, &job->variant, job->step);
    /* Sparse files and hard links take little of the step's disk, so the copy has a limit too. */
    if (!same(made, kept) && !copy_tree(made, kept, UNPACK_OWN, setup->disk, error))
        return false;
    return drop_untouched(layers_view(local, root, job), kept, error);
}
