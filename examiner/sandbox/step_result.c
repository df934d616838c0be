#include "examiner/sandbox/step_result.h"

#include "base/path.h"
#include "examiner/sandbox/layers.h"
#include "examiner/sandbox/secret_scan.h"
#include "examiner/sandbox/serialize.h"

#include <unistd.h>

static bool refuse_left_secrets(const char *root, const JobSettings *step, int script,
                                Error *error) {
    SCOPED_POOL(local);
    Job job = {0};
    /* The cell shared this descriptor's offset, and has read to the end. */
    if (lseek(script, 0, SEEK_SET) != 0)
        return FAIL_ERRNO(error, "cannot read the job");
    if (!script_unpack(local, script, &job))
        return FAIL_ERRNO(error, "cannot read the job");

    const char *disk = layer_disk(local, root, step->variant.lane, step->step);
    return secret_scan_refuse(path_join(local, disk, "upper"), &job.secrets, error);
}

void step_result_finish(const SandboxPlan *plan, const JobSettings *step, int script,
                        Outcome *outcome) {
    const PlanSettings *setup = &plan->settings;
    const char *root = setup->is_bare ? plan->folder : "";

    /* Search first, so that a secret never reaches the cache. */
    if (!setup->is_first_edition && !refuse_left_secrets(root, step, script, &outcome->detail)) {
        outcome->result = RESULT_FAIL;
        return;
    }

    if (!layers_is_apart(setup, step))
        return;
    if (!layers_keep(root, setup, step, &outcome->detail)) {
        outcome->result = RESULT_ERROR;
        outcome->cause = CAUSE_DISK;
    }
}
