#include "extras/page/program/page.h"

#include "extras/page/program/topics.h"

#include <inttypes.h>

const char *const TONE_MARKS[] = {
    [TONE_BAD] = "✕", [TONE_UNSURE] = "?", [TONE_GOOD] = "✓", [TONE_QUIET] = "–"};

Tone page_state_tone(PromiseState state) {
    static const Tone TONES[] = {
        [PROMISE_UNCHECKED] = TONE_UNSURE, [PROMISE_KEPT] = TONE_GOOD, [PROMISE_BROKEN] = TONE_BAD};
    return TONES[state];
}

const char *page_check_outcome(Pool *pool, const Row *row) {
    if (row->result == RESULT_ERROR)
        return pool_printf(pool, "%s ended in an %s", row->id,
                           result_text(pool, row->result, row->cause));
    if (row->is_flaky)
        return pool_printf(pool, "%s both failed and passed", row->id);
    if (row->result == RESULT_PASS)
        return pool_printf(pool, "%s passed", row->id);
    return pool_printf(pool, "%s failed", row->id);
}

const char *page_check_labels(Pool *pool, const Row *row) {
    return pool_printf(
        pool, "%s, %s, %s", row->is_hidden ? "hidden" : "visible", STRENGTH_NAMES[row->strength],
        row->isolation == ISOLATION_NONE ? "no sandbox" : ISOLATION_NAMES[row->isolation]);
}

const char *page_check_words(const Row *row) {
    if (row->result == RESULT_PASS || !row->words)
        return NULL;
    return *row->words ? row->words : "(it printed nothing)";
}

static const char *explain_kept(Pool *pool, const PromiseRow *row, const char *noun) {
    if (row->results.count == 1)
        return pool_printf(pool, "Its %s passed.", noun);
    return pool_printf(pool, "Its %zu %ss passed.", row->results.count, noun);
}

static const char *explain_broken(Pool *pool, const PromiseRow *row, const char *noun) {
    size_t failed = 0;
    EACH (result, row->results)
        if (result->result != RESULT_PASS && result_stands(result->result, result->cause))
            failed++;
    if (failed == 0)
        return "A hidden check found it broken.";
    return pool_printf(pool, "%s found it broken.", text_count(pool, failed, noun));
}

static const char *explain_unchecked(Pool *pool, const PromiseRow *row, bool is_for_builder) {
    if (row->unrun.count > 0)
        return pool_printf(pool, "Not run on this snapshot: %s.", text_list(pool, &row->unrun));

    Strings errored = {0};
    EACH (result, row->results)
        if (result->result != RESULT_PASS && !result_stands(result->result, result->cause))
            VEC_PUSH(pool, &errored, result->id);
    if (errored.count > 0)
        return pool_printf(pool, "No result could be had from %s.", text_list(pool, &errored));
    if (is_for_builder)
        return "Not all results of the hidden checks are known.";
    return "No check covers it.";
}

static const char *explain(Pool *pool, const PromiseRow *row, bool is_for_builder) {
    const char *noun = is_for_builder ? "visible check" : "check";
    if (row->is_undisclosed)
        return "No visible check covers it, and nothing found it broken.";
    if (row->state == PROMISE_KEPT)
        return explain_kept(pool, row, noun);
    if (row->state == PROMISE_BROKEN)
        return explain_broken(pool, row, noun);
    return explain_unchecked(pool, row, is_for_builder);
}

static PagePromise promise_of(Pool *pool, const PromiseRow *row, bool is_for_builder) {
    Buf reason = buf_new(pool);
    const Strings judges = status_judges(pool, row);
    buf_puts(&reason, explain(pool, row, is_for_builder));
    if (judges.count > 0)
        buf_printf(&reason, " Judged, which is an opinion, by %s.", text_list(pool, &judges));
    if (status_is_unsandboxed(row))
        buf_puts(&reason, " Checked without a sandbox.");
    if (row->is_pending)
        buf_puts(&reason, " It is pending, so no gate demands it yet.");
    return (PagePromise){.row = row,
                         .state = status_state_name(row),
                         .tone = row->is_undisclosed ? TONE_QUIET : page_state_tone(row->state),
                         .reason = reason.data};
}

static const char *summarise(Pool *pool, const Page *page) {
    static const char *const STATES[] = {[TONE_BAD] = "broken",
                                         [TONE_UNSURE] = "unchecked",
                                         [TONE_GOOD] = "kept",
                                         [TONE_QUIET] = "undisclosed"};
    size_t counts[LENGTH(STATES)] = {0};
    Strings parts = {0};
    EACH (promise, page->promises)
        counts[promise->tone]++;
    for (size_t tone = 0; tone < LENGTH(STATES); tone++)
        if (counts[tone] > 0)
            VEC_PUSH(pool, &parts, pool_printf(pool, "%zu %s", counts[tone], STATES[tone]));
    if (counts[TONE_GOOD] == page->promises.count)
        return "Every promise is kept.";
    return pool_printf(pool, "Of %s: %s.", text_count(pool, page->promises.count, "promise"),
                       strings_join(pool, &parts, ", "));
}

/* "merge, deploy or release". */
static const char *list_with(Pool *pool, Strings names, const char *word) {
    const char *last = names.items[names.count - 1];
    if (names.count == 1)
        return last;
    names.count--;
    return pool_printf(pool, "%s %s %s", text_list(pool, &names), word, last);
}

static void set_verdict(Pool *pool, Page *page) {
    Strings actions[TONE_QUIET + 1] = {0};
    Strings sentences = {0};
    EACH (gate, page->gates)
        VEC_PUSH(pool, &actions[gate->tone], gate->action);
    if (actions[TONE_GOOD].count > 0)
        VEC_PUSH(pool, &sentences,
                 pool_printf(pool, "Ready for %s.", list_with(pool, actions[TONE_GOOD], "and")));
    if (actions[TONE_UNSURE].count > 0)
        VEC_PUSH(pool, &sentences,
                 pool_printf(pool, "Overridden for %s, with no warrant.",
                             list_with(pool, actions[TONE_UNSURE], "and")));
    if (actions[TONE_BAD].count > 0)
        VEC_PUSH(pool, &sentences,
                 pool_printf(pool, "Not ready for %s.", list_with(pool, actions[TONE_BAD], "or")));
    page->verdict = strings_join(pool, &sentences, " ");
    if (actions[TONE_GOOD].count == page->gates.count)
        page->tone = TONE_GOOD;
    else if (actions[TONE_BAD].count == page->gates.count)
        page->tone = TONE_BAD;
    else
        page->tone = TONE_UNSURE;
}

/* The first reason of a denial, or NULL if a broken promise in the summary explains it already. */
static const char *find_obstacle(const Page *page) {
    EACH (promise, page->promises)
        if (promise->tone == TONE_BAD && !promise->row->is_pending)
            return NULL;
    EACH (gate, page->gates)
        if (gate->tone == TONE_BAD && gate->reasons.count > 0)
            return gate->reasons.items[0];
    return NULL;
}

static Argument gate_of(Pool *pool, const OpenGateView *open, const Decision *private) {
    static const Tone TONES[] = {[VERDICT_DENIED] = TONE_BAD,
                                 [VERDICT_OVERRIDDEN] = TONE_UNSURE,
                                 [VERDICT_GRANTED] = TONE_GOOD};
    Argument gate = {.action = open->action,
                     .state = GATE_STATES[open->verdict],
                     .tone = TONES[open->verdict],
                     .aside = ""};
    if (open->verdict == VERDICT_OVERRIDDEN)
        gate.aside = pool_printf(pool, "A principal lets this snapshot through until %s.",
                                 topics_time(pool, open->overridden_until));
    if (private)
        topics_argue(pool, private, &gate);
    else
        topics_argue_openly(pool, open, &gate);
    return gate;
}

Page page_of(Pool *pool, const OpenStatus *open, const PrivateStatus *private) {
    static const char *const WARNINGS[APPROVAL_CURRENT + 1] = {
        [APPROVAL_NONE] = "The intent, checks and policy are not approved. Every gate denies until "
                          "a principal runs `warrant approve`.",
        [APPROVAL_STALE] = "The intent, checks or policy have changed since they were approved. "
                           "Every gate denies until a principal runs `warrant approve`."};
    const PromiseRows *rows = status_promises(open, private);
    Page page = {.name = open->name,
                 .snapshot = snapshot_text(pool, &open->snapshot, open->commit, open->into),
                 .digest = open->snapshot,
                 .is_for_builder = !private,
                 .warning = WARNINGS[open->approval],
                 .check_quality = topics_of_check_quality(pool, open, private),
                 .incidents = topics_of_incidents(pool, open, private),
                 .questions = topics_of_questions(pool, status_questions(open, private))};
    EACH (row, *rows)
        VEC_PUSH(pool, &page.promises, promise_of(pool, row, !private));
    for (size_t i = 0; i < open->gates.count; i++)
        VEC_PUSH(pool, &page.gates,
                 gate_of(pool, &open->gates.items[i], status_decision(private, i)));
    page.summary = summarise(pool, &page);
    set_verdict(pool, &page);
    if (!page.warning)
        page.warning = find_obstacle(&page);
    return page;
}

void page_add_timeline(Pool *pool, Page *page, const Baseline *baseline, const Timeline *timeline) {
    page->attempts_left_out = timeline->left_out;
    EACH (examined, timeline->snapshots) {
        SCOPED_POOL(local);
        const Facts *facts = &examined->facts;
        const PromiseStanding *standings = standing_of_promises(local, baseline, facts);
        const PageAttempt attempt = {
            .number = timeline->left_out + page->attempts.count + 1,
            .snapshot = digest_short(pool, &facts->snapshot),
            .time = topics_time(pool, examined->time),
            .entry = examined->seq,
            .is_present = digest_equal(&facts->snapshot, &page->digest),
            .states = pool_alloc(pool, page->promises.count, sizeof(PromiseState))};
        for (size_t i = 0; i < page->promises.count; i++)
            attempt.states[i] = standings[i].state;
        VEC_PUSH(pool, &page->attempts, attempt);
    }
}

static const char *warrant_state(const DecisionCase *warrant) {
    if (warrant->falsehood)
        return "false";
    if (warrant->withdrawal)
        return "withdrawn";
    return "granted";
}

void page_add_warrant(Pool *pool, Page *page, const DecisionCase *warrant) {
    const bool is_present = digest_equal(&warrant->snapshot, &page->digest);
    const char *flaw = warrant->falsehood ? warrant->falsehood : warrant->withdrawal;
    Argument argument = {
        .action = warrant->action,
        .state = warrant_state(warrant),
        .tone = flaw ? TONE_BAD : TONE_GOOD,
        .aside =
            pool_printf(pool, "Entry %" PRIu64 " of %s, for %s snapshot, %s.", warrant->entry.seq,
                        topics_time(pool, warrant->entry.time), is_present ? "this" : "another",
                        snapshot_text(pool, &warrant->snapshot, warrant->decision.request.commit,
                                      warrant->decision.request.into))};
    topics_argue(pool, &warrant->decision, &argument);
    if (flaw)
        VEC_PUSH(pool, &argument.reasons, text_flatten(pool, flaw));
    VEC_PUSH(pool, &page->warrants, argument);
}
