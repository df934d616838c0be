#include "examiner/sandbox/no_sandbox.h"

#include "base/path.h"
#include "base/text.h"
#include "examiner/sandbox/copy.h"
#include "examiner/sandbox/environment.h"
#include "examiner/sandbox/layers.h"
#include "examiner/sandbox/mounts.h"
#include "examiner/sandbox/paths.h"
#include "examiner/sandbox/runner_script.h"
#include "examiner/snapshot/unpack.h"

#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

static const char CHILDREN[] = "/proc/thread-self/children";

/* A step works directly in its layer, so that what it writes is kept. */
static bool prepare_step(const CellPlan *plan, const char *workspace, Error *error) {
    SCOPED_POOL(local);
    const SandboxPlan *sandbox = &plan->context->plan;
    const char *disk = layer_disk(local, sandbox->folder, 0, plan->settings->step);
    const char *layer = path_join(local, disk, "upper");
    if (!folder_make(path_join(local, disk, path_name(CELL_GIT)), 0755, error))
        return false;
    if (!layers_copy(sandbox->folder, &sandbox->settings, plan->settings, layer, error))
        return false;
    return mount_symlink(layer, workspace, error);
}

static bool prepare_check(const CellPlan *plan, const char *workspace, Error *error) {
    SCOPED_POOL(local);
    const SandboxPlan *sandbox = &plan->context->plan;
    const char *view = layers_view(local, sandbox->folder, plan->settings);
    const char *check = environment_folder(local, plan, CELL_CHECK);
    if (!layers_copy(sandbox->folder, &sandbox->settings, plan->settings, workspace, error))
        return false;
    if (!copy_tree(view, check, UNPACK_OWN, UINT64_MAX, error))
        return false;
    return runner_script_write(&sandbox->settings, environment_folder(local, plan, CELL_BIN),
                               error);
}

bool no_sandbox_prepare(const CellPlan *plan, Error *error) {
    static const char *const EMPTY[] = {CELL_HOME,   CELL_SHARED, CELL_BIN,
                                        CELL_REPORT, CELL_GIT,    "/tmp"};
    SCOPED_POOL(local);
    for (size_t i = 0; i < LENGTH(EMPTY); i++)
        if (!folder_make(environment_folder(local, plan, EMPTY[i]), 0755, error))
            return false;

    const char *workspace = environment_folder(local, plan, CELL_WORKSPACE);
    if (plan->settings->kind == JOB_TOOL)
        return true;
    if (plan->settings->kind == JOB_STEP)
        return prepare_step(plan, workspace, error);
    return prepare_check(plan, workspace, error);
}

bool no_sandbox_adopt_orphans(Error *error) {
    if (prctl(PR_SET_CHILD_SUBREAPER, 1) != 0)
        return FAIL_ERRNO(error, "cannot keep track of the check's processes");

    /* Only a kernel with CONFIG_PROC_CHILDREN lists a process's children. */
    if (access(CHILDREN, R_OK) != 0)
        return FAIL_ERRNO(error, "cannot keep track of the check's processes");
    return true;
}

/* A child's ID cannot pass to another process until the child has been waited for, so the signal
 * cannot reach a stranger. */
static bool kill_and_reap(const char *child) {
    uint64_t pid = 0;
    const char *rest = NULL;
    if (!text_number(child, INT32_MAX, &pid, &rest))
        return false;
    if (kill((pid_t)pid, SIGKILL) != 0)
        return false;
    return waitpid((pid_t)pid, NULL, 0) > 0;
}

/* The children of a killed child become ours, so the list is read until a round kills nothing. */
void no_sandbox_kill_orphans(void) {
    for (bool killed_any = true; killed_any;) {
        SCOPED_POOL(local);
        Error error;
        Buf text;
        if (!file_read(local, CHILDREN, GIB, &text, &error))
            die(error.text);

        const Strings children = strings_split(local, text.data, ' ');
        killed_any = false;
        EACH (child, children)
            if (kill_and_reap(*child))
                killed_any = true;
    }
}
