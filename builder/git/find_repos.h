/* Before an agent starts, finds every git repository that it could touch: the workspace's own,
 * those that enclose the workspace, and those inside it. Plans the mounts that protect or replace
 * each. */
#pragma once

#include "builder/git/nested_repos.h"
#include "builder/git/plumbing.h"
#include "examiner/prepare/staging_folder.h"

typedef struct {
    const AgentGit *git; /* the workspace's own; NULL if there is none, or it is withheld */
    NestedRepos nested_repos;
    Strings notes;
} Survey;

/* Adds to the stage's plan. `contract` is NULL unless it hides some file of the workspace. */
MUST_CHECK bool survey_plan(Stage *stage, const char *workspace, const char *author,
                            const ContractFile *contract, Survey *survey, Error *error);
