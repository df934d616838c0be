#include "builder/git/plumbing.h"

#include "base/path.h"

#include <string.h>
#include <unistd.h>

/* The permission bit that decides whether the account may enter a folder. */
static mode_t search_bit(const Account *account, const struct stat *folder) {
    if (folder->st_uid == account->user)
        return S_IXUSR;
    if (folder->st_gid == account->group)
        return S_IXGRP;
    return S_IXOTH;
}

static bool can_reach(const Account *account, const char *folder) {
    SCOPED_POOL(local);
    struct stat status;
    if (stat(folder, &status) != 0)
        return false;
    if (!(status.st_mode & search_bit(account, &status)))
        return false;
    return same(folder, "/") || can_reach(account, path_parent(local, folder));
}

/* The account to run git as, or NULL for our own. Root runs git as the repository's owner, because
 * the owner's git could not replace files that root had written. */
static const Account *account_for(Pool *pool, const AgentGit *git) {
    struct stat status;
    if (geteuid() != 0)
        return NULL;
    if (stat(git->real.common, &status) != 0 || status.st_uid == 0)
        return NULL;

    Account *owner = POOL_NEW(pool, Account);
    *owner = (Account){.user = status.st_uid, .group = status.st_gid};
    if (!can_reach(owner, git->work_tree) || !can_reach(owner, git->real.common))
        return NULL;
    return owner;
}

static Strings variables_for(Pool *pool, const GitCall *call) {
    Strings variables = {0};
    VEC_PUSH(pool, &variables, "GIT_COMMITTER_NAME=warrant");
    VEC_PUSH(pool, &variables, "GIT_COMMITTER_EMAIL=warrant@invalid");
    if (call->index)
        VEC_PUSH(pool, &variables, pool_printf(pool, "GIT_INDEX_FILE=%s", call->index));
    EACH (variable, call->variables)
        VEC_PUSH(pool, &variables, *variable);
    return variables;
}

bool plumbing_run(Pool *pool, const AgentGit *git, GitCall call, Buf *out, Error *error) {
    SCOPED_POOL(local);
    HostGitCall host_call = {
        .mode = HOST_GIT_AS_USER,
        .folder = git->work_tree,
        .git_dir = git->real.own,
        .words = strings_split(local, call.words, ' '),
        .variables = variables_for(local, &call),
        .input = call.input,
        .input_fd = call.input_fd,
    };
    if (!call.as_user) {
        host_call.mode = HOST_GIT_ISOLATED;
        host_call.account = account_for(local, git);
    }

    Exit exit;
    if (!host_git_run(pool, &host_call, &exit, error))
        return false;
    if (out)
        *out = exit.out;
    if (exit.status == 0 || (exit.status == 1 && call.may_find_none))
        return true;
    return FAIL(error, "git ended with %d in %s: %s", exit.status, git->work_tree,
                host_git_first_line(local, &exit.err));
}

bool plumbing_ask(Pool *pool, const AgentGit *git, const char *words, const char **answer,
                  Error *error) {
    Buf out;
    if (!plumbing_run(pool, git, (GitCall){.words = words, .may_find_none = true}, &out, error))
        return false;
    if (out.size > 0 && out.data[out.size - 1] == '\n')
        buf_set_size(&out, out.size - 1);
    *answer = out.data;
    return true;
}

Strings plumbing_fields(Pool *pool, const Buf *out) {
    Strings fields = {0};
    for (const char *at = out->data; at < out->data + out->size; at += strlen(at) + 1)
        VEC_PUSH(pool, &fields, at);
    return fields;
}

const char *plumbing_temporary_index(Pool *pool, const AgentGit *git) {
    return pool_printf(pool, "%s/warrant-index-%d", git->real.own, getpid());
}

bool plumbing_read_head(Pool *pool, AgentGit *git, Error *error) {
    if (!plumbing_ask(pool, git, "symbolic-ref -q HEAD", &git->branch, error))
        return false;
    if (*git->branch == '\0')
        git->branch = "HEAD";
    return plumbing_ask(pool, git, "rev-parse -q --verify HEAD^{commit}", &git->head, error);
}

/* `id` is "" if there is no such ref. */
static bool resolve_ref(Pool *pool, const AgentGit *git, const char *ref, const char **id,
                        Error *error) {
    return plumbing_ask(pool, git, pool_printf(pool, "rev-parse -q --verify %s", ref), id, error);
}

bool plumbing_add_ref(Pool *pool, const AgentGit *git, const char *id, const char **ref,
                      Error *error) {
    SCOPED_POOL(local);
    const char *existing = NULL;
    if (!resolve_ref(local, git, *ref, &existing, error))
        return false;
    /* Our refs are named after an entry's number in the ledger. Another project's ledger may have
     * given the same number, and its ref must stay. */
    if (*existing)
        *ref = pool_printf(pool, "%s-%s", *ref, id);
    else
        *ref = pool_printf(pool, "%s", *ref);

    Buf command = buf_new(local);
    buf_printf(&command, "update %s %s\n", *ref, id);
    const GitCall update = {.words = "update-ref --stdin", .input = &command};
    return plumbing_run(local, git, update, NULL, error);
}

bool plumbing_find_unfinished(const AgentGit *git, const char **operation, Error *error) {
    static const struct {
        const char *name; /* in the git folder */
        const char *operation;
        bool is_ref; /* so there is no such file if the repository keeps its refs in a reftable */
    } MARKERS[] = {
        {.name = "rebase-merge", .operation = "rebase"},
        {.name = "rebase-apply", .operation = "rebase"},
        {.name = "MERGE_HEAD", .operation = "merge"},
        {.name = "CHERRY_PICK_HEAD", .operation = "cherry-pick", .is_ref = true},
        {.name = "REVERT_HEAD", .operation = "revert", .is_ref = true},
        {.name = "sequencer", .operation = "cherry-pick or revert"},
        {.name = "BISECT_LOG", .operation = "bisect"},
    };
    SCOPED_POOL(local);
    *operation = NULL;
    for (size_t i = 0; i < LENGTH(MARKERS); i++) {
        const char *id = "";
        if (MARKERS[i].is_ref && !resolve_ref(local, git, MARKERS[i].name, &id, error))
            return false;
        if (*id || file_exists(path_join(local, git->real.own, MARKERS[i].name))) {
            *operation = MARKERS[i].operation;
            break;
        }
    }
    return true;
}
