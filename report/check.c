#include "report/check.h"

#include "base/path.h"
#include "gatekeeper/gate.h"
#include "policy/baseline_digest.h"
#include "policy/policy_json.h"
#include "report/extra_views.h"
#include "report/gate.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { LEAST_ID_WIDTH = 7 };

/* Asks the gatekeeper what it would say to a perfect snapshot, to find rules that none can meet. */
static void warn_of_unmeetable_gates(Pool *pool, CheckView *view) {
    const Baseline *baseline = &view->project->baseline;
    Facts best = {.snapshot = DIGEST_ZERO, .delivered = view->facts->delivered};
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
                VEC_PUSH(pool, &view->warnings,
                         pool_printf(pool, "%s cannot grant: %s", gate->name, reason->message));
    }
}

static void warn_of_few_approvals(Pool *pool, CheckView *view) {
    const Baseline *baseline = &view->project->baseline;
    const Facts *facts = view->facts;
    const bool is_current = approval_state(baseline, facts) == APPROVAL_CURRENT;
    EACH (gate, baseline->policy.gates) {
        const uint64_t needed =
            approvals_needed(&facts->approvals, gate->name, gate->approvals, facts->principals);
        if (needed > 1 && needed > facts->principals)
            VEC_PUSH(pool, &view->warnings,
                     pool_printf(pool,
                                 "%s needs the approval of %" PRIu64 " principals' keys, and the "
                                 "ledger names %zu: `warrant key add`",
                                 gate->name, needed, facts->principals));
        else if (is_current && needed > facts->approvals.signers.count)
            VEC_PUSH(pool, &view->warnings,
                     pool_printf(pool, "%s has %zu of the %" PRIu64 " approvals that it needs",
                                 gate->name, facts->approvals.signers.count, needed));
    }
}

/* Of things that the project needs and this machine lacks. */
static void warn_of_missing_inputs(Pool *pool, CheckView *view) {
    const Baseline *baseline = &view->project->baseline;
    Strings *warnings = &view->warnings;
    if (view->workspace && !file_exists(view->workspace))
        VEC_PUSH(pool, warnings,
                 pool_printf(pool, "the workspace %s does not exist",
                             text_clean(pool, view->workspace)));
    EACH (control, view->project->controls)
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
}

/* Of names in the project that refer to nothing, or are no longer needed. */
static void warn_of_stale_names(Pool *pool, CheckView *view) {
    const Baseline *baseline = &view->project->baseline;
    Strings *warnings = &view->warnings;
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
        if (strings_has(&view->facts->delivered, *id))
            VEC_PUSH(pool, warnings,
                     pool_printf(pool,
                                 "%s was delivered and binds everyone; it can be taken out "
                                 "of \"pending\"",
                                 *id));
    EACH (check, baseline->checks)
        EACH (id, check->regression_for)
            if (!facts_incident(view->facts, *id))
                VEC_PUSH(pool, warnings,
                         pool_printf(pool,
                                     "%s is a regression check for %s, but no such incident "
                                     "is recorded",
                                     check->label.id, *id));
}

static void warn_of_unused_manifests(Pool *pool, CheckView *view) {
    const Project *project = view->project;
    const char *parent = path_parent(pool, project->holdout_folder.real);
    SCOPED_FD int folder = open(parent, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    Strings names = {0};
    if (folder < 0)
        return;
    if (!folder_list(pool, folder, TREE_MOST_NAMES, &names))
        return;
    strings_sort(&names);
    EACH (name, names) {
        const char *other = path_join(pool, parent, *name);
        const bool is_used =
            same(other, project->holdout_folder.real) || same(other, project->public_folder.real);
        if (!is_used && access(path_join(pool, other, MANIFEST_FILE), F_OK) == 0)
            VEC_PUSH(
                pool, &view->warnings,
                pool_printf(
                    pool,
                    "the checks in %s are not used: name the folder under \"checks\" in the policy",
                    text_clean(pool, other)));
    }
}

/* The files that hidden, split checks see. */
typedef struct {
    Map listed;          /* the paths of those that such a check lists */
    size_t whole_folder; /* how many files such a check sees if it lists none */
} SplitFiles;

static bool is_hidden_with(const Check *check, Isolation isolation) {
    return check->label.hidden && check->isolation == isolation;
}

static SplitFiles find_split_files(Pool *pool, const Checks *checks) {
    SplitFiles split = {0};
    Map seen_parts = {0};
    EACH (check, *checks) {
        if (!is_hidden_with(check, ISOLATION_SPLIT))
            continue;
        EACH (part, check->view->parts) {
            if (!check->lists_files)
                split.whole_folder = (*part)->files.count;
            else if (map_add(pool, &seen_parts, (*part)->digest.text))
                EACH (file, (*part)->files)
                    (void)map_add(pool, &split.listed, (*file)->file->path);
        }
    }
    return split;
}

static Strings split_files_in(Pool *pool, const Part *part, const SplitFiles *split) {
    const bool is_whole_folder =
        split->whole_folder > 1 && part->files.count == split->whole_folder;
    Strings paths = {0};
    EACH (file, part->files)
        if (is_whole_folder || map_get(&split->listed, (*file)->file->path))
            VEC_PUSH(pool, &paths, (*file)->file->path);
    return paths;
}

/* A shared check's files can be read by the builder's code, so they should not include those of a
 * split check. Checks may share a library on purpose, so this is no error. */
static void warn_of_shared_answers(Pool *pool, CheckView *view) {
    const Checks *checks = &view->project->baseline.checks;
    const SplitFiles split = find_split_files(pool, checks);
    Map seen_parts = {0};
    EACH (check, *checks) {
        if (!is_hidden_with(check, ISOLATION_SHARED))
            continue;
        EACH (part, check->view->parts) {
            if (!map_add(pool, &seen_parts, (*part)->digest.text))
                continue;
            const Strings exposed = split_files_in(pool, *part, &split);
            if (exposed.count == 0)
                continue;
            const char *warning = pool_printf(
                pool, "%s is shared, and shows the builder's code files of split checks: %s",
                check->label.id, text_clean(pool, text_list(pool, &exposed)));
            VEC_PUSH(pool, &view->warnings, warning);
        }
    }
}

CheckView check_view_make(Pool *pool, const Project *project, const Facts *facts,
                          const char *workspace) {
    const Baseline *baseline = &project->baseline;
    CheckView view = {.project = project,
                      .facts = facts,
                      .workspace = workspace,
                      .promises = standing_of_promises(pool, baseline, facts),
                      .pending = pending_promises(pool, baseline, facts, &(Strings){0})};
    warn_of_unmeetable_gates(pool, &view);
    warn_of_few_approvals(pool, &view);
    warn_of_missing_inputs(pool, &view);
    warn_of_stale_names(pool, &view);
    warn_of_unused_manifests(pool, &view);
    warn_of_shared_answers(pool, &view);
    return view;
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

static Strings uncovered(Pool *pool, const CheckView *view) {
    const Intent *intent = &view->project->baseline.intent;
    Strings ids = {0};
    for (size_t i = 0; i < intent->promises.count; i++)
        if (view->promises[i].checks.count == 0)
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

static void print_coverage(Out *out, const CheckView *view) {
    const Intent *intent = &view->project->baseline.intent;
    size_t width = LEAST_ID_WIDTH;
    EACH (promise, intent->promises)
        if (strlen(promise->id) > width)
            width = strlen(promise->id);
    out_line(out, STYLE_BOLD, "Coverage");
    for (size_t i = 0; i < intent->promises.count; i++) {
        SCOPED_POOL(local);
        const Strings visible = covering(local, &view->promises[i], false);
        const Strings hidden = covering(local, &view->promises[i], true);
        out_part(out, STYLE_BOLD, "  %-*s  ", (int)width, intent->promises.items[i].id);
        if (visible.count > 0)
            out_part(out, STYLE_PLAIN, "visible %s%s", text_list(local, &visible),
                     hidden.count > 0 ? "; " : " only");
        if (hidden.count > 0)
            out_part(out, STYLE_PLAIN, "hidden %s", text_list(local, &hidden));
        if (visible.count + hidden.count == 0)
            out_part(out, STYLE_WARNING, "not covered by any check (%s)",
                     intent_place(local, intent, &intent->promises.items[i]));
        const Strings judges = judges_of(local, &view->promises[i]);
        if (judges.count > 0)
            out_part(out, STYLE_FAINT, " (judged by %s)", text_list(local, &judges));
        out_line(out, STYLE_FAINT, "%s", view->pending[i] ? " (pending)" : "");
        /* A criterion in Kiro's format has a hash of its words as its ID, which is not in the file
         * and says nothing by itself. */
        if (intent->by_position.count > 0)
            out_line(out, STYLE_FAINT, "      %s", intent->promises.items[i].text);
    }
}

static void print_risk_classes(Out *out, const Policy *policy) {
    SCOPED_POOL(local);
    if (policy->risk.count > 0)
        out_heading(out, "Risk, from the lowest up");
    EACH (class, policy->risk) {
        const bool is_highest = class == &policy->risk.items[policy->risk.count - 1];
        out_part(out, STYLE_BOLD, "  %-7s", class->name);
        out_part(out, STYLE_PLAIN, "  %s", text_list(local, &class->paths));
        if (is_highest && class->paths.count > 0)
            out_part(out, STYLE_PLAIN, ", and ");
        if (is_highest)
            out_part(out, STYLE_PLAIN, "paths in no class");
        if (class->selectors.count > 0)
            out_part(out, STYLE_PLAIN, "; checks %s", text_list(local, &class->selectors));
        if (class->bond > 0)
            out_part(out, STYLE_PLAIN, "; a bond of %" PRIu64, class->bond);
        if (class->signoff)
            out_part(out, STYLE_PLAIN, "; a sign-off");
        out_gap(out);
    }
}

void check_view_print_warnings(Out *out, const CheckView *view) {
    EACH (warning, view->warnings) {
        out_part(out, STYLE_WARNING, "Warning:");
        out_line(out, STYLE_PLAIN, " %s", *warning);
    }
}

void check_view_print(Out *out, const CheckView *view) {
    SCOPED_POOL(local);
    const Baseline *baseline = &view->project->baseline;
    const ApprovalState approval = approval_state(baseline, view->facts);
    out_part(out, STYLE_BOLD, "%s", view->project->name);
    out_line(out, STYLE_PLAIN, ": %s", check_view_size(local, baseline));
    out_gap(out);
    print_coverage(out, view);
    out_heading(out, "Gates");
    EACH (gate, baseline->policy.gates) {
        out_part(out, STYLE_BOLD, "  %-7s", gate->name);
        out_line(out, STYLE_PLAIN, "  %s", gate_view_rule_text(local, gate));
    }
    print_risk_classes(out, &baseline->policy);
    EACH_EXTRA (extra)
        if (extra_views(extra)->print_policy)
            extra_views(extra)->print_policy(out, &baseline->policy);
    out_gap(out);
    out_part(out, STYLE_BOLD, "Separation:");
    if (view->workspace)
        out_line(out, STYLE_PLAIN, " the control side is outside %s", view->workspace);
    else
        out_line(out, STYLE_PLAIN, " not checked, since no workspace is named");
    out_part(out, STYLE_BOLD, "Approval:");
    if (approval == APPROVAL_NONE)
        out_line(out, STYLE_WARNING, " not approved yet; run `warrant approve`");
    else if (approval == APPROVAL_STALE)
        out_line(out, STYLE_WARNING, " changed since it was approved %s; run `warrant approve`",
                 stamp_text(local, &view->facts->approvals.latest.stamp));
    else
        out_line(out, STYLE_PLAIN, " approved %s",
                 stamp_text(local, &view->facts->approvals.latest.stamp));
    check_view_print_warnings(out, view);
}

json_t *check_view_json(const CheckView *view) {
    SCOPED_POOL(local);
    const Baseline *baseline = &view->project->baseline;
    const Approval *approval = &view->facts->approvals.latest;
    const json_t *summary = json_own(local, baseline_json(baseline));
    const json_t *policy = json_own(local, policy_json(&baseline->policy));
    const Strings lacking = uncovered(local, view);
    json_t *promises = json_build("[]");
    for (size_t i = 0; i < baseline->intent.promises.count; i++) {
        const Promise *promise = &baseline->intent.promises.items[i];
        const Strings visible = covering(local, &view->promises[i], false);
        const Strings hidden = covering(local, &view->promises[i], true);

        json_t *item = json_build("{}");
        json_put(item, "id", json_string(promise->id));
        json_put(item, "text", json_string(promise->text));
        json_put(item, "section", json_string(promise->section));
        json_put(item, "pending", json_boolean(view->pending[i]));
        json_put(item, "public", json_strings(&visible));
        json_put(item, "holdout", json_strings(&hidden));
        json_push(promises, item);
    }

    json_t *object = json_build("{}");
    json_put(object, "project", json_string(view->project->name));
    json_put(object, "baseline", json_string(baseline->digest.text));
    json_put(object, "promises", promises);
    json_put(object, "uncovered", json_strings(&lacking));
    json_put(object, "checks", json_incref(json_object_get(summary, "checks")));
    json_put(object, "gates", json_incref(json_object_get(policy, "gates")));
    json_put(object, "workspace",
             view->workspace ? json_string(text_clean(local, view->workspace)) : json_null());
    json_put(object, "approval",
             json_string(APPROVAL_STATE_NAMES[approval_state(baseline, view->facts)]));
    json_put(object, "last_approved",
             approval->stamp.seq > 0 ? stamp_json(&approval->stamp) : json_null());
    json_put(object, "warnings", json_strings(&view->warnings));
    return object;
}
