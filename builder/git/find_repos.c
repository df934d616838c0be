#include "builder/git/find_repos.h"

#include "base/interrupt.h"
#include "base/path.h"
#include "builder/cell/mount_plan.h"
#include "builder/git/hooks.h"
#include "builder/git/killed_run.h"
#include "builder/git/messages.h"
#include "builder/git/private_repo.h"

typedef struct {
    Stage *stage;
    const char *workspace;
    const Strings *readable;
    Survey *survey;
} Surveyor;

/* A history tells all that its files have held. */
static bool is_withheld(const Surveyor *surveyor, const char *path) {
    return surveyor->readable && !mount_plan_cover(surveyor->readable, path);
}

/* False if git takes it for no repository, and so runs nothing of it. */
static bool locate(Pool *pool, const char *work_tree, const char *place, AgentGit *git) {
    const AgentGit named = {.real = {place, place, work_tree}, .work_tree = work_tree};
    const char *common = NULL;
    Error ignored;
    *git = named;
    return plumbing_ask(pool, &named, "rev-parse --absolute-git-dir", &git->real.own, &ignored) &&
           plumbing_ask(pool, &named, "rev-parse --git-common-dir", &common, &ignored) &&
           path_resolve(pool, path_join(pool, work_tree, common), &git->real.common, &ignored);
}

static bool plan_own(const Surveyor *surveyor, const char *author, Error *error) {
    Stage *stage = surveyor->stage;
    const char *workspace = surveyor->workspace;
    AgentGit *git = POOL_NEW(stage->pool, AgentGit);
    git->work_tree = workspace;
    if (!repository_find(stage->pool, stage->project, workspace, &git->real, error) ||
        !hooks_freeze(stage, workspace, git, error))
        return false;
    EACH (folder, stage->project->agent_folders)
        if (path_within(git->real.common, folder->place.real) ||
            path_within(folder->place.real, git->real.common))
            return FAIL(error, "builder.writable: %s overlaps the git repository",
                        folder->place.named);
    if (is_withheld(surveyor, ".git")) {
        VEC_PUSH(stage->pool, &stage->plan.mount_plan,
                 pool_printf(stage->pool, "%c.git", SHOW_COVERED));
        VEC_PUSH(stage->pool, &surveyor->survey->notes,
                 "It had no git, since the history would show files that its contract hides.");
        return true;
    }
    const char *unfinished = NULL;
    if (!plumbing_find_unfinished(git, &unfinished, error))
        return false;
    if (unfinished) {
        error_set(error, "git is in the middle of a %s in %s", unfinished, workspace);
        return FAIL_ADVISING(error, "Finish or abort that first; `git status` tells how.");
    }
    surveyor->survey->git = git;
    return private_git_prepare(stage, git, author, error);
}

static bool plan_enclosing(const Surveyor *surveyor, bool has_own, Error *error) {
    SCOPED_POOL(local);
    for (const char *folder = surveyor->workspace; !same(folder, "/");) {
        folder = path_parent(local, folder);
        const char *dot_git = path_join(local, folder, ".git");
        AgentGit git;
        if (!file_exists(dot_git) || !locate(local, folder, dot_git, &git))
            continue;
        if (!hooks_freeze(surveyor->stage, surveyor->workspace, &git, error))
            return false;
        if (!has_own)
            notes_add(surveyor->stage->pool, &surveyor->survey->notes,
                      "It had no git, since the workspace is only a part of the repository in %s. "
                      "Commit its changes yourself.",
                      folder);
        has_own = true;
    }
    return true;
}

/* Only what the workspace or its own repository holds: anything else might be the control side's.
 */
static bool may_show(const Surveyor *surveyor, const NestedRepo *nested_repo, const AgentGit *git) {
    SCOPED_POOL(local);
    const AgentGit *own = surveyor->survey->git;
    const char *objects = path_join(local, git->real.common, "objects");
    struct stat status;
    if (nested_repo->is_bare || is_withheld(surveyor, nested_repo->path) ||
        lstat(objects, &status) != 0 || !S_ISDIR(status.st_mode))
        return false;
    return (own && path_within(objects, own->real.common)) ||
           (path_within(objects, surveyor->workspace) &&
            !is_withheld(surveyor, path_below(objects, surveyor->workspace)));
}

static bool plan_nested(const Surveyor *surveyor, const NestedRepo *nested_repo, Error *error) {
    Stage *stage = surveyor->stage;
    const char *workspace = surveyor->workspace;
    const char *place = path_join(stage->pool, workspace, nested_repo->path);
    AgentGit git;
    if (!locate(stage->pool, nested_repo->is_bare ? place : path_parent(stage->pool, place), place,
                &git)) {
        hooks_freeze_path(stage, workspace, place);
        return true;
    }
    if (!hooks_freeze(stage, workspace, &git, error))
        return false;
    if (!same(git.real.common, place))
        hooks_freeze_path(stage, workspace, git.real.common);
    if (may_show(surveyor, nested_repo, &git))
        return private_git_prepare(stage, &git, NULL, error);
    hooks_freeze_path(stage, workspace, place);
    if (!path_within(git.real.common, workspace))
        notes_add(stage->pool, &surveyor->survey->notes,
                  "It had no git in %s, whose repository lies outside the workspace.",
                  git.work_tree);
    return true;
}

bool survey_plan(Stage *stage, const char *workspace, const char *author, const Strings *readable,
                 Survey *survey, Error *error) {
    const Surveyor surveyor = {stage, workspace, readable, survey};
    const bool has_own = file_exists(path_join(stage->pool, workspace, ".git"));
    *survey = (Survey){0};
    if (!nested_repos_find(stage->pool, workspace, &survey->nested_repos, error))
        return false;
    if (!killed_run_check(stage->project->home.real, workspace, &survey->nested_repos, error))
        return false;
    EACH (nested_repo, survey->nested_repos) {
        if (same(nested_repo->path, "."))
            return FAIL(error, "%s is a bare repository, and an agent needs a work tree",
                        workspace);
        if (S_ISLNK(nested_repo->status.st_mode))
            return FAIL(error, "%s/%s is a link, which no mount can keep from an agent", workspace,
                        nested_repo->path);
    }
    if ((has_own && !plan_own(&surveyor, author, error)) ||
        !plan_enclosing(&surveyor, has_own, error))
        return false;
    EACH (nested_repo, survey->nested_repos)
        if (!same(nested_repo->path, ".git") && !plan_nested(&surveyor, nested_repo, error))
            return false;
    return interrupt_check(error); /* or git, broken off, would seem to have found no repository */
}
