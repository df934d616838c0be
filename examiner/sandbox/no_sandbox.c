#include "examiner/sandbox/no_sandbox.h"

#include "base/path.h"
#include "base/text.h"
#include "examiner/sandbox/copy.h"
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

bool bare_prepare(const CellPlan *plan, Error *error) {
    static const char *const EMPTY[] = {CELL_HOME,   CELL_SHARED, CELL_BIN,
                                        CELL_REPORT, CELL_GIT,    "/tmp"};
    SCOPED_POOL(local);
    const char *root = plan->site->plan.folder;
    const PlanSettings *setup = &plan->site->plan.terms;
    const JobSettings *job = plan->terms;
    const char *workspace = path_join(local, plan->folder, path_name(CELL_WORKSPACE));
    for (size_t i = 0; i < LENGTH(EMPTY); i++)
        if (!folder_make(path_join(local, plan->folder, path_name(EMPTY[i])), 0755, error))
            return false;
    if (job->kind == JOB_STEP) {
        const char *disk = layer_disk(local, root, 0, job->step);
        const char *kept = path_join(local, disk, "upper");
        return folder_make(path_join(local, disk, path_name(CELL_GIT)), 0755, error) &&
               layers_copy(root, setup, job, kept, error) && mount_symlink(kept, workspace, error);
    }
    return job->kind == JOB_TOOL ||
           (layers_copy(root, setup, job, workspace, error) &&
            copy_tree(layers_view(local, root, job),
                      path_join(local, plan->folder, path_name(CELL_CHECK)), UNPACK_OWN, UINT64_MAX,
                      error) &&
            runner_script_write(setup, path_join(local, plan->folder, path_name(CELL_BIN)), error));
}

bool bare_adopt_orphans(Error *error) {
    return (prctl(PR_SET_CHILD_SUBREAPER, 1) == 0 && access(CHILDREN, R_OK) == 0) ||
           FAIL_ERRNO(error, "cannot keep track of the check's processes");
}

void bare_kill_orphans(void) {
    for (bool killed_any = true; killed_any;) {
        SCOPED_POOL(local);
        Error error;
        Buf text;
        if (!file_read(local, CHILDREN, GIB, &text, &error))
            die(error.text);
        const Strings children = strings_split(local, text.data, ' ');
        killed_any = false;
        /* A child's ID cannot pass to another process until it has been waited for. */
        EACH (child, children) {
            uint64_t pid = 0;
            const char *rest = NULL;
            if (text_number(*child, INT32_MAX, &pid, &rest) && kill((pid_t)pid, SIGKILL) == 0)
                killed_any |= waitpid((pid_t)pid, NULL, 0) > 0;
        }
    }
}
