#include "report/why.h"

#include "base/clock.h"
#include "policy/policy_json.h"
#include "report/extra_views.h"
#include "report/gate.h"
#include "report/keys.h"
#include "report/quote.h"

#include <inttypes.h>

typedef struct {
    const Promise *promise;
    PromiseState state; /* by the checks that bind */
    Strings checks;
} PromiseTrace;

static PromiseTrace *trace_promises(Pool *pool, const DecisionCase *traced) {
    const Intent *intent = &traced->baseline.intent;
    PromiseTrace *promises = pool_alloc(pool, intent->promises.count, sizeof(PromiseTrace));
    Baseline bound = traced->baseline;
    bound.checks = (Checks){0};
    EACH (check, traced->decision.binding)
        VEC_PUSH(pool, &bound.checks, **check);
    const PromiseStanding *standings = standing_of_promises(pool, &bound, &traced->before);
    for (size_t i = 0; i < intent->promises.count; i++) {
        promises[i] =
            (PromiseTrace){.promise = &intent->promises.items[i], .state = standings[i].state};
        EACH (check, standings[i].checks)
            VEC_PUSH(pool, &promises[i].checks, (*check)->label.id);
    }
    return promises;
}

static void print_signed(Out *out, const Trace *trace, const char *what, const Stamp *stamp,
                         const char *words) {
    SCOPED_POOL(local);
    out_part(out, STYLE_PLAIN, "  %s %s, with the key %s", what, stamp_text(local, stamp),
             keys_name(trace->registry, &stamp->key));
    if (*words != '\0')
        out_part(out, STYLE_PLAIN, ": %s", text_flatten(local, words));
    out_gap(out);
}

static void print_rules(Out *out, const Trace *trace) {
    SCOPED_POOL(local);
    const Decision *decision = &trace->traced->decision;
    const Policy *policy = &trace->traced->baseline.policy;
    out_heading(out, "Rule");
    EACH (gate, policy->gates)
        if (derive_rests_on(policy, decision->request.gate, gate->name))
            out_line(out, STYLE_PLAIN, "  %s: %s", gate->name, gate_view_rule_text(local, gate));
    const char *demands = risk_text(local, decision);
    if (demands)
        out_line(out, STYLE_PLAIN, "  risk: %s", demands);
    if (decision->request.delivers.count > 0)
        out_line(out, STYLE_PLAIN, "  asked to deliver %s",
                 text_list(local, &decision->request.delivers));
}

static void print_approvals(Out *out, const Trace *trace) {
    SCOPED_POOL(local);
    const Decision *decision = &trace->traced->decision;
    out_heading(out, pool_printf(local, "Approval of baseline %s",
                                 digest_short(local, &decision->baseline)));
    if (!decision->backing)
        out_line(out, STYLE_PLAIN, "  none");
    else
        EACH (signer, decision->backing->signers)
            print_signed(out, trace, "approved", &signer->stamp, signer->note);
    if (decision->signoff)
        print_signed(out, trace, "signed off", &decision->signoff->stamp, "");
    if (decision->override)
        print_signed(out, trace, "overridden", &decision->override->stamp,
                     decision->override->reason);
}

static void print_evidence(Out *out, const Trace *trace, const Check *check) {
    SCOPED_POOL(local);
    const Finding *finding = decision_case_finding(trace->traced, check);
    const Standing standing = standing_of(&trace->traced->before, check);
    const bool has_passed = finding && finding->result == RESULT_PASS;
    out_part(out, has_passed ? STYLE_GOOD : STYLE_BAD, "  %-5s",
             finding ? RESULT_NAMES[finding->result] : "none");
    out_part(out, STYLE_BOLD, "  %s", check->label.id);
    if (check->statement)
        out_part(out, STYLE_PLAIN, "  %s", text_flatten(local, check->statement));
    out_line(out, STYLE_FAINT, " (%s)", text_list(local, &check->label.covers));
    if (finding)
        out_line(out, STYLE_FAINT,
                 "         %s, %s, %s; evidence %s by the key %s at %s (entry %" PRIu64 ")",
                 check->label.hidden ? "hidden" : "visible", STRENGTH_NAMES[check->label.strength],
                 ISOLATION_NAMES[finding->isolation], digest_short(local, &finding->evidence),
                 keys_name(trace->registry, &finding->key), clock_format(local, finding->time),
                 finding->seq);
    if (standing.reopening && !standing.failure)
        print_signed(out, trace, "       a failure was set aside", &standing.reopening->stamp,
                     standing.reopening->reason);
}

static void print_promises(Out *out, const DecisionCase *traced) {
    SCOPED_POOL(local);
    const PromiseTrace *promises = trace_promises(local, traced);
    out_heading(out, "Promises");
    for (size_t i = 0; i < traced->baseline.intent.promises.count; i++) {
        const PromiseTrace *row = &promises[i];
        out_part(out, promise_style(row->state), "  %-9s", PROMISE_STATE_NAMES[row->state]);
        out_part(out, STYLE_BOLD, "  %s", row->promise->id);
        out_part(out, STYLE_PLAIN, "  %s", row->promise->text);
        out_line(out, STYLE_FAINT, " (%s)",
                 row->checks.count > 0 ? text_list(local, &row->checks) : "no check of this gate");
    }
}

static void print_reasons(Out *out, const char *heading, const Reasons *reasons) {
    SCOPED_POOL(local);
    const WordedReasons worded = reasons_for_principal(local, reasons);
    reasons_view_print_section(out, heading, &worded);
}

static Verdict recorded_verdict(const Entry *entry) {
    if (entry->type == ENTRY_WARRANT)
        return VERDICT_GRANTED;
    if (entry->type == ENTRY_OVERRIDDEN)
        return VERDICT_OVERRIDDEN;
    return VERDICT_DENIED;
}

static bool is_against(const Incident *incident, const DecisionCase *traced) {
    const Target *target = &incident->against;
    return target->warrant > 0 && same(target->action, traced->action) &&
           digest_equal(&target->snapshot, &traced->snapshot);
}

static void print_aftermath(Out *out, const DecisionCase *traced, int64_t now) {
    SCOPED_POOL(local);
    EACH (incident, traced->now.incidents)
        if (is_against(incident, traced))
            out_line(out, STYLE_BAD, "  The incident %s is against it: %s", incident->id,
                     text_flatten(local, incident->description));
    EACH_EXTRA (extra)
        if (extra_views(extra)->print_why)
            extra_views(extra)->print_why(out, traced, now);
}

void why_print(Out *out, const Trace *trace) {
    SCOPED_POOL(local);
    const DecisionCase *traced = trace->traced;
    const Entry *entry = &traced->entry;
    const Verdict verdict = recorded_verdict(entry);
    out_part(out, STYLE_BOLD, "Entry %" PRIu64 ": %s of snapshot %s was ", entry->seq,
             traced->action,
             snapshot_text(local, &traced->snapshot, traced->decision.request.commit,
                           traced->decision.request.into));
    out_line(out, gate_view_style(verdict), "%s", VERDICT_NAMES[verdict]);
    out_line(out, STYLE_PLAIN, "  at %s, with the key %s", clock_format(local, entry->time),
             keys_name(trace->registry, &entry->key));
    if (traced->falsehood)
        out_line(out, STYLE_BAD, "  That is false: %s. The true argument follows.",
                 traced->falsehood);
    if (traced->withdrawal)
        out_line(out, STYLE_BAD, "  It no longer counts: %s",
                 text_flatten(local, traced->withdrawal));
    if (trace->loss)
        out_line(out, STYLE_BAD, "  Not all of its evidence is there: %s", trace->loss);
    print_aftermath(out, traced, trace->now);
    print_reasons(out, "Reasons", &traced->decision.reasons);
    print_rules(out, trace);
    print_approvals(out, trace);
    out_heading(out, "Evidence");
    EACH (check, traced->decision.binding)
        print_evidence(out, trace, *check);
    print_promises(out, traced);
    print_reasons(out, "Rebuttals", &traced->decision.rebuttals);
}

static json_t *signed_json(const Trace *trace, const Stamp *stamp, const char *words) {
    json_t *value = stamp_json(stamp);
    json_put(value, "signer", json_string(keys_name(trace->registry, &stamp->key)));
    json_put(value, "note", json_string(words));
    return value;
}

static json_t *finding_json(const Trace *trace, const Finding *finding) {
    SCOPED_POOL(local);
    if (!finding)
        return json_null();

    json_t *object = json_build("{}");
    json_put(object, "result", json_string(RESULT_NAMES[finding->result]));
    json_put(object, "cause", cause_json(finding->cause));
    json_put(object, "isolation", json_string(ISOLATION_NAMES[finding->isolation]));
    json_put(object, "entry", json_count(finding->seq));
    json_put(object, "time", json_string(clock_format(local, finding->time)));
    json_put(object, "signer", json_string(keys_name(trace->registry, &finding->key)));
    json_put(object, "evidence", json_string(finding->evidence.text));
    return object;
}

static json_t *evidence_json(const Trace *trace, const Check *check) {
    const CheckLabel *label = &check->label;

    json_t *object = json_build("{}");
    json_put(object, "check", json_string(label->id));
    json_put(object, "visibility", json_string(visibility_name(label->hidden)));
    json_put(object, "statement", json_text_or_null(check->statement));
    json_put(object, "covers", json_strings(&label->covers));
    json_put(object, "strength", json_string(STRENGTH_NAMES[label->strength]));
    json_put(object, "finding", finding_json(trace, decision_case_finding(trace->traced, check)));
    return object;
}

static json_t *promises_traced_json(const DecisionCase *traced) {
    SCOPED_POOL(local);
    const PromiseTrace *promises = trace_promises(local, traced);
    json_t *list = json_build("[]");
    for (size_t i = 0; i < traced->baseline.intent.promises.count; i++) {
        json_t *item = json_build("{}");
        json_put(item, "id", json_string(promises[i].promise->id));
        json_put(item, "text", json_string(promises[i].promise->text));
        json_put(item, "state", json_string(PROMISE_STATE_NAMES[promises[i].state]));
        json_put(item, "checks", json_strings(&promises[i].checks));
        json_push(list, item);
    }
    return list;
}

static void put_risk_and_aftermath(json_t *value, const Trace *trace) {
    const DecisionCase *traced = trace->traced;
    const Signoff *signoff = traced->decision.signoff;
    json_t *incidents = json_build("[]");
    EACH (incident, traced->now.incidents)
        if (is_against(incident, traced))
            json_push(incidents, json_string(incident->id));
    json_put(value, "classes", json_strings(&traced->decision.demands.classes));
    json_put(value, "signoff", signoff ? json_count(signoff->stamp.seq) : json_null());
    EACH_EXTRA (extra)
        if (extra_views(extra)->put_why)
            extra_views(extra)->put_why(value, traced, trace->now);
    json_put(value, "incidents", incidents);
}

json_t *why_json(const Trace *trace) {
    SCOPED_POOL(local);
    const DecisionCase *traced = trace->traced;
    const Entry *entry = &traced->entry;
    const Decision *decision = &traced->decision;
    const Override *override = decision->override;
    const WordedReasons reasons = reasons_for_principal(local, &decision->reasons);
    const WordedReasons rebuttals = reasons_for_principal(local, &decision->rebuttals);
    json_t *approvals = json_build("[]");
    json_t *evidence = json_build("[]");
    for (size_t i = 0; decision->backing && i < decision->backing->signers.count; i++) {
        const Approval *signer = &decision->backing->signers.items[i];
        json_push(approvals, signed_json(trace, &signer->stamp, signer->note));
    }
    EACH (check, decision->binding)
        json_push(evidence, evidence_json(trace, *check));

    json_t *value = json_build("{}");
    json_put(value, "entry", json_count(entry->seq));
    json_put(value, "time", json_string(clock_format(local, entry->time)));
    json_put(value, "signer", json_string(keys_name(trace->registry, &entry->key)));
    json_put(value, "action", json_string(traced->action));
    json_put(value, "snapshot", json_string(traced->snapshot.text));
    json_put(value, "commit", json_text_or_null(decision->request.commit));
    json_put(value, "baseline", json_string(decision->baseline.text));
    json_put(value, "verdict", json_string(VERDICT_NAMES[recorded_verdict(entry)]));
    json_put(value, "problem",
             json_text_or_null(traced->falsehood ? traced->falsehood : trace->loss));
    json_put(value, "withdrawn", json_text_or_null(traced->withdrawal));
    json_put(value, "rule", policy_gate_json(decision->request.gate));
    json_put(value, "approvals", approvals);
    json_put(value, "override",
             override ? signed_json(trace, &override->stamp, override->reason) : json_null());
    json_put(value, "evidence", evidence);
    json_put(value, "promises", promises_traced_json(traced));
    json_put(value, "reasons", reasons_view_json(&reasons));
    json_put(value, "rebuttals", reasons_view_json(&rebuttals));
    put_risk_and_aftermath(value, trace);
    return value;
}
