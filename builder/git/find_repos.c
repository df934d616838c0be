#include "builder/git/find_repos.h"

#include "base/interrupt.h"
#include "base/path.h"
#include "builder/git/hooks.h"
#include "builder/git/killed_run.h"
#include "builder/git/messages.h"
#include "builder/git/private_repo.h"

typedef struct {
    Stage *stage;
    const char *workspace;
    const ContractFile *contract;
    Survey *survey;
} Planner;

/* A repository's history would show the agent files that it may not read. */
static bool is_withheld(const Planner *planner, const char *path) {
    return !contract_file_allows_reading_all(planner->contract, path);
}

/* Asks git where the data of the repository at `place` lies. False if git does not take `place` for
 * a repository, in which case git would run nothing from it either. */
static bool locate(Pool *pool, const char *work_tree, const char *place, AgentGit *git) {
    const AgentGit named = {.real = {.own = place, .common = place, .top = work_tree},
                            .work_tree = work_tree};
    const char *common = NULL;
    Error ignored;
    *git = named;
    if (!plumbing_ask(pool, &named, "rev-parse --absolute-git-dir", &git->real.own, &ignored))
        return false;
    if (!plumbing_ask(pool, &named, "rev-parse --git-common-dir", &common, &ignored))
        return false;
    return path_resolve(pool, path_join(pool, work_tree, common), &git->real.common, &ignored);
}

static bool check_no_writable_overlap(const Project *project, const AgentGit *git, Error *error) {
    EACH (folder, project->agent_folders) {
        const char *writable = folder->place.real;
        if (path_within(git->real.common, writable) || path_within(writable, git->real.common))
            return FAIL(error, "builder.writable: %s overlaps the git repository",
                        folder->place.named);
    }
    return true;
}

static bool plan_own(const Planner *planner, const char *author, Error *error) {
    Stage *stage = planner->stage;
    const char *workspace = planner->workspace;
    AgentGit *git = POOL_NEW(stage->pool, AgentGit);
    git->work_tree = workspace;
    if (!repository_find(stage->pool, stage->project, workspace, &git->real, error))
        return false;
    if (!hooks_freeze(stage, workspace, git, error))
        return false;
    if (!check_no_writable_overlap(stage->project, git, error))
        return false;

    if (is_withheld(planner, ".git")) {
        VEC_PUSH(stage->pool, &stage->plan.mount_plan,
                 pool_printf(stage->pool, "%c.git", SHOW_COVERED));
        VEC_PUSH(stage->pool, &planner->survey->notes,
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
    planner->survey->git = git;
    return private_git_prepare(stage, git, author, error);
}

static bool plan_enclosing(const Planner *planner, bool has_own, Error *error) {
    SCOPED_POOL(local);
    bool needs_note = !has_own;
    for (const char *folder = planner->workspace; !same(folder, "/");) {
        folder = path_parent(local, folder);
        const char *dot_git = path_join(local, folder, ".git");
        AgentGit git;
        if (!file_exists(dot_git))
            continue;
        if (!locate(local, folder, dot_git, &git))
            continue;
        if (!hooks_freeze(planner->stage, planner->workspace, &git, error))
            return false;
        if (needs_note)
            notes_add(planner->stage->pool, &planner->survey->notes,
                      "It had no git, since the workspace is only a part of the repository in %s. "
                      "Commit its changes yourself.",
                      folder);
        needs_note = false;
    }
    return true;
}

/* Whether the agent may see a nested repository's objects. They must lie in the workspace or in the
 * workspace's own repository, since anything else might belong to the control side. */
static bool may_show(const Planner *planner, const NestedRepo *repo, const AgentGit *git) {
    SCOPED_POOL(local);
    const AgentGit *own = planner->survey->git;
    const char *objects = path_join(local, git->real.common, "objects");
    struct stat status;
    if (repo->is_bare || is_withheld(planner, repo->path))
        return false;
    if (lstat(objects, &status) != 0 || !S_ISDIR(status.st_mode))
        return false;

    if (own && path_within(objects, own->real.common))
        return true;
    if (!path_within(objects, planner->workspace))
        return false;
    return !is_withheld(planner, path_below(objects, planner->workspace));
}

static bool plan_nested(const Planner *planner, const NestedRepo *repo, Error *error) {
    Stage *stage = planner->stage;
    const char *workspace = planner->workspace;
    const char *place = path_join(stage->pool, workspace, repo->path);
    const char *work_tree = repo->is_bare ? place : path_parent(stage->pool, place);
    AgentGit git;
    if (!locate(stage->pool, work_tree, place, &git)) {
        hooks_freeze_path(stage, workspace, place);
        return true;
    }

    if (!hooks_freeze(stage, workspace, &git, error))
        return false;
    if (!same(git.real.common, place))
        hooks_freeze_path(stage, workspace, git.real.common);
    if (may_show(planner, repo, &git))
        return private_git_prepare(stage, &git, NULL, error);

    hooks_freeze_path(stage, workspace, place);
    if (!path_within(git.real.common, workspace))
        notes_add(stage->pool, &planner->survey->notes,
                  "It had no git in %s, whose repository lies outside the workspace.",
                  git.work_tree);
    return true;
}

static bool check_protectable(const char *workspace, const NestedRepos *repos, Error *error) {
    EACH (repo, *repos) {
        if (same(repo->path, "."))
            return FAIL(error, "%s is a bare repository, and an agent needs a work tree",
                        workspace);
        if (S_ISLNK(repo->status.st_mode))
            return FAIL(error, "%s/%s is a link, which no mount can keep from an agent", workspace,
                        repo->path);
    }
    return true;
}

bool survey_plan(Stage *stage, const char *workspace, const char *author,
                 const ContractFile *contract, Survey *survey, Error *error) {
    const Planner planner = {
        .stage = stage, .workspace = workspace, .contract = contract, .survey = survey};
    const bool has_own = file_exists(path_join(stage->pool, workspace, ".git"));
    *survey = (Survey){0};
    if (!nested_repos_find(stage->pool, workspace, &survey->nested_repos, error))
        return false;
    /* This comes before git runs in any of them, since an earlier agent may have made some. */
    if (!killed_run_check(stage->project->home.real, workspace, &survey->nested_repos, error))
        return false;
    if (!check_protectable(workspace, &survey->nested_repos, error))
        return false;

    if (has_own && !plan_own(&planner, author, error))
        return false;
    if (!plan_enclosing(&planner, has_own, error))
        return false;
    EACH (repo, survey->nested_repos) {
        if (same(repo->path, ".git"))
            continue;
        if (!plan_nested(&planner, repo, error))
            return false;
    }
    /* If git was interrupted, locate has mistaken that for "no repository here". */
    return interrupt_check(error);
}
