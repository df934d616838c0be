#include "cli/shared/push_history.h"

#include "base/host_git.h"
#include "base/map.h"
#include "base/path.h"
#include "builder/git/plumbing.h"
#include "examiner/source/repository.h"

#include <fnmatch.h>
#include <string.h>

#define BRANCHES "refs/heads/"
#define DIFF "diff-tree -r -z --name-only --no-renames --ignore-submodules=none"

/* The words are separated by spaces. The status 1, by which git says "no", is not a failure. */
static bool git(Pool *pool, const char *path, const char *words, const Buf *input, Exit *exit,
                Error *error) {
    const HostGitCall call = {
        .mode = HOST_GIT_IN_HOOK,
        .folder = path,
        .words = strings_split(pool, words, ' '),
        .input = input,
    };
    if (!host_git_run(pool, &call, exit, error))
        return false;
    if (exit->status > 1)
        return FAIL(error, "git %s fails in the repository: %s", call.words.items[0],
                    host_git_first_line(pool, &exit->err));
    return true;
}

/* `line` is the first line of the answer, or NULL if git says "no". */
static bool ask(Pool *pool, const char *path, const char *words, const char **line, Error *error) {
    Exit exit;
    if (!git(pool, path, words, NULL, &exit, error))
        return false;
    *line = exit.status == 0 ? host_git_first_line(pool, &exit.out) : NULL;
    return true;
}

/* Without --protect, the protected branches are main, master and the default branch. */
static Strings patterns_for(Pool *pool, const Strings *given, const char *default_branch) {
    Strings names = *given;
    Strings patterns = {0};
    if (names.count == 0) {
        names = strings_split(pool, "main master", ' ');
        if (default_branch)
            VEC_PUSH(pool, &names, default_branch);
    }
    EACH (name, names) {
        const char *prefix = starts_with(*name, "refs/") ? "" : BRANCHES;
        VEC_PUSH(pool, &patterns, pool_printf(pool, "%s%s", prefix, *name));
    }
    return patterns;
}

bool push_history_protects(const PushedRepository *repository, const char *ref) {
    EACH (pattern, repository->patterns)
        if (fnmatch(*pattern, ref, 0) == 0)
            return true;
    return false;
}

static bool find_tips(Pool *pool, PushedRepository *repository, Error *error) {
    const char *listing = "for-each-ref --sort=-creatordate --format=%(objectname)%20%(refname)";
    Exit exit;
    if (!git(pool, repository->path, listing, NULL, &exit, error))
        return false;
    const Strings lines = strings_split(pool, exit.out.data, '\n');
    EACH (line, lines) {
        const Strings words = strings_split(pool, *line, ' ');
        if (words.count == 2 && push_history_protects(repository, words.items[1]))
            VEC_PUSH(pool, &repository->tips, words.items[0]);
    }
    return true;
}

bool push_history_open(Pool *pool, const char *workspace, const Strings *names,
                       PushedRepository *repository, Error *error) {
    const char *branch = NULL;
    const char *head = NULL;
    if (!path_resolve(pool, workspace, &workspace, error))
        return false;
    const char *path = repository_nearest_top(pool, workspace);
    if (!path)
        return FAIL(error, "%s is in no repository", workspace);
    if (!ask(pool, path, "symbolic-ref -q HEAD", &branch, error))
        return false;
    if (!ask(pool, path, "rev-parse -q --verify HEAD", &head, error))
        return false;

    *repository = (PushedRepository){
        .workspace = workspace, .path = path, .patterns = patterns_for(pool, names, branch)};
    if (!find_tips(pool, repository, error))
        return false;

    /* An unprotected default branch is a poor base: anyone could push a change there first, and the
     * change would then be missing from the difference. So we use it only as a last resort, and by
     * the name HEAD, under which it counts only if it has a warrant. */
    const bool is_head_examined = head && branch && push_history_protects(repository, branch);
    if (is_head_examined)
        repository->new_base = head;
    else if (repository->tips.count > 0)
        repository->new_base = repository->tips.items[0];
    else if (head)
        repository->new_base = "HEAD";
    return true;
}

bool push_history_is_forward(const PushedRepository *repository, const char *old, const char *new,
                             bool *is_forward, Error *error) {
    SCOPED_POOL(local);
    const char *question = pool_printf(local, "merge-base --is-ancestor %s %s", old, new);
    const char *answer = NULL;
    if (!ask(local, repository->path, question, &answer, error))
        return false;
    *is_forward = answer != NULL;
    return true;
}

bool push_history_find_ancestor(const PushedRepository *repository, const Strings *commits,
                                const char *new, const char **ancestor, Error *error) {
    SCOPED_POOL(local);
    *ancestor = NULL;
    for (size_t i = commits->count; i > 0 && !*ancestor; i--) {
        const char *commit = commits->items[i - 1];
        const char *question = pool_printf(local, "rev-parse -q --verify %s^{commit}", commit);
        const char *found = NULL;
        bool is_ancestor = false;
        if (!ask(local, repository->path, question, &found, error))
            return false;
        if (found && !push_history_is_forward(repository, found, new, &is_ancestor, error))
            return false;
        if (is_ancestor)
            *ancestor = commit;
    }
    return true;
}

static bool list(Pool *pool, const char *path, const char *words, const Buf *input, Buf *out,
                 Error *error) {
    Exit exit;
    if (!git(pool, path, words, input, &exit, error))
        return false;
    *out = exit.out;
    return exit.status == 0 || FAIL(error, "git cannot list what the push changes");
}

/* The paths that each commit since `base` changes, and those in which `new` differs from it. */
static bool list_since(Pool *pool, const PushedRepository *repository, const char *base,
                       const char *new, Buf *by_each, Buf *by_all, Error *error) {
    const char *path = repository->path;
    Buf range = buf_new(pool);
    Buf commits;
    buf_printf(&range, "%s\n^%s\n", new, base);
    EACH (tip, repository->tips)
        buf_printf(&range, "^%s\n", *tip);
    if (!list(pool, path, "rev-list --stdin", &range, &commits, error))
        return false;
    /* Of a merge, -c lists only what is in none of its parents. */
    if (!list(pool, path, DIFF " --stdin --root -c --no-commit-id", &commits, by_each, error))
        return false;
    return list(pool, path, pool_printf(pool, DIFF " %s %s --", base, new), NULL, by_all, error);
}

/* The paths that each commit changes. A root is compared with `new`, and not with nothing. */
static bool list_whole(Pool *pool, const PushedRepository *repository, const char *new,
                       Buf *by_each, Error *error) {
    const char *path = repository->path;
    Buf history;
    Buf commits = buf_new(pool);
    if (!list(pool, path, pool_printf(pool, "rev-list --parents %s --", new), NULL, &history,
              error))
        return false;
    const Strings lines = strings_split(pool, history.data, '\n');
    EACH (line, lines)
        if (strchr(*line, ' '))
            buf_printf(&commits, "%s\n", *line);
        else if (!same(*line, new))
            buf_printf(&commits, "%s %s\n", *line, new);
    return list(pool, path, DIFF " --stdin -c --no-commit-id", &commits, by_each, error);
}

bool push_history_find_strays(Pool *pool, const PushedRepository *repository,
                              const ContractFile *contract, const char *base, const char *new,
                              Strings *paths, Error *error) {
    SCOPED_POOL(local);
    const char *path = repository->path;
    Buf by_each;
    Buf by_all = buf_new(local);
    const bool is_listed = base ? list_since(local, repository, base, new, &by_each, &by_all, error)
                                : list_whole(local, repository, new, &by_each, error);
    if (!is_listed)
        return false;

    const Strings differing = plumbing_fields(local, &by_all);
    const Strings touched = plumbing_fields(local, &by_each);
    Map seen = {0};
    EACH (name, differing)
        (void)map_add(local, &seen, *name);
    *paths = (Strings){0};
    EACH (name, touched) {
        if (!**name || !map_add(local, &seen, *name))
            continue;
        const char *whole = path_join(local, path, *name);
        if (!path_within(whole, repository->workspace))
            continue;
        const char *inside = path_below(whole, repository->workspace);
        if (!contract_file_allows_write(contract, inside))
            VEC_PUSH(pool, paths, pool_printf(pool, "%s", inside));
    }
    return true;
}
