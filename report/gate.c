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
            hidden_counts_add(&open.hidden, state == CHECK_PASSED);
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

const char *gate_view_grounds_text(Pool *pool, const Decision *decision) {
    Strings ids = {0};
    EACH (ground, decision->grounds) {
        const CheckLabel *label = &ground->check->label;
        if (label->strength == STRENGTH_JUDGED)
            VEC_PUSH(pool, &ids, pool_printf(pool, "%s (judged)", label->id));
        else
            VEC_PUSH(pool, &ids, label->id);
    }
    return pool_printf(pool, "%zu of %s passed%s", ids.count,
                       text_count(pool, decision->binding.count, "check"),
                       list_after(pool, ": ", &ids));
}

WordedReasons gate_view_reasons(Pool *pool, const OpenGateView *open, const Decision *private) {
    if (private)
        return reasons_for_principal(pool, &private->reasons);
    return open->reasons;
}

static WordedReasons rebuttals_to_show(Pool *pool, const OpenGateView *open,
                                       const Decision *private) {
    if (private)
        return reasons_for_principal(pool, &private->rebuttals);
    return open->rebuttals;
}

/* NULL unless the ground's check ran across the bridge. */
static const PinnedRun *bridged_run(const Ground *ground) {
    const PinnedRun *pinned = ground->pass->pinned;
    if (!pinned || pinned->bridge.text[0] == '\0')
        return NULL;
    return pinned;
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
        const char *crossed = "all tests";
        if (!label->hidden)
            crossed = pool_printf(local, "%" PRIu64 " of %s", run->crossed,
                                  text_count(local, run->crossed + run->uncrossed.count, "test"));
        out_label(out, heading);
        out_line(out, STYLE_PLAIN, "%s (%s): %s out of the code's reach", label->id,
                 text_list(local, &label->covers), crossed);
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

        json_t *item = json_build("{}");
        json_put(item, "check", json_string(label->id));
        json_put(item, "promises", json_strings(&label->covers));
        json_put(item, "crossed", crossed);
        json_put(item, "shared", json_count(run->uncrossed.count));
        json_push(list, item);
    }
    return list;
}

static void print_grounds(Out *out, const Decision *decision) {
    SCOPED_POOL(local);
    out_label(out, "grounds");
    out_line(out, STYLE_PLAIN, "%s", gate_view_grounds_text(local, decision));
    print_bridged(out, decision);
}

static void print_backing(Out *out, const Decision *decision) {
    SCOPED_POOL(local);
    out_label(out, "backing");
    if (!decision->backing) {
        out_line(out, STYLE_PLAIN, "none");
        return;
    }
    EACH (signer, decision->backing->signers) {
        if (signer != decision->backing->signers.items)
            out_label(out, "");
        out_line(out, STYLE_PLAIN, "approved %s", stamp_text(local, &signer->stamp));
    }
}

static void print_argument(Out *out, const Decision *decision) {
    SCOPED_POOL(local);
    const Request *request = &decision->request;
    out_gap(out);
    out_label(out, "claim");
    out_line(out, STYLE_PLAIN, "this snapshot keeps the promises that %s demands%s",
             request->gate->name, list_after(local, ", and delivers ", &request->delivers));
    print_grounds(out, decision);
    out_field(out, "rule", gate_view_rule_text(local, request->gate));

    const char *risk = risk_text(local, decision);
    if (risk)
        out_field(out, "risk", risk);
    print_backing(out, decision);

    const bool has_grounds = decision->grounds.count > 0;
    out_field(out, "qualifier", has_grounds ? STRENGTH_NAMES[decision->qualifier] : "none");
    if (decision->override) {
        out_label(out, "override");
        out_line(out, STYLE_PLAIN, "%s: %s", stamp_text(local, &decision->override->stamp),
                 text_flatten(local, decision->override->reason));
    }
}

void gate_view_print(Out *out, const OpenGateView *open, const Decision *private) {
    static const char *const HEADLINES[] = {[VERDICT_DENIED] = "DENIED",
                                            [VERDICT_OVERRIDDEN] = "OVERRIDDEN",
                                            [VERDICT_GRANTED] = "GRANTED"};
    static const char *const RECORDS[] = {[VERDICT_DENIED] = "The denial is",
                                          [VERDICT_OVERRIDDEN] = "That is recorded in",
                                          [VERDICT_GRANTED] = "The warrant is"};
    SCOPED_POOL(local);
    const WordedReasons reasons = gate_view_reasons(local, open, private);
    const WordedReasons rebuttals = rebuttals_to_show(local, open, private);

    out_part(out, gate_view_style(open->verdict), "%s", HEADLINES[open->verdict]);
    out_line(out, STYLE_PLAIN, "  %s, for snapshot %s", open->action,
             snapshot_text(local, &open->snapshot, open->commit, open->into));
    if (private)
        print_argument(out, private);
    else
        hidden_counts_print(out, open->hidden);
    reasons_view_print_section(out, "Reasons", &reasons);
    promises_print(out, STYLE_BOLD, "Unmet promises", &open->unmet);
    reasons_view_print_section(out, "Rebuttals", &rebuttals);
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

/* Copies the argument from the decision as the ledger records it. */
static void put_argument(json_t *object, const Decision *decision) {
    static const char *const KEYS[] = {"claim",    "grounds",  "rule",    "backing", "qualifier",
                                       "delivers", "override", "builder", "risk",    "signoff",
                                       "bond",     "edition",  "pinning"};
    SCOPED_POOL(local);
    const json_t *record = json_own(local, decision_json(decision));
    for (size_t i = 0; i < LENGTH(KEYS); i++) {
        json_t *member = json_object_get(record, KEYS[i]);
        if (member)
            json_put(object, KEYS[i], json_incref(member));
    }
    json_put(object, "bridge", bridged_json(decision));
}

json_t *gate_view_json(const OpenGateView *open, const Decision *private) {
    SCOPED_POOL(local);
    const WordedReasons reasons = gate_view_reasons(local, open, private);
    const WordedReasons rebuttals = rebuttals_to_show(local, open, private);

    json_t *object = json_build("{}");
    json_put(object, "action", json_string(open->action));
    if (open->into)
        json_put(object, "into", json_string(open->into));
    json_put(object, "snapshot", json_string(open->snapshot.text));
    json_put(object, "commit", json_text_or_null(open->commit));
    json_put(object, "granted", json_boolean(open->verdict == VERDICT_GRANTED));
    json_put(object, "overridden", json_boolean(open->verdict == VERDICT_OVERRIDDEN));
    json_put(object, "reasons", reasons_view_json(&reasons));
    json_put(object, "rebuttals", reasons_view_json(&rebuttals));
    json_put(object, "unmet", promises_json(&open->unmet));
    json_put(object, "hidden", hidden_counts_json(open->hidden));
    json_put(object, "entry", entry_number_json(open->entry));
    if (private)
        put_argument(object, private);
    return object;
}
