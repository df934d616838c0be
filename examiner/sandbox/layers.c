#include "examiner/sandbox/layers.h"

#include "base/path.h"
#include "examiner/sandbox/copy.h"
#include "examiner/sandbox/layout.h"
#include "examiner/snapshot/unpack.h"

#include <inttypes.h>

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

/* Sparse files and hard links take little of the step's disk, so the copy has a limit too. */
bool layers_keep(const char *root, const PlanTerms *setup, size_t step, Error *error) {
    SCOPED_POOL(local);
    return copy_tree(path_join(local, layer_disk(local, root, step), "upper"),
                     layer_result(local, root, setup, step), UNPACK_OWN, setup->disk, error);
}
