#include "report/gate.h"

#include "base/clock.h"
#include "gatekeeper/decision_entry.h"
#include "report/quote.h"

#include <inttypes.h>

const char *const GATE_STATES[] = {[VERDICT_DENIED] = "would deny",
                                   [VERDICT_OVERRIDDEN] = "overridden",
                                   [VERDICT_GRANTED] = "would grant"};

OpenGateView gate_view_open(Pool *pool, const Baseline *baseline, const Facts *facts,
                            const Decision *decision, uint64_t entry) {
    const Intent *intent = &baseline->intent;
    OpenGateView open = {
        .action = decision->request.gate->name,
        .snapshot = decision->snapshot,
        .commit = decision->request.commit,
        .into = decision->request.into,
        .delivers = decision->request.delivers,
        .verdict = decision->verdict,
        .entry = entry,
        .overridden_until = decision->override ? decision->override->until : 0,
        .reasons = reasons_for_builder(pool, intent, &decision->reasons),
        .rebuttals = reasons_for_builder(pool, intent, &decision->rebuttals),
        .unmet =
            promises_marked(pool, intent, reasons_unmet(pool, intent, &decision->reasons, false)),
    };
    EACH (check, decision->binding) {
        const CheckState state = standing_of(facts, *check).state;
        if ((*check)->label.hidden && state != CHECK_UNRUN)
            ++*(state == CHECK_PASSED ? &open.hidden.passed : &open.hidden.failed);
    }
    return open;
}

Style gate_view_style(Verdict verdict) {
    static const Style STYLES[] = {[VERDICT_DENIED] = STYLE_BAD,
                                   [VERDICT_OVERRIDDEN] = STYLE_WARNING,
                                   [VERDICT_GRANTED] = STYLE_GOOD};
    return STYLES[verdict];
}

const char *gate_view_rule_text(Pool *pool, const Gate *gate) {
    Buf text = buf_new(pool);
    buf_printf(&text, "checks %s; at least %s; isolation at least %s",
               text_list(pool, &gate->selectors), STRENGTH_NAMES[gate->min_strength],
               ISOLATION_NAMES[gate->min_isolation]);
    if (gate->cover_all_intent)
        buf_puts(&text, "; every promise covered");
    if (gate->require_regressions)
        buf_puts(&text, "; a check for every incident");
    if (gate->approvals > 1)
        buf_printf(&text, "; approved by %" PRIu64 " keys", gate->approvals);
    if (gate->max_attempts == ATTEMPTS_UNLIMITED)
        buf_puts(&text, "; any number of attempts");
    else if (gate->max_attempts > 0)
        buf_printf(&text, "; at most %s", text_count(pool, gate->max_attempts, "failed attempt"));
    if (gate->require_controls)
        buf_puts(&text, "; checks that pass their controls");
    if (gate->min_mutation_score.is_given)
        buf_printf(&text, "; a mutation score of at least %" PRIu64 "%%",
                   gate->min_mutation_score.value);
    if (gate->max_age > 0)
        buf_printf(&text, "; evidence at most %s old", clock_format_span(pool, gate->max_age));
    if (gate->after.count > 0)
        buf_printf(&text, "; after %s", text_list(pool, &gate->after));
    return text.data;
}

static const PinnedRun *bridged_run(const Ground *ground) {
    const PinnedRun *pinned = ground->pass->pinned;
    return pinned && pinned->bridge.text[0] != '\0' ? pinned : NULL;
}

/* The ledger has no count of a hidden check's tests, all of which cross. */
static void print_bridged(Out *out, const Decision *decision) {
    SCOPED_POOL(local);
    const char *heading = "bridge";
    EACH (ground, decision->grounds) {
        const PinnedRun *run = bridged_run(ground);
        const CheckLabel *label = &ground->check->label;
        if (!run)
            continue;
        const char *share = "all tests";
        if (!label->hidden)
            share = pool_printf(local, "%" PRIu64 " of %s", run->crossed,
                                text_count(local, run->crossed + run->uncrossed.count, "test"));
        out_label(out, heading);
        out_line(out, STYLE_PLAIN, "%s (%s): %s out of the code's reach", label->id,
                 text_list(local, &label->covers), share);
        heading = "";
    }
}

static json_t *bridged_json(const Decision *decision) {
    json_t *list = json_build("[]");
    EACH (ground, decision->grounds) {
        const PinnedRun *run = bridged_run(ground);
        const CheckLabel *label = &ground->check->label;
        if (!run)
            continue;
        json_t *crossed = label->hidden ? json_null() : json_count(run->crossed);
        json_push(list, json_build("{ss so so so}", "check", label->id, "promises",
                                   json_strings(&label->covers), "crossed", crossed, "shared",
                                   json_count(run->uncrossed.count)));
    }
    return list;
}

static void print_argument(Out *out, const Decision *decision) {
    SCOPED_POOL(local);
    const Strings *delivers = &decision->request.delivers;
    Strings grounds = {0};
    EACH (ground, decision->grounds)
        VEC_PUSH(local, &grounds,
                 pool_printf(local, "%s%s", ground->check->label.id,
                             ground->check->label.strength == STRENGTH_JUDGED ? " (judged)" : ""));
    out_gap(out);
    out_label(out, "claim");
    out_line(out, STYLE_PLAIN, "this snapshot keeps the promises that %s demands%s%s",
             decision->request.gate->name, delivers->count > 0 ? ", and delivers " : "",
             text_list(local, delivers));
    out_label(out, "grounds");
    out_line(out, STYLE_PLAIN, "%zu of %s passed%s%s", grounds.count,
             text_count(local, decision->binding.count, "check"), grounds.count > 0 ? ": " : "",
             text_list(local, &grounds));
    print_bridged(out, decision);
    out_label(out, "rule");
    out_line(out, STYLE_PLAIN, "%s", gate_view_rule_text(local, decision->request.gate));
    const char *demands = risk_text(local, decision);
    if (demands) {
        out_label(out, "risk");
        out_line(out, STYLE_PLAIN, "%s", demands);
    }
    out_label(out, "backing");
    if (!decision->backing)
        out_line(out, STYLE_PLAIN, "none");
    for (size_t i = 0; decision->backing && i < decision->backing->signers.count; i++) {
        if (i > 0)
            out_label(out, "");
        out_line(out, STYLE_PLAIN, "approved %s",
                 stamp_text(local, &decision->backing->signers.items[i].stamp));
    }
    out_label(out, "qualifier");
    out_line(out, STYLE_PLAIN, "%s",
             grounds.count > 0 ? STRENGTH_NAMES[decision->qualifier] : "none");
    if (decision->override) {
        out_label(out, "override");
        out_line(out, STYLE_PLAIN, "%s: %s", stamp_text(local, &decision->override->stamp),
                 text_flatten(local, decision->override->reason));
    }
}

static void print_notes(Out *out, const char *heading, const WordedReasons *notes) {
    if (notes->count == 0)
        return;
    out_gap(out);
    out_line(out, STYLE_BOLD, "%s", heading);
    reasons_view_print(out, 2, notes);
}

void gate_view_print(Out *out, const OpenGateView *open, const Decision *private) {
    static const char *const HEADLINES[] = {[VERDICT_DENIED] = "DENIED",
                                            [VERDICT_OVERRIDDEN] = "OVERRIDDEN",
                                            [VERDICT_GRANTED] = "GRANTED"};
    static const char *const RECORDS[] = {[VERDICT_DENIED] = "The denial is",
                                          [VERDICT_OVERRIDDEN] = "That is recorded in",
                                          [VERDICT_GRANTED] = "The warrant is"};
    SCOPED_POOL(local);
    const WordedReasons reasons =
        private ? reasons_for_principal(local, &private->reasons) : open->reasons;
    const WordedReasons rebuttals =
        private ? reasons_for_principal(local, &private->rebuttals) : open->rebuttals;
    out_part(out, gate_view_style(open->verdict), "%s", HEADLINES[open->verdict]);
    out_line(out, STYLE_PLAIN, "  %s, for snapshot %s", open->action,
             snapshot_text(local, &open->snapshot, open->commit, open->into));
    if (private)
        print_argument(out, private);
    else
        hidden_counts_print(out, open->hidden);
    print_notes(out, "Reasons", &reasons);
    promises_print(out, STYLE_BOLD, "Unmet promises", &open->unmet);
    print_notes(out, "Rebuttals", &rebuttals);
    out_gap(out);
    if (open->verdict == VERDICT_OVERRIDDEN)
        out_line(out, STYLE_WARNING,
                 "A principal lets this snapshot through until %s. It has no warrant.",
                 clock_format(local, open->overridden_until));
    if (open->is_dry_run)
        out_line(out, STYLE_PLAIN, "A dry run: nothing was recorded.");
    else if (open->entry == 0)
        out_line(out, STYLE_PLAIN, "Nothing was recorded.");
    else
        out_line(out, STYLE_PLAIN, "%s entry %" PRIu64 ".", RECORDS[open->verdict], open->entry);
}

json_t *gate_view_json(const OpenGateView *open, const Decision *private) {
    static const char *const ARGUMENT[] = {
        "claim",   "grounds", "rule",    "backing", "qualifier", "delivers", "override",
        "builder", "risk",    "signoff", "bond",    "edition",   "pinning"};
    SCOPED_POOL(local);
    const WordedReasons reasons =
        private ? reasons_for_principal(local, &private->reasons) : open->reasons;
    const WordedReasons rebuttals =
        private ? reasons_for_principal(local, &private->rebuttals) : open->rebuttals;
    json_t *value = json_build(
        "{ss ss* ss ss? sb sb so so so so so}", "action", open->action, "into", open->into,
        "snapshot", open->snapshot.text, "commit", open->commit, "granted",
        open->verdict == VERDICT_GRANTED, "overridden", open->verdict == VERDICT_OVERRIDDEN,
        "reasons", reasons_view_json(&reasons), "rebuttals", reasons_view_json(&rebuttals), "unmet",
        promises_json(&open->unmet), "hidden", hidden_counts_json(open->hidden), "entry",
        open->entry > 0 ? json_count(open->entry) : json_null());
    if (private) {
        const json_t *record = json_own(local, decision_json(private));
        for (size_t i = 0; i < LENGTH(ARGUMENT); i++)
            if (json_object_get(record, ARGUMENT[i]))
                json_put(value, ARGUMENT[i], json_incref(json_object_get(record, ARGUMENT[i])));
        json_put(value, "bridge", bridged_json(private));
    }
    return value;
}
