/* `warrant collect`: records the evidence in the bundles that shards have written. */
#include "cli/collect.h"

#include "cli/shared/examination.h"
#include "cli/shared/named_base.h"
#include "cli/shared/pinning.h"
#include "cli/terminal.h"
#include "examiner/record/collect.h"
#include "gatekeeper/check_standing.h"

#include <inttypes.h>
#include <unistd.h>

static bool open_bundles(const Session *session, Bundles *bundles, Error *error) {
    Call *call = session->call;
    Digests seen = {0};
    EACH (file, call->operands) {
        Bundle bundle;
        if (!bundle_open(call->pool, *file, session->ledger, &bundle, error))
            return false;
        if (!digest_equal(&bundle.baseline, &session->project.baseline.digest))
            return FAIL(error,
                        "the bundle %s was made under another intent, policy or set of checks",
                        *file);
        if (bundles->count > 0 && bundle.is_mutation != bundles->items[0].is_mutation)
            return FAIL(error, "collect the bundles of verify and of mutate apart");
        if (!digests_has(&seen, &bundle.origin.bundle))
            VEC_PUSH(call->pool, bundles, bundle);
        digests_add(call->pool, &seen, &bundle.origin.bundle);
    }
    return true;
}

/* The shards that have no bundle, as "2/4". The first bundle tells how many shards there are. */
static Strings missing_shards(Pool *pool, const Bundles *bundles) {
    const uint64_t count = bundles->items[0].shard.count;
    bool *is_there = pool_alloc(pool, count + 1, sizeof(bool));
    Strings missing = {0};
    EACH (bundle, *bundles)
        if (bundle->shard.count == count)
            is_there[bundle->shard.index] = true;
    for (uint64_t index = 1; index <= count; index++)
        if (!is_there[index])
            VEC_PUSH(pool, &missing, pool_printf(pool, "%" PRIu64 "/%" PRIu64, index, count));
    return missing;
}

static bool has_unpassed_checks(const Baseline *baseline, const Examination *examination) {
    for (size_t i = 0; i < baseline->checks.count; i++) {
        const CheckState state = standing_of(&examination->facts, &baseline->checks.items[i]).state;
        if (examination->plan.is_due[i] && (state == CHECK_UNRUN || state == CHECK_FAILED))
            return true;
    }
    return false;
}

static bool collect_checks(Session *session, const Bundles *bundles, const Strings *missing,
                           Error *error) {
    Call *call = session->call;
    Examination examination;
    if (!session_list(session, error))
        return false;
    if (!pinning_trace_if_needed(session, error))
        return false;

    RunContext run_context = examination_context(session);
    if (!named_base_for_contract(session, &run_context.base, error))
        return false;
    if (!collect_bundles(
            call->pool, &(RunOptions){.project = &session->project, .workspace = session->tree},
            run_context, bundles->items, bundles->count, session->ledger, &examination, error))
        return false;
    examination_show(session, &examination);

    /* A missing shard is no fault in itself: its results may have been collected before. */
    if (missing->count == 0 || !has_unpassed_checks(&session->project.baseline, &examination))
        return true;
    Out out = {.text = buf_new(call->pool), .has_colour = terminal_has_colour(STDERR_FILENO)};
    out_line(&out, STYLE_BAD,
             "Some checks have not passed, so a gate that binds them denies. Missing shards: %s.",
             text_list(call->pool, missing));
    terminal_tell(&out.text);
    call->says_yes = false;
    return true;
}

bool collection_open(Call *call, Collection *collection, Error *error) {
    Session *session = &collection->session;
    collection->bundles = (Bundles){0};
    if (!session_open(call, LOAD_ALL, session, error))
        return false;
    if (!session_check_promises(session, &call->options[OPTION_DELIVERS], error))
        return FAIL_OPENLY(error);
    if (!session_prepare_to_examine(session, error))
        return FAIL_OPENLY(error);
    if (!open_bundles(session, &collection->bundles, error))
        return FAIL_OPENLY(error);
    if (collection->bundles.count == 0)
        return FAIL(error, "there is no bundle");
    collection->missing = missing_shards(call->pool, &collection->bundles);
    return true;
}

bool command_collect(Call *call, Error *error) {
    Collection collection;
    if (!collection_open(call, &collection, error))
        return false;
    if (collection.bundles.items[0].is_mutation) {
        call->hands_over_to = EXTRA_MUTATION;
        return true;
    }
    return collect_checks(&collection.session, &collection.bundles, &collection.missing, error);
}
