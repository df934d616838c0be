#include "policy/project_load.h"

#include "policy/baseline_digest.h"
#include "policy/checks_read.h"
#include "policy/script/lint.h"
#include "policy/stray_checks.h"

bool project_load_intent(Pool *pool, Project *project, Error *error) {
    if (!intent_load(pool, project->intent.real, &project->baseline.intent, error))
        return FAIL_OPENLY(error);
    return true;
}

static bool load_folder(Pool *pool, Project *project, const Place *folder, bool hidden,
                        Error *error) {
    Baseline *baseline = &project->baseline;
    const Node *named =
        yaml_member(yaml_member(baseline->policy.source, "checks"), visibility_name(hidden));
    if (!file_exists(folder->named)) {
        /* A folder may be absent, unless the policy names it. */
        if (!named)
            return true;
        return FAIL(error, "%s:%zu: there is no folder %s", baseline->policy.file, named->line,
                    folder->named);
    }
    return checks_load(pool, folder->real, hidden, &baseline->policy, &baseline->intent,
                       &baseline->checks, error);
}

static bool load_contract(Pool *pool, Project *project, Error *error) {
    const Policy *policy = &project->baseline.policy;
    ContractFile *contract = POOL_NEW(pool, ContractFile);
    if (!project->contract.real)
        return true;
    project->baseline.contract = contract;
    if (!contract_file_load(pool, project->contract.real, contract, error))
        return false;
    if (contract->limits_effects && policy->builder.has_network)
        return FAIL(
            error,
            "%s: builder.network cannot be true, since the contract limits the network; list "
            "the hosts",
            policy->file);
    return true;
}

static bool check_policy_scripts(Pool *pool, const Policy *policy, Error *error) {
    const Reader reader = {.pool = pool, .file = policy->file, .error = error};
    const Node *steps = yaml_member(policy->source, "setup");
    return script_check_each(&reader, steps, "run", SCRIPT_DECIDES);
}

bool project_load(Pool *pool, Project *project, Error *error) {
    if (!check_policy_scripts(pool, &project->baseline.policy, error))
        return false;
    if (!stray_checks_refuse_unread(project, error))
        return false;
    if (!project_load_intent(pool, project, error))
        return false;
    if (!load_contract(pool, project, error))
        return false;

    /* A builder may read an error in the visible checks, but not one in the hidden checks. */
    if (!load_folder(pool, project, &project->public_folder, false, error))
        return FAIL_OPENLY(error);
    if (!load_folder(pool, project, &project->holdout_folder, true, error))
        return false;
    return baseline_seal(&project->baseline, error);
}
