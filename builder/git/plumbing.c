#include "builder/git/plumbing.h"

#include "base/path.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static bool can_enter(const Account *account, const char *folder) {
    SCOPED_POOL(local);
    struct stat status;
    return stat(folder, &status) == 0 &&
           (status.st_mode & (status.st_uid == account->user    ? S_IXUSR
                              : status.st_gid == account->group ? S_IXGRP
                                                                : S_IXOTH)) &&
           (same(folder, "/") || can_enter(account, path_parent(local, folder)));
}

/* What root wrote in another user's repository, that user's git could not replace. */
static const Account *owner_of(Pool *pool, const AgentGit *git) {
    Account *owner = POOL_NEW(pool, Account);
    struct stat status;
    if (geteuid() != 0 || stat(git->real.common, &status) != 0 || status.st_uid == 0)
        return NULL;
    *owner = (Account){status.st_uid, status.st_gid};
    return can_enter(owner, git->work_tree) && can_enter(owner, git->real.common) ? owner : NULL;
}

static char **variables_for(Pool *pool, const GitCall *call) {
    static const char *const FIXED[] = {"GIT_ALLOW_PROTOCOL=", "GIT_NO_LAZY_FETCH=1",
                                        "GIT_NO_REPLACE_OBJECTS=1", "GIT_COMMITTER_NAME=warrant",
                                        "GIT_COMMITTER_EMAIL=warrant@invalid"};
    Strings variables = {0};
    for (size_t i = 0; i < LENGTH(FIXED); i++)
        VEC_PUSH(pool, &variables, FIXED[i]);
    if (call->index)
        VEC_PUSH(pool, &variables, pool_printf(pool, "GIT_INDEX_FILE=%s", call->index));
    EACH (variable, call->variables)
        VEC_PUSH(pool, &variables, *variable);
    if (!call->as_caller)
        VEC_PUSH(pool, &variables, "GIT_CONFIG_NOSYSTEM=1");
    for (char **ours = environ; *ours; ours++)
        if (starts_with(*ours, "PATH=") ||
            (call->as_caller && (!starts_with(*ours, "GIT_") || starts_with(*ours, "GIT_CONFIG_"))))
            VEC_PUSH(pool, &variables, *ours);
    return strings_terminated(pool, &variables);
}

bool plumbing_run(Pool *pool, const AgentGit *git, GitCall call, Buf *out, Error *error) {
    const char *const fixed[] = {"git", "-C", git->work_tree, "--git-dir", git->real.own};
    const Strings given =
        strings_split(pool,
                      pool_printf(pool, "-c core.fsmonitor=false %s %s",
                                  call.as_caller ? "" : "-c core.hooksPath=/dev/null", call.words),
                      ' ');
    Launch launch = {.program = "git",
                     .variables = variables_for(pool, &call),
                     .input = call.input,
                     .input_fd = call.input_fd,
                     .account = call.as_caller ? NULL : owner_of(pool, git)};
    Exit exit;
    for (size_t i = 0; i < LENGTH(fixed); i++)
        VEC_PUSH(pool, &launch.words, fixed[i]);
    EACH (word, given)
        VEC_PUSH(pool, &launch.words, *word);
    if (!process_run(pool, &launch, &exit, error))
        return false;
    if (out)
        *out = exit.out;
    return exit.status == 0 || (exit.status == 1 && call.may_lack) ||
           FAIL(error, "git ended with %d in %s: %.*s", exit.status, git->work_tree,
                (int)strcspn(exit.err.data, "\n"), exit.err.data);
}

bool plumbing_ask(Pool *pool, const AgentGit *git, const char *words, const char **answer,
                  Error *error) {
    Buf out;
    if (!plumbing_run(pool, git, (GitCall){.words = words, .may_lack = true}, &out, error))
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

bool plumbing_read_head(Pool *pool, AgentGit *git, Error *error) {
    if (!plumbing_ask(pool, git, "symbolic-ref -q HEAD", &git->branch, error))
        return false;
    git->branch = *git->branch ? git->branch : "HEAD";
    return plumbing_ask(pool, git, "rev-parse -q --verify HEAD^{commit}", &git->head, error);
}

/* Another project's ledger may have given the same number, and what is there must stay. */
bool plumbing_add_ref(Pool *pool, const AgentGit *git, const char *id, const char **ref,
                      Error *error) {
    SCOPED_POOL(local);
    Buf creation = buf_new(local);
    const char *taken = NULL;
    if (!plumbing_ask(local, git, pool_printf(local, "rev-parse -q --verify %s", *ref), &taken,
                      error))
        return false;
    *ref = *taken ? pool_printf(pool, "%s-%s", *ref, id) : pool_printf(pool, "%s", *ref);
    buf_printf(&creation, "update %s %s\n", *ref, id);
    return plumbing_run(local, git, (GitCall){.words = "update-ref --stdin", .input = &creation},
                        NULL, error);
}

bool plumbing_find_unfinished(const AgentGit *git, const char **work, Error *error) {
    static const struct {
        const char *name;
        const char *work;
        bool is_ref; /* and so no file, where refs are kept in a reftable */
    } SIGNS[] = {{"rebase-merge", "rebase", false}, {"rebase-apply", "rebase", false},
                 {"MERGE_HEAD", "merge", false},    {"CHERRY_PICK_HEAD", "cherry-pick", true},
                 {"REVERT_HEAD", "revert", true},   {"sequencer", "cherry-pick or revert", false},
                 {"BISECT_LOG", "bisect", false}};
    SCOPED_POOL(local);
    *work = NULL;
    for (size_t i = 0; i < LENGTH(SIGNS) && !*work; i++) {
        const char *question = pool_printf(local, "rev-parse -q --verify %s", SIGNS[i].name);
        const char *id = "";
        if (SIGNS[i].is_ref && !plumbing_ask(local, git, question, &id, error))
            return false;
        if (*id || file_exists(path_join(local, git->real.own, SIGNS[i].name)))
            *work = SIGNS[i].work;
    }
    return true;
}
