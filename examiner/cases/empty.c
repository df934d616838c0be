#include "examiner/cases/empty.h"

void empty_judge(const Rig *rig, const Check *check, TaskEnd *end) {
    const bool is_empty = rig->snapshot.tree->files.count == 0;
    /* The controls exist to find out what the check itself says of an empty workspace. */
    const bool is_meant = check->passes_on_empty || rig->stage.project->is_control;
    if (end->outcome.result != RESULT_PASS || !is_empty || is_meant)
        return;
    end->outcome.result = RESULT_FAIL;
    task_add_word(&end->output, "the workspace has no file, so nothing was checked. If the check "
                                "is meant to pass without code, give it \"passes_on_empty: true\"");
}
