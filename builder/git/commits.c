#include "builder/git/commits.h"

#include "builder/git/branch.h"
#include "builder/git/messages.h"

#include <string.h>

#define BRANCHES "refs/heads/"
enum { MOST_TIPS = 1000 };

static const char *short_name(const char *ref) {
    return starts_with(ref, BRANCHES) ? ref + strlen(BRANCHES) : ref;
}

static const char *describe_branch(Pool *pool, const char *ref) {
    if (same(ref, "HEAD"))
        return "a detached HEAD";
    return pool_printf(pool, "the branch %s", short_name(ref));
}

static bool check_commit(const AgentGit *git, const Tip *tip, Error *error) {
    SCOPED_POOL(local);
    const char *question = pool_printf(local, "rev-parse -q --verify %s^{commit}", tip->id);
    const char *found = NULL;
    if (!plumbing_ask(local, git, question, &found, error))
        return false;
    if (!same(found, tip->id))
        return FAIL(error, "its %s is no commit", tip->name);
    return true;
}

static bool take_user_branch(Pool *pool, const Landing *landing, const Tip *tip, const char **ref,
                             Error *error) {
    const AgentGit *git = landing->git;
    Error why;
    if (branch_advance(git, landing->contract, tip->id, &why)) {
        *ref = pool_printf(pool, "%s", git->branch);
        if (!branch_update_index(git, tip->id, &why))
            notes_add(pool, landing->notes,
                      "Your index is behind its commits (%s); `git reset` mends that.", why.text);
        return true;
    }

    *ref = landing->side_ref;
    if (!plumbing_add_ref(pool, git, tip->id, ref, error))
        return false;
    notes_add(pool, landing->notes, "Your %s has not moved, since %s.", short_name(git->branch),
              why.text);
    notes_add(pool, landing->notes,
              "The files are as the agent left them: commit them yourself, or put its commits in "
              "the place of yours with `git reset %s`.",
              *ref);
    return true;
}

static bool take_other_tip(Pool *pool, const Landing *landing, const Tip *tip, const char **ref,
                           Error *error) {
    if (!plumbing_add_ref(pool, landing->git, tip->id, ref, error))
        return false;
    if (same(tip->name, TIP_STASH))
        notes_add(pool, landing->notes,
                  "It stashed changes, which may be yours; `git stash apply %s` brings them back.",
                  *ref);
    else
        notes_add(pool, landing->notes, "What it left on %s is at %s.",
                  describe_branch(pool, tip->name), *ref);
    return true;
}

/* The tip that is the run's result: that of the user's branch, or else that of the branch which the
 * agent left checked out. NULL if the agent committed to neither. */
static const Tip *find_main_tip(const AgentGit *git, const Fetched *fetched) {
    const Tip *checked_out = NULL;
    EACH (tip, fetched->tips) {
        if (same(tip->name, git->branch))
            return tip;
        if (same(tip->name, fetched->branch) && !same(tip->id, git->head))
            checked_out = tip;
    }
    return checked_out;
}

static const char *other_ref_name(Pool *pool, const char *side_ref, const Tip *tip, size_t index) {
    if (same(tip->name, TIP_STASH))
        return pool_printf(pool, "%s-stash-%zu", side_ref, index);
    if (same(tip->name, "HEAD"))
        return pool_printf(pool, "%s-head", side_ref);
    return pool_printf(pool, "%s-branch/%s", side_ref, short_name(tip->name));
}

/* `ref` is the name to give the tip, and becomes the name that it got. */
static bool take_tip(Pool *pool, const Landing *landing, const Tip *tip, bool is_main,
                     const char **ref, Error *error) {
    if (!check_commit(landing->git, tip, error))
        return false;
    if (is_main && same(tip->name, landing->git->branch))
        return take_user_branch(pool, landing, tip, ref, error);
    return take_other_tip(pool, landing, tip, ref, error);
}

bool commits_take(Pool *pool, const Landing *landing, const Fetched *fetched, Commits *commits,
                  Error *error) {
    SCOPED_POOL(local);
    const AgentGit *git = landing->git;
    bool has_all = true;
    *commits = (Commits){0};
    if (fetched->tips.count > MOST_TIPS)
        has_all = FAIL(error, "it left over %d branches and stashes", MOST_TIPS);
    if (!same(fetched->branch, git->branch))
        notes_add(pool, landing->notes,
                  "It left the files as on %s, but you are still on %s, so `git status` shows any "
                  "difference as changes.",
                  describe_branch(local, fetched->branch), describe_branch(local, git->branch));

    /* --strict refuses a pack with malformed objects or broken links. */
    const GitCall indexing = {.words = "index-pack --stdin --strict", .input_fd = &fetched->pack};
    if (fetched->tips.count > 0 && !plumbing_run(local, git, indexing, NULL, error))
        return false;

    const Tip *main_tip = find_main_tip(git, fetched);
    for (size_t i = 0; i < fetched->tips.count; i++) {
        const Tip *tip = &fetched->tips.items[i];
        const bool is_main = tip == main_tip;
        if (i >= MOST_TIPS && !is_main)
            continue;

        const char *ref = landing->side_ref;
        if (!is_main)
            ref = other_ref_name(local, landing->side_ref, tip, i);
        if (!take_tip(pool, landing, tip, is_main, &ref, error))
            has_all = false;
        else if (is_main)
            *commits = (Commits){.head = pool_printf(pool, "%s", tip->id), .ref = ref};
    }
    return has_all;
}
