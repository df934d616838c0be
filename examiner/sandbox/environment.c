#include "examiner/sandbox/environment.h"

#include "base/path.h"
#include "examiner/sandbox/paths.h"
#include "policy/variables.h"

#include <stdlib.h>

typedef struct {
    const char *name;
    const char *value;
} Setting;

const char *environment_folder(Pool *pool, const CellPlan *plan, const char *in_cell) {
    if (plan->kind == CELL_BARE)
        return path_join(pool, plan->folder, path_name(in_cell));
    return in_cell;
}

const char *environment_workspace(Pool *pool, const CellPlan *plan) {
    if (plan->settings->kind == JOB_AGENT)
        return plan->context->plan.live.items[0].mount.target;
    return environment_folder(pool, plan, CELL_WORKSPACE);
}

static bool set_all(const Setting *settings, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (setenv(settings[i].name, settings[i].value, 1) != 0)
            return false;
    return true;
}

static bool set_common_variables(Pool *pool, const CellPlan *plan) {
    Buf path = buf_new(pool);
    EACH (folder, plan->context->plan.path)
        buf_printf(&path, "%s:", *folder);
    buf_printf(&path, "/usr/local/bin:/usr/bin:/bin:%s", environment_folder(pool, plan, CELL_BIN));

    const Setting settings[] = {
        {"PATH", path.data},
        {"HOME", environment_folder(pool, plan, CELL_HOME)},
        {"TMPDIR", environment_folder(pool, plan, "/tmp")},
        {"USER", CELL_NAME},
        {"LOGNAME", CELL_NAME},
        {"LANG", "C.UTF-8"},
        {"WARRANT_WORKSPACE", environment_workspace(pool, plan)},
    };
    return set_all(settings, LENGTH(settings));
}

static bool set_check_variables(Pool *pool, const CellPlan *plan, const Job *job) {
    const Setting settings[] = {
        {"WARRANT_CHECK_DIR", environment_folder(pool, plan, CELL_CHECK)},
        {"WARRANT_SHARED", environment_folder(pool, plan, CELL_SHARED)},
        {"WARRANT_CHECK_ID", job->id},
    };
    return set_all(settings, LENGTH(settings));
}

static bool set_report_variable(Pool *pool, const CellPlan *plan) {
    const char *folder = environment_folder(pool, plan, CELL_REPORT);
    return setenv("WARRANT_REPORT", path_join(pool, folder, REPORT_FILE), 1) == 0;
}

static bool put_verbatim(Pool *pool, const Strings *variables) {
    for (char **variable = strings_terminated(pool, variables); *variable; variable++)
        if (putenv(*variable) != 0)
            return false;
    return true;
}

static bool put_expanded(Pool *pool, const CellPlan *plan, const Strings *variables) {
    if (plan->context->plan.settings.is_first_edition)
        return put_verbatim(pool, variables);
    EACH (variable, *variables) {
        char *expanded = pool_printf(pool, "%s", variables_expand(pool, *variable));
        if (putenv(expanded) != 0)
            return false;
    }
    return true;
}

/* A later step overrides an earlier one. */
bool environment_set(Pool *pool, const CellPlan *plan, const Job *job) {
    if (!set_common_variables(pool, plan))
        return false;
    if (plan->settings->kind == JOB_CHECK && !set_check_variables(pool, plan, job))
        return false;
    if (plan->settings->has_report && !set_report_variable(pool, plan))
        return false;
    if (!put_expanded(pool, plan, &plan->context->plan.env))
        return false;
    if (!put_expanded(pool, plan, &job->env))
        return false;
    return put_verbatim(pool, &job->secrets);
}
