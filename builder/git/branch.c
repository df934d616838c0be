#include "builder/git/branch.h"

#include "builder/git/messages.h"

#include <string.h>
#include <unistd.h>

#define DIFF "diff-tree -r -z --no-renames --ignore-submodules=none"

static bool diff(Pool *pool, const AgentGit *git, const char *form, const char *id, Buf *out,
                 Error *error) {
    const char *old = git->head;
    return (*old || plumbing_ask(pool, git, "hash-object -t tree --stdin", &old, error)) &&
           plumbing_run(pool, git,
                        (GitCall){.words = pool_printf(pool, DIFF " %s %s %s", form, old, id)}, out,
                        error);
}

static bool check_forward(const AgentGit *git, const char *id, Error *why) {
    SCOPED_POOL(local);
    AgentGit now = *git;
    const char *unfinished = NULL;
    const char *base = "";
    if (!plumbing_find_unfinished(git, &unfinished, why))
        return false;
    if (unfinished)
        return FAIL(why, "you are in the middle of a %s", unfinished);
    if (!plumbing_read_head(local, &now, why))
        return false;
    if (!same(now.branch, git->branch) || !same(now.head, git->head))
        return FAIL(why, "you have moved or left it meanwhile");
    if (*git->head &&
        !plumbing_ask(local, git, pool_printf(local, "merge-base %s %s", git->head, id), &base,
                      why))
        return false;
    return same(base, git->head) ||
           FAIL(why, "the agent rewrote its history, as an amend, rebase or reset does");
}

/* Each once. What one commit adds and the next removes is still in the history. */
static bool find_touched(Pool *pool, const AgentGit *git, const char *id, Strings *paths,
                         Error *error) {
    const GitCall listing = {.words = pool_printf(pool, "rev-list %s --not %s", id, git->head)};
    Buf commits;
    const GitCall each = {.words = DIFF " --name-only --stdin --root -c --no-commit-id",
                          .input = &commits};
    Buf touched;
    Buf in_all;
    if (!plumbing_run(pool, git, listing, &commits, error) ||
        !plumbing_run(pool, git, each, &touched, error) ||
        !diff(pool, git, "--name-only", id, &in_all, error))
        return false;
    buf_add(&touched, in_all.data, in_all.size);
    Strings all = plumbing_fields(pool, &touched);
    strings_sort(&all);
    EACH (path, all)
        if (**path && (path == all.items || !same(*path, path[-1])))
            VEC_PUSH(pool, paths, *path);
    return true;
}

static bool check_contract(const Contract *contract, const Strings *paths, Error *why) {
    SCOPED_POOL(local);
    Strings forbidden = {0};
    EACH (path, *paths)
        if (contract && contract->limits_effects && !contract_allows_write(contract, *path))
            VEC_PUSH(local, &forbidden, *path);
    return forbidden.count == 0 || FAIL(why, "its commits change what the contract forbids: %s",
                                        notes_list(local, &forbidden));
}

/* By the attributes in `index`, or in the real one. */
static bool check_unfiltered(const AgentGit *git, const char *index, const Strings *paths,
                             Error *why) {
    SCOPED_POOL(local);
    Buf asked = buf_new(local);
    const GitCall call = {.words = "check-attr --cached -z --stdin filter",
                          .input = &asked,
                          .index = index,
                          .as_user = true};
    Strings filtered = {0};
    Buf out;
    EACH (path, *paths)
        buf_add(&asked, *path, strlen(*path) + 1);
    if (!plumbing_run(local, git, call, &out, why))
        return false;
    /* Each is a path, the attribute's name and its value. */
    const Strings fields = plumbing_fields(local, &out);
    for (size_t i = 0; i + 2 < fields.count; i += 3)
        if (!same(fields.items[i + 2], "unspecified") && !same(fields.items[i + 2], "unset"))
            VEC_PUSH(local, &filtered, fields.items[i]);
    return filtered.count == 0 ||
           FAIL(
               why,
               "its commits hold files raw that your git would filter, as for git-crypt or LFS: %s",
               notes_list(local, &filtered));
}

/* The agent may have taken an attribute away, or given one. */
static bool check_filters(const AgentGit *git, const char *id, const Strings *paths, Error *why) {
    SCOPED_POOL(local);
    const char *index = pool_printf(local, "%s/warrant-index-%d", git->real.own, getpid());
    const GitCall reading = {
        .words = pool_printf(local, "-c core.splitIndex=false read-tree %s", id), .index = index};
    const bool is_clear = check_unfiltered(git, NULL, paths, why) &&
                          plumbing_run(local, git, reading, NULL, why) &&
                          check_unfiltered(git, index, paths, why);
    (void)unlink(index); /* it may not have been made */
    return is_clear;
}

bool branch_advance(const AgentGit *git, const Contract *contract, const char *id, Error *why) {
    SCOPED_POOL(local);
    Buf update = buf_new(local);
    Strings paths = {0};
    /* An empty old value means that there must be none. */
    buf_printf(&update, "update %s %s %s\n", git->branch, id, git->head);
    return find_touched(local, git, id, &paths, why) && check_contract(contract, &paths, why) &&
           check_filters(git, id, &paths, why) && check_forward(git, id, why) &&
           plumbing_run(local, git,
                        (GitCall){.words = "update-ref -m warrant --stdin", .input = &update}, NULL,
                        why);
}

bool branch_update_index(const AgentGit *git, const char *id, Error *error) {
    SCOPED_POOL(local);
    Buf entries = buf_new(local);
    Buf out;
    if (!diff(local, git, "--raw", id, &out, error))
        return false;
    /* Each is ":MODE MODE ID ID STATUS", old before new, and then a path. The mode 0 removes it. */
    const Strings fields = plumbing_fields(local, &out);
    for (size_t i = 0; i + 1 < fields.count; i += 2) {
        const Strings words = strings_split(local, fields.items[i], ' ');
        if (words.count < 4)
            return FAIL(error, "git's list of changes is malformed");
        buf_printf(&entries, "%s %s\t%s%c", words.items[1], words.items[3], fields.items[i + 1], 0);
    }
    return plumbing_run(local, git,
                        (GitCall){.words = "update-index -z --index-info", .input = &entries}, NULL,
                        error);
}
