#include "report/why.h"

#include "base/clock.h"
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
        promises[i] = (PromiseTrace){&intent->promises.items[i], standings[i].state, {0}};
        EACH (check, standings[i].checks)
            VEC_PUSH(pool, &promises[i].checks, (*check)->label.id);
    }
    return promises;
}

static void print_heading(Out *out, const char *heading) {
    out_gap(out);
    out_line(out, STYLE_BOLD, "%s", heading);
}

static void print_signed(Out *out, const Trace *trace, const char *what, const Stamp *stamp,
                         const char *words) {
    SCOPED_POOL(local);
    out_line(out, STYLE_PLAIN, "  %s %s, with the key %s%s%s", what, stamp_text(local, stamp),
             keys_name(trace->roster, &stamp->key), *words ? ": " : "", text_flatten(local, words));
}

static void print_rules(Out *out, const Trace *trace) {
    SCOPED_POOL(local);
    const Decision *decision = &trace->traced->decision;
    const Policy *policy = &trace->traced->baseline.policy;
    print_heading(out, "Rule");
    EACH (gate, policy->gates)
        if (derive_rests_on(policy, decision->request.gate, gate->name))
            out_line(out, STYLE_PLAIN, "  %s: %s", gate->name, gate_view_rule_text(local, gate));
    const char *demands = risk_text(local, decision);
    if (demands)
        out_line(out, STYLE_PLAIN, "  risk: %s", demands);
    if (decision->request.delivers.count > 0)
        out_line(out, STYLE_PLAIN, "  asked to deliver %s",
                 text_list(local, &decision->request.delivers));
    print_heading(out, pool_printf(local, "Approval of baseline %s",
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
    out_part(out, finding && finding->result == RESULT_PASS ? STYLE_GOOD : STYLE_BAD, "  %-5s",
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
                 keys_name(trace->roster, &finding->key), clock_format(local, finding->time),
                 finding->seq);
    if (standing.reopening && !standing.failure)
        print_signed(out, trace, "       a failure was set aside", &standing.reopening->stamp,
                     standing.reopening->reason);
}

static void print_promises(Out *out, const DecisionCase *traced) {

    SCOPED_POOL(local);
    const PromiseTrace *promises = trace_promises(local, traced);
    print_heading(out, "Promises");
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
    const WordedReasons notes = reasons_for_principal(local, reasons);
    if (notes.count > 0)
        print_heading(out, heading);
    reasons_view_print(out, 2, &notes);
}

static Verdict recorded_verdict(const Entry *entry) {
    return entry->type == ENTRY_WARRANT      ? VERDICT_GRANTED
           : entry->type == ENTRY_OVERRIDDEN ? VERDICT_OVERRIDDEN
                                             : VERDICT_DENIED;
}

static bool is_against(const Incident *incident, const DecisionCase *traced) {
    const Target *target = &incident->against;
    return target->warrant > 0 && same(target->action, traced->action) &&
           digest_equal(&target->snapshot, &traced->snapshot);
}

static void print_sequel(Out *out, const DecisionCase *traced, int64_t now) {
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
             keys_name(trace->roster, &entry->key));
    if (traced->falsehood)
        out_line(out, STYLE_BAD, "  That is false: %s. The true argument follows.",
                 traced->falsehood);
    if (traced->withdrawal)
        out_line(out, STYLE_BAD, "  It no longer counts: %s",
                 text_flatten(local, traced->withdrawal));
    if (trace->loss)
        out_line(out, STYLE_BAD, "  Not all of its evidence is there: %s", trace->loss);
    print_sequel(out, traced, trace->now);
    print_reasons(out, "Reasons", &traced->decision.reasons);
    print_rules(out, trace);
    print_heading(out, "Evidence");
    EACH (check, traced->decision.binding)
        print_evidence(out, trace, *check);
    print_promises(out, traced);
    print_reasons(out, "Rebuttals", &traced->decision.rebuttals);
}

static json_t *signed_json(const Trace *trace, const Stamp *stamp, const char *words) {
    json_t *value = stamp_json(stamp);
    json_put(value, "signer", json_string(keys_name(trace->roster, &stamp->key)));
    json_put(value, "note", json_string(words));
    return value;
}

static json_t *evidence_json(const Trace *trace, const Check *check) {
    SCOPED_POOL(local);
    const Finding *finding = decision_case_finding(trace->traced, check);
    const CheckLabel *label = &check->label;
    json_t *result =
        finding ? json_build("{ss so ss so ss ss ss}", "result", RESULT_NAMES[finding->result],
                             "cause", cause_json(finding->cause), "isolation",
                             ISOLATION_NAMES[finding->isolation], "entry", json_count(finding->seq),
                             "time", clock_format(local, finding->time), "signer",
                             keys_name(trace->roster, &finding->key), "evidence",
                             finding->evidence.text)
                : json_null();
    return json_build("{ss ss ss? so ss so}", "check", label->id, "visibility",
                      visibility_name(label->hidden), "statement", check->statement, "covers",
                      json_strings(&label->covers), "strength", STRENGTH_NAMES[label->strength],
                      "finding", result);
}

static json_t *promises_traced_json(const DecisionCase *traced) {
    SCOPED_POOL(local);
    const PromiseTrace *promises = trace_promises(local, traced);
    json_t *list = json_build("[]");
    for (size_t i = 0; i < traced->baseline.intent.promises.count; i++)
        json_push(list, json_build("{ss ss ss so}", "id", promises[i].promise->id, "text",
                                   promises[i].promise->text, "state",
                                   PROMISE_STATE_NAMES[promises[i].state], "checks",
                                   json_strings(&promises[i].checks)));
    return list;
}

static json_t *with_risk(json_t *value, const Trace *trace) {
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
    return value;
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
    json_t *value = json_build(
        "{so ss ss ss ss ss? ss ss ss? ss? so so so so so so so}", "entry", json_count(entry->seq),
        "time", clock_format(local, entry->time), "signer", keys_name(trace->roster, &entry->key),
        "action", traced->action, "snapshot", traced->snapshot.text, "commit",
        decision->request.commit, "baseline", decision->baseline.text, "verdict",
        VERDICT_NAMES[recorded_verdict(entry)], "problem",
        traced->falsehood ? traced->falsehood : trace->loss, "withdrawn", traced->withdrawal,
        "rule", policy_gate_json(decision->request.gate), "approvals", approvals, "override",
        override ? signed_json(trace, &override->stamp, override->reason) : json_null(), "evidence",
        evidence, "promises", promises_traced_json(traced), "reasons", reasons_view_json(&reasons),
        "rebuttals", reasons_view_json(&rebuttals));
    return with_risk(value, trace);
}
