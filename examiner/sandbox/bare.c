#include "examiner/sandbox/bare.h"

#include "base/path.h"
#include "base/text.h"
#include "examiner/sandbox/layout.h"
#include "examiner/snapshot/unpack.h"

#include <inttypes.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

static const char CHILDREN[] = "/proc/thread-self/children";

bool bare_prepare(const CellPlan *plan, Error *error) {
    static const char *const EMPTY[] = {CELL_HOME, CELL_SHARED, CELL_BIN, "/tmp"};
    SCOPED_POOL(local);
    const char *trees = path_join(local, plan->site->plan.folder, SANDBOX_TREES);
    for (size_t i = 0; i < LENGTH(EMPTY); i++)
        if (!folder_make(path_join(local, plan->folder, path_name(EMPTY[i])), 0755, error))
            return false;
    return unpack_copy(path_join(local, trees, SANDBOX_SNAPSHOT_TREE),
                       path_join(local, plan->folder, path_name(CELL_WORKSPACE)), error) &&
           unpack_copy(pool_printf(local, "%s/%" PRIu64, trees, plan->terms->view),
                       path_join(local, plan->folder, path_name(CELL_CHECK)), error) &&
           file_create(pool_printf(local, "%s/%s/" RUNNER, plan->folder, path_name(CELL_BIN)),
                       RUNNER_SCRIPT, strlen(RUNNER_SCRIPT), 0755, error);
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
