/* What this extra adds to the core's tables. */
#include "cli/commands.h"
#include "extras/mutation/lib/policy_key.h"
#include "extras/mutation/lib/rule.h"
#include "report/extra_views.h"

static const Command COMMANDS[] = {
    {.name = "mutate",
     .operands = "",
     .options = WITH(WORKSPACE) | WITH(REV) | WITH(MERGE_INTO) | WITH(SHARD) | WITH(BUNDLE) |
                WITH(MAX) | WITH(PATHS) | WITH(SEED) | WITH(JOBS),
     .extra = EXTRA_MUTATION,
     .summary = "measure how many small faults the checks would catch",
     .details = "It records the score. The status is 1 if the snapshot does not pass, or has no "
                "mutant that builds."},
    {.name = "arena",
     .operands = "WORKSPACE...",
     .options = WITH(JOBS),
     .extra = EXTRA_MUTATION,
     .summary = "put several workspaces side by side",
     .details =
         "It first runs and records the checks that have no result yet. It records no decision."},
    {0},
};

static Score find_score(Pool *pool, const Baseline *baseline, const Facts *facts) {
    const MutationRun *run = standing_mutation(facts, &baseline->digest);
    Score score = {.title = "Mutation score",
                   .question = "How many planted faults do they catch?",
                   .command = "warrant mutate",
                   .key = "mutation"};
    if (run) {
        score.text = score_text(pool, run);
        score.value = json_own(pool, score_json(run));
        score.stamp = run->stamp;
    }
    return score;
}

static const ExtraViews VIEWS = {.score = find_score};

const Extra MUTATION_EXTRA = {
    .policy_key = &MUTATION_KEY, .rule = &RULE_MUTATION, .views = &VIEWS, .commands = COMMANDS};
