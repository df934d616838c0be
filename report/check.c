#include "report/check.h"

#include "base/path.h"
#include "gatekeeper/gate.h"
#include "report/extra_views.h"
#include "report/gate.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { LEAST_ID_WIDTH = 7 };

/* Asks the gatekeeper what it would say to a perfect snapshot, to find rules that none can meet. */
static void warn_of_shut_gates(Pool *pool, CheckView *overview) {
    const Baseline *baseline = &overview->project->baseline;
    Facts best = {.snapshot = DIGEST_ZERO, .delivered = overview->facts->delivered};
    Verification all_pass = {.snapshot = DIGEST_ZERO};
    EACH (check, baseline->checks)
        VEC_PUSH(pool, &all_pass.findings,
                 (Finding){.check = check->label.id,
                           .check_digest = check->label.digest,
                           .result = RESULT_PASS,
                           .isolation = check->isolation});
    facts_add_verification(pool, &best, &all_pass);
    EACH (gate, baseline->policy.gates) {
        const Decision decision =
            gate_decide(pool, baseline, &best,
                        &(Request){.gate = gate, .is_review = true, .is_hypothetical = true});
        const WordedReasons reasons = reasons_for_principal(pool, &decision.reasons);
        EACH (reason, reasons)
            if (reason->gate && same(reason->gate, gate->name))
                VEC_PUSH(pool, &overview->warnings,
                         pool_printf(pool, "%s cannot grant: %s", gate->name, reason->message));
    }
}

static void warn_of_few_approvals(Pool *pool, CheckView *overview) {
    const Baseline *baseline = &overview->project->baseline;
    const Facts *facts = overview->facts;
    const bool is_current = approval_state(baseline, facts) == APPROVAL_CURRENT;
    EACH (gate, baseline->policy.gates) {
        const uint64_t needed =
            approvals_needed(&facts->approvals, gate->name, gate->approvals, facts->principals);
        if (needed > 1 && needed > facts->principals)
            VEC_PUSH(pool, &overview->warnings,
                     pool_printf(pool,
                                 "%s needs the approval of %" PRIu64 " principals' keys, and the "
                                 "ledger names %zu: `warrant key add`",
                                 gate->name, needed, facts->principals));
        else if (is_current && needed > facts->approvals.signers.count)
            VEC_PUSH(pool, &overview->warnings,
                     pool_printf(pool, "%s has %zu of the %" PRIu64 " approvals that it needs",
                                 gate->name, facts->approvals.signers.count, needed));
    }
}

static void warn_of_loose_ends(Pool *pool, CheckView *overview) {
    const Baseline *baseline = &overview->project->baseline;
    Strings *warnings = &overview->warnings;
    if (overview->workspace && !file_exists(overview->workspace))
        VEC_PUSH(pool, warnings,
                 pool_printf(pool, "the workspace %s does not exist",
                             text_clean(pool, overview->workspace)));
    EACH (control, overview->project->controls)
        if (!file_exists(control->real))
            VEC_PUSH(pool, warnings,
                     pool_printf(pool, "the control %s does not exist",
                                 text_clean(pool, control->real)));
    EACH (check, baseline->checks)
        EACH (name, check->secrets)
            if (!getenv(*name))
                VEC_PUSH(pool, warnings,
                         pool_printf(pool, "%s needs the variable %s, which is not set",
                                     check->label.id, *name));
    for (size_t i = 0; baseline->contract && i < baseline->contract->checks.count; i++) {
        const char *id = baseline->contract->checks.items[i];
        const Check *check = checks_find(&baseline->checks, id);
        if (!check || check->label.hidden)
            VEC_PUSH(pool, warnings,
                     pool_printf(pool,
                                 "the contract names the check %s, which is no visible one: every "
                                 "run will violate it",
                                 text_clean(pool, id)));
    }
    EACH (id, baseline->policy.pending)
        if (strings_has(&overview->facts->delivered, *id))
            VEC_PUSH(pool, warnings,
                     pool_printf(pool,
                                 "%s was delivered and binds everyone; it can be taken out "
                                 "of \"pending\"",
                                 *id));
    EACH (check, baseline->checks)
        EACH (id, check->regression_for)
            if (!facts_incident(overview->facts, *id))
                VEC_PUSH(pool, warnings,
                         pool_printf(pool,
                                     "%s is a regression check for %s, but no such incident "
                                     "is recorded",
                                     check->label.id, *id));
}

static void warn_of_unused_manifests(Pool *pool, CheckView *overview) {
    const Project *project = overview->project;
    const char *parent = path_parent(pool, project->holdout_folder.real);
    SCOPED_FD int folder = open(parent, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    Strings names = {0};
    if (folder < 0 || !folder_list(pool, folder, TREE_MOST_NAMES, &names))
        return;
    strings_sort(&names);
    EACH (name, names) {
        const char *other = path_join(pool, parent, *name);
        if (!same(other, project->holdout_folder.real) &&
            !same(other, project->public_folder.real) &&
            access(path_join(pool, other, MANIFEST_FILE), F_OK) == 0)
            VEC_PUSH(
                pool, &overview->warnings,
                pool_printf(
                    pool,
                    "the checks in %s are not used: name the folder under \"checks\" in the policy",
                    text_clean(pool, other)));
    }
}

/* Checks may share a library on purpose, so this is no error. */
static void warn_of_shared_answers(Pool *pool, CheckView *overview) {
    const Checks *checks = &overview->project->baseline.checks;
    Map parts = {0};
    Map listed = {0};
    size_t whole = 0; /* how many files a split check sees that lists none */
    EACH (check, *checks)
        for (size_t i = 0; check->label.hidden && check->isolation == ISOLATION_SPLIT &&
                           i < check->view->parts.count;
             i++) {
            const Part *part = check->view->parts.items[i];
            if (!check->lists_files)
                whole = part->files.count;
            else if (map_add(pool, &parts, part->digest.text))
                EACH (file, part->files)
                    (void)map_add(pool, &listed, (*file)->file->path);
        }
    Map warned = {0};
    EACH (check, *checks)
        for (size_t i = 0; check->label.hidden && check->isolation == ISOLATION_SHARED &&
                           i < check->view->parts.count;
             i++) {
            const Part *part = check->view->parts.items[i];
            Strings both = {0};
            if (!map_add(pool, &warned, part->digest.text))
                continue;
            EACH (file, part->files)
                if ((whole > 1 && part->files.count == whole) ||
                    map_get(&listed, (*file)->file->path))
                    VEC_PUSH(pool, &both, (*file)->file->path);
            if (both.count > 0)
                VEC_PUSH(pool, &overview->warnings,
                         pool_printf(
                             pool,
                             "%s is shared, and shows the builder's code files of split checks: %s",
                             check->label.id, text_clean(pool, text_list(pool, &both))));
        }
}

CheckView check_view_make(Pool *pool, const Project *project, const Facts *facts,
                          const char *workspace) {
    const Baseline *baseline = &project->baseline;
    CheckView overview = {.project = project,
                          .facts = facts,
                          .workspace = workspace,
                          .promises = standing_of_promises(pool, baseline, facts),
                          .pending = pending_promises(pool, baseline, facts, &(Strings){0})};
    warn_of_shut_gates(pool, &overview);
    warn_of_few_approvals(pool, &overview);
    warn_of_loose_ends(pool, &overview);
    warn_of_unused_manifests(pool, &overview);
    warn_of_shared_answers(pool, &overview);
    return overview;
}

static Strings judges_of(Pool *pool, const PromiseStanding *promise) {
    Strings ids = {0};
    EACH (check, promise->checks)
        if ((*check)->label.strength == STRENGTH_JUDGED)
            VEC_PUSH(pool, &ids, (*check)->label.id);
    return ids;
}

static Strings covering(Pool *pool, const PromiseStanding *promise, bool hidden) {
    Strings ids = {0};
    EACH (check, promise->checks)
        if ((*check)->label.hidden == hidden)
            VEC_PUSH(pool, &ids, (*check)->label.id);
    return ids;
}

static Strings uncovered(Pool *pool, const CheckView *overview) {
    const Intent *intent = &overview->project->baseline.intent;
    Strings ids = {0};
    for (size_t i = 0; i < intent->promises.count; i++)
        if (overview->promises[i].checks.count == 0)
            VEC_PUSH(pool, &ids, intent->promises.items[i].id);
    return ids;
}

const char *check_view_size(Pool *pool, const Baseline *baseline) {
    size_t hidden = 0;
    EACH (check, baseline->checks)
        hidden += check->label.hidden;
    return pool_printf(pool, "%s, %s (%zu visible, %zu hidden), %s",
                       text_count(pool, baseline->intent.promises.count, "promise"),
                       text_count(pool, baseline->checks.count, "check"),
                       baseline->checks.count - hidden, hidden,
                       text_count(pool, baseline->policy.gates.count, "gate"));
}

static void print_coverage(Out *out, const CheckView *overview) {
    const Intent *intent = &overview->project->baseline.intent;
    size_t width = LEAST_ID_WIDTH;
    EACH (promise, intent->promises)
        if (strlen(promise->id) > width)
            width = strlen(promise->id);
    out_line(out, STYLE_BOLD, "Coverage");
    for (size_t i = 0; i < intent->promises.count; i++) {
        SCOPED_POOL(local);
        const Strings visible = covering(local, &overview->promises[i], false);
        const Strings hidden = covering(local, &overview->promises[i], true);
        out_part(out, STYLE_BOLD, "  %-*s  ", (int)width, intent->promises.items[i].id);
        if (visible.count > 0)
            out_part(out, STYLE_PLAIN, "visible %s%s", text_list(local, &visible),
                     hidden.count > 0 ? "; " : " only");
        if (hidden.count > 0)
            out_part(out, STYLE_PLAIN, "hidden %s", text_list(local, &hidden));
        if (visible.count + hidden.count == 0)
            out_part(out, STYLE_WARNING, "not covered by any check (%s)",
                     intent_place(local, intent, &intent->promises.items[i]));
        const Strings judges = judges_of(local, &overview->promises[i]);
        if (judges.count > 0)
            out_part(out, STYLE_FAINT, " (judged by %s)", text_list(local, &judges));
        out_line(out, STYLE_FAINT, "%s", overview->pending[i] ? " (pending)" : "");
        /* The ID of one of Kiro's criteria says nothing, and is not in the file. */
        if (intent->by_position.count > 0)
            out_line(out, STYLE_FAINT, "      %s", intent->promises.items[i].text);
    }
}

static void print_risk(Out *out, const Policy *policy) {
    SCOPED_POOL(local);
    EACH (class, policy->risk) {
        if (class == policy->risk.items) {
            out_gap(out);
            out_line(out, STYLE_BOLD, "Risk, from the lowest up");
        }
        out_part(out, STYLE_BOLD, "  %-7s", class->name);
        out_part(out, STYLE_PLAIN, "  %s", text_list(local, &class->paths));
        if (class == &policy->risk.items[policy->risk.count - 1])
            out_part(out, STYLE_PLAIN, "%spaths in no class",
                     class->paths.count > 0 ? ", and " : "");
        if (class->selectors.count > 0)
            out_part(out, STYLE_PLAIN, "; checks %s", text_list(local, &class->selectors));
        if (class->bond > 0)
            out_part(out, STYLE_PLAIN, "; a bond of %" PRIu64, class->bond);
        out_line(out, STYLE_PLAIN, "%s", class->signoff ? "; a sign-off" : "");
    }
    EACH_EXTRA (extra)
        if (extra_views(extra)->print_policy)
            extra_views(extra)->print_policy(out, policy);
}

void check_view_print_warnings(Out *out, const CheckView *overview) {
    EACH (warning, overview->warnings) {
        out_part(out, STYLE_WARNING, "Warning:");
        out_line(out, STYLE_PLAIN, " %s", *warning);
    }
}

void check_view_print(Out *out, const CheckView *overview) {
    SCOPED_POOL(local);
    const Baseline *baseline = &overview->project->baseline;
    const ApprovalState approval = approval_state(baseline, overview->facts);
    out_part(out, STYLE_BOLD, "%s", overview->project->name);
    out_line(out, STYLE_PLAIN, ": %s", check_view_size(local, baseline));
    out_gap(out);
    print_coverage(out, overview);
    out_gap(out);
    out_line(out, STYLE_BOLD, "Gates");
    EACH (gate, baseline->policy.gates) {
        out_part(out, STYLE_BOLD, "  %-7s", gate->name);
        out_line(out, STYLE_PLAIN, "  %s", gate_view_rule_text(local, gate));
    }
    print_risk(out, &baseline->policy);
    out_gap(out);
    out_part(out, STYLE_BOLD, "Separation:");
    if (overview->workspace)
        out_line(out, STYLE_PLAIN, " the control side is outside %s", overview->workspace);
    else
        out_line(out, STYLE_PLAIN, " not checked, since no workspace is named");
    out_part(out, STYLE_BOLD, "Approval:");
    if (approval == APPROVAL_NONE)
        out_line(out, STYLE_WARNING, " not approved yet; run `warrant approve`");
    else if (approval == APPROVAL_STALE)
        out_line(out, STYLE_WARNING, " changed since it was approved %s; run `warrant approve`",
                 stamp_text(local, &overview->facts->approvals.latest.stamp));
    else
        out_line(out, STYLE_PLAIN, " approved %s",
                 stamp_text(local, &overview->facts->approvals.latest.stamp));
    check_view_print_warnings(out, overview);
}

json_t *check_view_json(const CheckView *overview) {
    SCOPED_POOL(local);
    const Baseline *baseline = &overview->project->baseline;
    const Approval *approval = &overview->facts->approvals.latest;
    const json_t *summary = json_own(local, baseline_json(baseline));
    const json_t *policy = json_own(local, policy_json(&baseline->policy));
    const Strings lacking = uncovered(local, overview);
    json_t *promises = json_build("[]");
    for (size_t i = 0; i < baseline->intent.promises.count; i++) {
        const Promise *promise = &baseline->intent.promises.items[i];
        const Strings visible = covering(local, &overview->promises[i], false);
        const Strings hidden = covering(local, &overview->promises[i], true);
        json_push(promises,
                  json_build("{ss ss ss sb so so}", "id", promise->id, "text", promise->text,
                             "section", promise->section, "pending", overview->pending[i], "public",
                             json_strings(&visible), "holdout", json_strings(&hidden)));
    }
    return json_build(
        "{ss ss so so sO sO ss? ss so so}", "project", overview->project->name, "baseline",
        baseline->digest.text, "promises", promises, "uncovered", json_strings(&lacking), "checks",
        json_object_get(summary, "checks"), "gates", json_object_get(policy, "gates"), "workspace",
        overview->workspace ? text_clean(local, overview->workspace) : NULL, "approval",
        APPROVAL_STATE_NAMES[approval_state(baseline, overview->facts)], "last_approved",
        approval->stamp.seq > 0 ? stamp_json(&approval->stamp) : json_null(), "warnings",
        json_strings(&overview->warnings));
}
