#include "builder/git/branch.h"

#include "builder/git/messages.h"

#include <string.h>
#include <unistd.h>

#define DIFF "diff-tree -r -z --no-renames --ignore-submodules=none"

/* Compares the user's head with the commit `id`. `format` is an option of diff-tree. */
static bool diff_from_head(Pool *pool, const AgentGit *git, const char *format, const char *id,
                           Buf *out, Error *error) {
    const char *old = git->head;
    /* A branch without commits is compared as the empty tree. */
    if (*old == '\0' && !plumbing_ask(pool, git, "hash-object -t tree --stdin", &old, error))
        return false;
    const GitCall call = {.words = pool_printf(pool, DIFF " %s %s %s", format, old, id)};
    return plumbing_run(pool, git, call, out, error);
}

/* Checks that the user has left the branch alone, and that `id` descends from it. */
static bool check_fast_forward(const AgentGit *git, const char *id, Error *why) {
    SCOPED_POOL(local);
    const char *unfinished = NULL;
    if (!plumbing_find_unfinished(git, &unfinished, why))
        return false;
    if (unfinished)
        return FAIL(why, "you are in the middle of a %s", unfinished);

    AgentGit now = *git;
    if (!plumbing_read_head(local, &now, why))
        return false;
    if (!same(now.branch, git->branch) || !same(now.head, git->head))
        return FAIL(why, "you have moved or left it meanwhile");
    if (*git->head == '\0')
        return true;

    const char *question = pool_printf(local, "merge-base %s %s", git->head, id);
    const char *base = NULL;
    if (!plumbing_ask(local, git, question, &base, why))
        return false;
    if (!same(base, git->head))
        return FAIL(why, "the agent rewrote its history, as an amend, rebase or reset does");
    return true;
}

/* Lists, once each, the paths that any of the new commits changes. Comparing only the two ends
 * would miss a file that one commit adds and the next removes, which still stays in the history. */
static bool find_touched(Pool *pool, const AgentGit *git, const char *id, Strings *paths,
                         Error *error) {
    const GitCall listing = {.words = pool_printf(pool, "rev-list %s --not %s", id, git->head)};
    Buf commits;
    if (!plumbing_run(pool, git, listing, &commits, error))
        return false;

    const GitCall diff_each = {.words = DIFF " --name-only --stdin --root -c --no-commit-id",
                               .input = &commits};
    Buf touched;
    Buf between_ends;
    if (!plumbing_run(pool, git, diff_each, &touched, error))
        return false;
    if (!diff_from_head(pool, git, "--name-only", id, &between_ends, error))
        return false;
    buf_add(&touched, between_ends.data, between_ends.size);

    Strings all = plumbing_fields(pool, &touched);
    strings_sort(&all);
    EACH (path, all) {
        const bool is_repeat = path != all.items && same(*path, path[-1]);
        if (**path && !is_repeat)
            VEC_PUSH(pool, paths, *path);
    }
    return true;
}

static bool check_contract(const ContractFile *contract, const Strings *paths, Error *why) {
    SCOPED_POOL(local);
    Strings forbidden = {0};
    EACH (path, *paths)
        if (!contract_file_allows_write(contract, *path))
            VEC_PUSH(local, &forbidden, *path);
    return forbidden.count == 0 || FAIL(why, "its commits change what the contract forbids: %s",
                                        notes_list(local, &forbidden));
}

/* Fails if any of the paths has a filter, by the attributes in `index`, or in the real index if
 * that is NULL. The agent's git runs none of the user's filters, so it has stored such
 * files raw. */
static bool check_unfiltered(const AgentGit *git, const char *index, const Strings *paths,
                             Error *why) {
    SCOPED_POOL(local);
    Buf asked = buf_new(local);
    EACH (path, *paths)
        buf_add(&asked, *path, strlen(*path) + 1);
    const GitCall call = {.words = "check-attr --cached -z --stdin filter",
                          .input = &asked,
                          .index = index,
                          .as_user = true};
    Buf out;
    if (!plumbing_run(local, git, call, &out, why))
        return false;

    /* The fields come in threes: a path, the attribute's name and its value. */
    const Strings fields = plumbing_fields(local, &out);
    Strings filtered = {0};
    for (size_t i = 0; i + 2 < fields.count; i += 3) {
        const char *value = fields.items[i + 2];
        if (!same(value, "unspecified") && !same(value, "unset"))
            VEC_PUSH(local, &filtered, fields.items[i]);
    }
    if (filtered.count == 0)
        return true;
    return FAIL(
        why, "its commits hold files raw that your git would filter, as for git-crypt or LFS: %s",
        notes_list(local, &filtered));
}

/* The agent may have removed or added an attribute, so both the old and the new ones count. */
static bool check_both_indexes(const AgentGit *git, const char *id, const char *temporary_index,
                               const Strings *paths, Error *why) {
    SCOPED_POOL(local);
    const GitCall reading = {.words =
                                 pool_printf(local, "-c core.splitIndex=false read-tree %s", id),
                             .index = temporary_index};
    if (!check_unfiltered(git, NULL, paths, why))
        return false;
    if (!plumbing_run(local, git, reading, NULL, why))
        return false;
    return check_unfiltered(git, temporary_index, paths, why);
}

static bool check_filters(const AgentGit *git, const char *id, const Strings *paths, Error *why) {
    SCOPED_POOL(local);
    const char *index = plumbing_temporary_index(local, git);
    const bool is_clear = check_both_indexes(git, id, index, paths, why);
    (void)unlink(index); /* it may not have been made */
    return is_clear;
}

bool branch_advance(const AgentGit *git, const ContractFile *contract, const char *id, Error *why) {
    SCOPED_POOL(local);
    Strings paths = {0};
    if (!find_touched(local, git, id, &paths, why))
        return false;
    if (!check_contract(contract, &paths, why))
        return false;
    if (!check_filters(git, id, &paths, why))
        return false;
    if (!check_fast_forward(git, id, why))
        return false;

    /* Git moves the ref only if it still has the old value. An empty one means that the ref must
     * not exist yet. */
    Buf command = buf_new(local);
    buf_printf(&command, "update %s %s %s\n", git->branch, id, git->head);
    const GitCall update = {.words = "update-ref -m warrant --stdin", .input = &command};
    return plumbing_run(local, git, update, NULL, why);
}

bool branch_update_index(const AgentGit *git, const char *id, Error *error) {
    SCOPED_POOL(local);
    Buf entries = buf_new(local);
    Buf out;
    if (!diff_from_head(local, git, "--raw", id, &out, error))
        return false;

    /* The fields come in pairs: ":OLD-MODE NEW-MODE OLD-ID NEW-ID STATUS" and a path. A deleted
     * file has the new mode 0, which makes update-index remove it. */
    const Strings fields = plumbing_fields(local, &out);
    for (size_t i = 0; i + 1 < fields.count; i += 2) {
        const Strings words = strings_split(local, fields.items[i], ' ');
        if (words.count < 4)
            return FAIL(error, "git's list of changes is malformed");
        const char *new_mode = words.items[1];
        const char *new_id = words.items[3];
        buf_printf(&entries, "%s %s\t%s%c", new_mode, new_id, fields.items[i + 1], 0);
    }
    const GitCall update = {.words = "update-index -z --index-info", .input = &entries};
    return plumbing_run(local, git, update, NULL, error);
}
