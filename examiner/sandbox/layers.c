#include "examiner/sandbox/layers.h"

#include "base/path.h"
#include "examiner/sandbox/copy.h"
#include "examiner/sandbox/layout.h"
#include "examiner/snapshot/tar.h"
#include "examiner/snapshot/unpack.h"

#include <fcntl.h>
#include <inttypes.h>
#include <unistd.h>

const char *layer_disk(Pool *pool, const char *root, size_t step) {
    return pool_printf(pool, "%s" YARD_LAYERS "/%zu", root, step);
}

const char *layer_result(Pool *pool, const char *root, const PlanTerms *setup, size_t step) {
    return setup->has_inputs[step] ? pool_printf(pool, "%s" SANDBOX_RESULTS "/%zu", root, step)
                                   : path_join(pool, layer_disk(pool, root, step), "upper");
}

const char *layers_view(Pool *pool, const char *root, const JobTerms *job) {
    return pool_printf(pool, "%s" SANDBOX_VIEWS "/%" PRIu64, root, job->view);
}

bool layers_is_apart(const PlanTerms *setup, const JobTerms *job) {
    return job->kind == JOB_STEP && setup->has_inputs[job->step];
}

const char *layers_stack(Pool *pool, const char *root, const PlanTerms *setup, size_t steps) {
    Buf stack = buf_new(pool);
    while (steps-- > 0)
        buf_printf(&stack, "%s:", layer_result(pool, root, setup, steps));
    buf_printf(&stack, "%s" SANDBOX_SNAPSHOT, root);
    return stack.data;
}

bool layers_copy(const char *root, const PlanTerms *setup, const JobTerms *job, const char *to,
                 Error *error) {
    SCOPED_POOL(local);
    if (layers_is_apart(setup, job))
        return copy_tree(layers_view(local, root, job), to, UNPACK_OWN, UINT64_MAX, error);
    /* The latest step without inputs holds all that lies below it. */
    size_t first = job->step;
    while (first > 0 && setup->has_inputs[first - 1])
        first--;
    if (first == 0 && !copy_tree(pool_printf(local, "%s" SANDBOX_SNAPSHOT, root), to, UNPACK_OWN,
                                 UINT64_MAX, error))
        return false;
    for (size_t step = first > 0 ? first - 1 : 0; step < job->step; step++)
        if (!copy_tree(layer_result(local, root, setup, step), to, UNPACK_OWN, UINT64_MAX, error))
            return false;
    return true;
}

/* An input that the step left alone must not hide what an earlier step made of it. */
static bool drop_untouched(const char *inputs, const char *made, Error *error) {
    SCOPED_POOL(local);
    SCOPED_FD int top = open(made, O_PATH | O_DIRECTORY | O_CLOEXEC);
    Tree *given = NULL;
    if (top < 0 || !tree_list(local, inputs, NULL, &given, error))
        return top < 0 && FAIL_ERRNO(error, "cannot open %s", made);
    EACH (file, given->files) {
        SCOPED_FD int folder =
            fd_open_beneath(top, path_parent(local, file->path), O_PATH | O_DIRECTORY);
        const char *name = path_name(file->path);
        struct stat status;
        if (folder >= 0 && fstatat(folder, name, &status, AT_SYMLINK_NOFOLLOW) == 0 &&
            S_ISREG(status.st_mode) && status.st_mtime == TAR_TIME &&
            (uint64_t)status.st_size == file->size &&
            ((status.st_mode & S_IXUSR) != 0) == (file->kind == FILE_EXECUTABLE) &&
            unlinkat(folder, name, 0) != 0)
            return FAIL_ERRNO(error, "cannot remove %s", file->path);
    }
    return true;
}

/* Sparse files and hard links take little of the step's disk, so the copy has a limit too. */
bool layers_keep(const char *root, const PlanTerms *setup, const JobTerms *job, Error *error) {
    SCOPED_POOL(local);
    const char *kept = layer_result(local, root, setup, job->step);
    return copy_tree(path_join(local, layer_disk(local, root, job->step), "upper"), kept,
                     UNPACK_OWN, setup->disk, error) &&
           drop_untouched(layers_view(local, root, job), kept, error);
}
