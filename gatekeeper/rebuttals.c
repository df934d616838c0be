#include "gatekeeper/rebuttals.h"

#include "gatekeeper/rule.h"

#include <inttypes.h>

enum { MOST_PATHS_NAMED = 20 };

/* The best that the binding checks of one promise offer. Each member may come from another
 * check. */
typedef struct {
    bool is_covered;
    bool has_hidden;
    Strength strength;
    Isolation isolation;
} Support;

static Support *support_of_promises(Pool *pool, const Baseline *baseline, const Facts *facts,
                                    const Decision *decision) {
    Support *supports = pool_alloc(pool, baseline->intent.promises.count, sizeof(Support));
    EACH (item, decision->binding) {
        const Check *check = *item;
        const Standing standing = standing_of(facts, check);
        const Isolation isolation = standing.pass ? standing.pass->isolation : check->isolation;
        EACH (place, check->promises) {
            Support *support = &supports[*place];
            support->is_covered = true;
            support->has_hidden |= check->label.hidden;
            if (check->label.strength > support->strength)
                support->strength = check->label.strength;
            if (isolation > support->isolation)
                support->isolation = isolation;
        }
    }
    return supports;
}

static const char *describe_unchecked(Pool *pool, const Reason *reason) {
    return pool_printf(pool, "no check of this gate covers %s", text_list(pool, &reason->promises));
}

static const ReasonKind REBUTTAL_UNCHECKED = {
    .code = "unchecked", .is_rebuttal = true, .describe = describe_unchecked};

static const char *describe_pending(Pool *pool, const Reason *reason) {
    return pool_printf(pool, "pending, and so not demanded: %s",
                       text_list(pool, &reason->promises));
}

static const ReasonKind REBUTTAL_PENDING = {.code = "pending",
                                            .is_rebuttal = true,
                                            .disclosure = DISCLOSE_ALL,
                                            .describe = describe_pending};

static const char *describe_visible_only(Pool *pool, const Reason *reason) {
    return pool_printf(pool, "only checks that the builder can see cover %s",
                       text_list(pool, &reason->promises));
}

static const ReasonKind REBUTTAL_VISIBLE_ONLY = {
    .code = "visible_only", .is_rebuttal = true, .describe = describe_visible_only};

static const char *describe_judged_only(Pool *pool, const Reason *reason) {
    return pool_printf(pool, "only judged checks cover %s", text_list(pool, &reason->promises));
}

static const ReasonKind REBUTTAL_JUDGED_ONLY = {
    .code = "judged_only", .is_rebuttal = true, .describe = describe_judged_only};

static const char *describe_shared_only(Pool *pool, const Reason *reason) {
    return pool_printf(pool, "only checks that share a cell with the builder's code cover %s",
                       text_list(pool, &reason->promises));
}

static const ReasonKind REBUTTAL_SHARED_ONLY = {
    .code = "shared_only", .is_rebuttal = true, .describe = describe_shared_only};

static bool applies_to_promise(const ReasonKind *kind, const Support *support, bool is_pending) {
    if (is_pending)
        return kind == &REBUTTAL_PENDING;
    if (!support->is_covered)
        return kind == &REBUTTAL_UNCHECKED;
    if (kind == &REBUTTAL_VISIBLE_ONLY)
        return !support->has_hidden;
    if (kind == &REBUTTAL_JUDGED_ONLY)
        return support->strength == STRENGTH_JUDGED;
    return kind == &REBUTTAL_SHARED_ONLY && support->isolation == ISOLATION_SHARED;
}

/* Adds one rebuttal of each kind, which lists all the promises that it applies to. */
static void add_for_promises(Pool *pool, const Intent *intent, const Support *supports,
                             const bool *pending, Reasons *rebuttals) {
    static const ReasonKind *const KINDS[] = {&REBUTTAL_UNCHECKED, &REBUTTAL_PENDING,
                                              &REBUTTAL_VISIBLE_ONLY, &REBUTTAL_JUDGED_ONLY,
                                              &REBUTTAL_SHARED_ONLY};
    for (size_t place = 0; place < LENGTH(KINDS); place++) {
        Reason rebuttal = {.kind = KINDS[place]};
        for (size_t i = 0; i < intent->promises.count; i++)
            if (applies_to_promise(rebuttal.kind, &supports[i], pending[i]))
                VEC_PUSH(pool, &rebuttal.promises, intent->promises.items[i].id);
        if (rebuttal.promises.count > 0)
            VEC_PUSH(pool, rebuttals, rebuttal);
    }
}

static const ReasonKind REBUTTAL_SETUP = {
    .code = "setup",
    .is_rebuttal = true,
    .words = "the checks may have run what setup built, which does not ship with the snapshot"};

static const ReasonKind REBUTTAL_SETUP_NETWORK = {
    .code = "network", .is_rebuttal = true, .words = "a step of setup could use the network"};

static void add_for_setup(Pool *pool, const Steps *setup, Reasons *rebuttals) {
    bool has_network = false;
    EACH (step, *setup)
        has_network |= step->network;
    if (setup->count > 0)
        VEC_PUSH(pool, rebuttals, (Reason){.kind = &REBUTTAL_SETUP});
    if (has_network)
        VEC_PUSH(pool, rebuttals, (Reason){.kind = &REBUTTAL_SETUP_NETWORK});
}

static const ReasonKind REBUTTAL_UNSANDBOXED = {
    .code = "unsandboxed", .is_rebuttal = true, .words = "ran without a sandbox"};

static const ReasonKind REBUTTAL_NETWORK = {
    .code = "network", .is_rebuttal = true, .words = "could use the network"};

static const ReasonKind REBUTTAL_EARLIER_ERROR = {
    .code = "earlier_error",
    .is_rebuttal = true,
    .words = "passed, but the machinery failed on another run of it"};

static const ReasonKind REBUTTAL_REOPENED = {
    .code = "reopened",
    .is_rebuttal = true,
    .words = "failed on this snapshot, and a principal set that failure aside"};

static const char *describe_trials(Pool *pool, const Reason *reason) {
    return pool_printf(pool, "had to pass only %" PRIu64 " of %" PRIu64 " trials",
                       reason->check->pass_at_least, reason->check->trials);
}

static const ReasonKind REBUTTAL_TRIALS = {
    .code = "trials", .is_rebuttal = true, .describe = describe_trials};

static const char *describe_failing_tests(Pool *pool, const Reason *reason) {
    return pool_printf(pool, "has tests that fail or are flaky on the base, and so bind nobody: %s",
                       name_sample_text(pool, &reason->finding->pinned->tests));
}

static const ReasonKind REBUTTAL_FAILING_TESTS = {
    .code = "failing_tests", .is_rebuttal = true, .describe = describe_failing_tests};

static const char *describe_unpinned_tests(Pool *pool, const Reason *reason) {
    return pool_printf(pool, "ran changed tests inside source files, which are not pinned: %s",
                       name_sample_text(pool, &reason->finding->pinned->files));
}

static const ReasonKind REBUTTAL_UNPINNED_TESTS = {
    .code = "unpinned_tests", .is_rebuttal = true, .describe = describe_unpinned_tests};

static const ReasonKind REBUTTAL_BUILDERS_TESTS = {.code = "builders_tests",
                                                   .is_rebuttal = true,
                                                   .words =
                                                       "ran only tests that the builder wrote"};

static const char *describe_shared_tests(Pool *pool, const Reason *reason) {
    return pool_printf(pool,
                       "has tests that did not cross the bridge, so the code could have forged "
                       "their results: %s",
                       name_sample_text(pool, &reason->finding->pinned->uncrossed));
}

static const ReasonKind REBUTTAL_SHARED_TESTS = {
    .code = "shared_tests", .is_rebuttal = true, .describe = describe_shared_tests};

static void add_for_ground(Pool *pool, const Facts *facts, const Ground *ground,
                           Reasons *rebuttals) {
    const Check *check = ground->check;
    const Standing standing = standing_of(facts, check);
    const PinnedRun *pinned = ground->pass->pinned;
    const struct {
        const ReasonKind *kind;
        bool holds;
        const Finding *finding;
    } cases[] = {{&REBUTTAL_UNSANDBOXED, ground->pass->isolation == ISOLATION_NONE, ground->pass},
                 {&REBUTTAL_NETWORK, check->label.network, NULL},
                 {&REBUTTAL_EARLIER_ERROR, standing.error != NULL, standing.error},
                 {&REBUTTAL_REOPENED, standing.reopening != NULL, NULL},
                 {&REBUTTAL_TRIALS, check->pass_at_least < check->trials, NULL},
                 {&REBUTTAL_FAILING_TESTS, pinned && pinned->tests.count > 0, ground->pass},
                 {&REBUTTAL_UNPINNED_TESTS, pinned && pinned->files.count > 0, ground->pass},
                 {&REBUTTAL_BUILDERS_TESTS, pinned && pinned->has_no_pinned_test, ground->pass},
                 {&REBUTTAL_SHARED_TESTS, pinned && pinned->uncrossed.count > 0, ground->pass}};
    for (size_t i = 0; i < LENGTH(cases); i++)
        if (cases[i].holds)
            VEC_PUSH(pool, rebuttals,
                     (Reason){.kind = cases[i].kind,
                              .check = check,
                              .finding = cases[i].finding,
                              .promises = check->label.covers});
}

/* An incident needs no rebuttal if a reason already names it, a binding check guards against it, or
 * it is closed. */
static bool is_incident_handled(const Decision *decision, const Incident *incident) {
    EACH (reason, decision->reasons)
        if (reason->incident && same(reason->incident, incident->id))
            return true;
    EACH (check, decision->binding)
        if (strings_has(&(*check)->regression_for, incident->id))
            return true;
    return incident->closing.stamp.seq != 0;
}

static const char *describe_incident_unguarded(Pool *pool, const Reason *reason) {
    return pool_printf(pool, "no check of this gate guards against the incident %s",
                       reason->incident);
}

static const ReasonKind REBUTTAL_INCIDENT_UNGUARDED = {
    .code = "incident_unguarded", .is_rebuttal = true, .describe = describe_incident_unguarded};

static void add_for_incidents(Pool *pool, const Facts *facts, const Decision *decision,
                              Reasons *rebuttals) {
    EACH (incident, facts->incidents)
        if (!is_incident_handled(decision, incident))
            VEC_PUSH(pool, rebuttals,
                     (Reason){.kind = &REBUTTAL_INCIDENT_UNGUARDED,
                              .incident = incident->id,
                              .promises = incident->promises});
}

static const char *describe_reinstated(Pool *pool, const Reason *reason) {
    return pool_printf(pool,
                       "entry %" PRIu64
                       " revoked a warrant of this snapshot, and a principal has reopened it",
                       reason->entry);
}

static const ReasonKind REBUTTAL_REINSTATED = {
    .code = "reinstated", .is_rebuttal = true, .describe = describe_reinstated};

static void add_for_revocation(Pool *pool, const Facts *facts, const Gate *gate,
                               Reasons *rebuttals) {
    const Revocation *revocation = facts_revocation(facts, gate->name);
    if (revocation && revocation->reinstated.seq > 0)
        VEC_PUSH(pool, rebuttals,
                 (Reason){.kind = &REBUTTAL_REINSTATED, .entry = revocation->stamp.seq});
}

static void record_left_out(json_t *value, const Reason *reason) {
    SCOPED_POOL(local);
    const NameSample *paths = reason->detail;

    /* A path may hold any bytes, but a JSON string must be UTF-8. */
    Strings encoded = {0};
    EACH (path, paths->first)
        VEC_PUSH(local, &encoded, text_percent_encode(local, *path));
    json_put(value, "paths", json_strings(&encoded));
    json_put(value, "count", json_count(paths->count));
}

static const char *describe_left_out(Pool *pool, const Reason *reason) {
    const NameSample *paths = reason->detail;
    const char *ellipsis = paths->count > paths->first.count ? ", ..." : "";
    return pool_printf(pool, "%s left out of the snapshot: %s%s",
                       text_count(pool, paths->count, "path"),
                       strings_join(pool, &paths->first, ", "), ellipsis);
}

static const ReasonKind REBUTTAL_LEFT_OUT = {.code = "left_out",
                                             .is_rebuttal = true,
                                             .disclosure = DISCLOSE_ALL,
                                             .describe = describe_left_out,
                                             .record = record_left_out};

static void add_for_left_out(Pool *pool, const Request *request, Reasons *rebuttals) {
    const Strings *left_out = &request->left_out;
    NameSample *paths = POOL_NEW(pool, NameSample);
    paths->count = left_out->count + request->more_left_out;
    for (size_t i = 0; i < left_out->count && i < MOST_PATHS_NAMED; i++)
        VEC_PUSH(pool, &paths->first, left_out->items[i]);
    if (paths->count > 0)
        VEC_PUSH(pool, rebuttals, (Reason){.kind = &REBUTTAL_LEFT_OUT, .detail = paths});
}

/* The ledger keeps rebuttals in this order, and an audit compares it. */
Reasons rebuttals_find(Pool *pool, const Baseline *baseline, const Facts *facts,
                       const Decision *decision, const bool *pending) {
    const Request *request = &decision->request;
    const Support *supports = support_of_promises(pool, baseline, facts, decision);
    Reasons rebuttals = {0};
    add_for_promises(pool, &baseline->intent, supports, pending, &rebuttals);
    add_for_setup(pool, &baseline->policy.sandbox.setup, &rebuttals);
    EACH (ground, decision->grounds)
        add_for_ground(pool, facts, ground, &rebuttals);
    add_for_incidents(pool, facts, decision, &rebuttals);
    add_for_revocation(pool, facts, request->gate, &rebuttals);
    attempts_rebut(pool, baseline, facts, request, &rebuttals);
    EACH_EXTRA (extra) {
        const Rule *rule = extra_get(extra)->rule;
        if (rule && rule->rebut)
            rule->rebut(pool, baseline, facts, decision, &rebuttals);
    }
    add_for_left_out(pool, request, &rebuttals);
    return rebuttals;
}
