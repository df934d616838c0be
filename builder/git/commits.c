#include "builder/git/commits.h"

#include "builder/git/branch.h"
#include "builder/git/messages.h"

#include <string.h>

#define BRANCHES "refs/heads/"
enum { MOST_TIPS = 1000 };

static const char *short_name(const char *ref) {
    return starts_with(ref, BRANCHES) ? ref + strlen(BRANCHES) : ref;
}

static const char *describe(Pool *pool, const char *ref) {
    return same(ref, "HEAD") ? "a detached HEAD"
                             : pool_printf(pool, "the branch %s", short_name(ref));
}

static bool check_commit(const AgentGit *git, const Tip *tip, Error *error) {
    SCOPED_POOL(local);
    const char *found = NULL;
    return plumbing_ask(local, git,
                        pool_printf(local, "rev-parse -q --verify %s^{commit}", tip->id), &found,
                        error) &&
           (same(found, tip->id) || FAIL(error, "its %s is no commit", tip->name));
}

static bool take_own(Pool *pool, const Landing *landing, const Tip *tip, const char **ref,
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

static bool take_other(Pool *pool, const Landing *landing, const Tip *tip, const char **ref,
                       Error *error) {
    if (!plumbing_add_ref(pool, landing->git, tip->id, ref, error))
        return false;
    if (same(tip->name, TIP_STASH))
        notes_add(pool, landing->notes,
                  "It stashed changes, which may be yours; `git stash apply %s` brings them back.",
                  *ref);
    else
        notes_add(pool, landing->notes, "What it left on %s is at %s.", describe(pool, tip->name),
                  *ref);
    return true;
}

/* The tip that stands for the run, if any does. */
static const Tip *find_main(const AgentGit *git, const Fetched *fetched) {
    const Tip *last = NULL;
    EACH (tip, fetched->tips) {
        if (same(tip->name, git->branch))
            return tip;
        if (same(tip->name, fetched->branch) && !same(tip->id, git->head))
            last = tip;
    }
    return last;
}

static const char *ref_for(Pool *pool, const char *side_ref, const Tip *tip, size_t place) {
    if (same(tip->name, TIP_STASH))
        return pool_printf(pool, "%s-stash-%zu", side_ref, place);
    return same(tip->name, "HEAD")
               ? pool_printf(pool, "%s-head", side_ref)
               : pool_printf(pool, "%s-branch/%s", side_ref, short_name(tip->name));
}

bool commits_take(Pool *pool, const Landing *landing, const Fetched *fetched, Commits *commits,
                  Error *error) {
    SCOPED_POOL(local);
    const AgentGit *git = landing->git;
    const GitCall indexing = {.words = "index-pack --stdin --strict", .input_fd = &fetched->pack};
    const Tip *main_tip = find_main(git, fetched);
    bool has_all = fetched->tips.count <= MOST_TIPS ||
                   FAIL(error, "it left over %d branches and stashes", MOST_TIPS);
    *commits = (Commits){0};
    if (!same(fetched->branch, git->branch))
        notes_add(pool, landing->notes,
                  "It left the files as on %s, but you are still on %s, so `git status` shows any "
                  "difference as changes.",
                  describe(local, fetched->branch), describe(local, git->branch));
    if (fetched->tips.count > 0 && !plumbing_run(local, git, indexing, NULL, error))
        return false;
    EACH (tip, fetched->tips) {
        const size_t place = (size_t)(tip - fetched->tips.items);
        const bool is_main = tip == main_tip;
        const bool is_own = is_main && same(tip->name, git->branch);
        const char *ref =
            is_main ? landing->side_ref : ref_for(local, landing->side_ref, tip, place);
        if (place >= MOST_TIPS && !is_main)
            continue;
        if (!check_commit(git, tip, error) ||
            !(is_own ? take_own : take_other)(pool, landing, tip, &ref, error))
            has_all = false;
        else if (is_main)
            *commits = (Commits){pool_printf(pool, "%s", tip->id), ref};
    }
    return has_all;
}
