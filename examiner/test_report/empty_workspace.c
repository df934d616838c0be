#include "examiner/test_report/empty_workspace.h"

void empty_judge(const RunEnv *run_env, const Check *check, JobEnd *end) {
    const bool is_empty = run_env->snapshot.tree->files.count == 0;
    /* The controls exist to find out what the check itself says of an empty workspace. */
    const bool is_meant = check->passes_on_empty || run_env->stage.project->is_control;
    if (end->outcome.result != RESULT_PASS || !is_empty || is_meant)
        return;
    end->outcome.result = RESULT_FAIL;
    job_io_add_note(&end->output,
                    "the workspace has no file, so nothing was checked. If the check "
                    "is meant to pass without code, give it \"passes_on_empty: true\"");
}
