#include "extras/page/program/page.h"

#include "extras/page/program/topics.h"

#include <inttypes.h>

const char *const TONE_MARKS[] = {
    [TONE_BAD] = "✕", [TONE_UNSURE] = "?", [TONE_GOOD] = "✓", [TONE_QUIET] = "–"};

Tone page_state_tone(PromiseState state) {
    return state == PROMISE_KEPT ? TONE_GOOD : state == PROMISE_BROKEN ? TONE_BAD : TONE_UNSURE;
}

const char *page_check_outcome(Pool *pool, const Row *row) {
    if (row->result == RESULT_ERROR)
        return pool_printf(pool, "%s ended in an %s", row->id,
                           result_text(pool, row->result, row->cause));
    return pool_printf(pool, "%s %s", row->id,
                       row->is_flaky                ? "both failed and passed"
                       : row->result == RESULT_PASS ? "passed"
                                                    : "failed");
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

static const char *explain(Pool *pool, const PromiseRow *row, bool is_for_builder) {
    const char *noun = is_for_builder ? "visible check" : "check";
    size_t failed = 0;
    Strings errored = {0};
    EACH (result, row->results)
        if (result->result != RESULT_PASS && result_stands(result->result, result->cause))
            failed++;
        else if (result->result != RESULT_PASS)
            VEC_PUSH(pool, &errored, result->id);
    if (row->is_undisclosed)
        return "No visible check covers it, and nothing found it broken.";
    if (row->state == PROMISE_KEPT)
        return row->results.count == 1
                   ? pool_printf(pool, "Its %s passed.", noun)
                   : pool_printf(pool, "Its %zu %ss passed.", row->results.count, noun);
    if (row->state == PROMISE_BROKEN)
        return failed == 0
                   ? "A hidden check found it broken."
                   : pool_printf(pool, "%s found it broken.", text_count(pool, failed, noun));
    if (row->unrun.count > 0)
        return pool_printf(pool, "Not run on this snapshot: %s.", text_list(pool, &row->unrun));
    if (errored.count > 0)
        return pool_printf(pool, "No result could be had from %s.", text_list(pool, &errored));
    return is_for_builder ? "Not all results of the hidden checks are known."
                          : "No check covers it.";
}

static PagePromise promise_of(Pool *pool, const PromiseRow *row, bool is_for_builder) {
    Buf reason = buf_new(pool);
    Strings judges = {0};
    bool is_unsandboxed = false;
    EACH (result, row->results) {
        is_unsandboxed |= result->isolation == ISOLATION_NONE;
        if (result->strength == STRENGTH_JUDGED)
            VEC_PUSH(pool, &judges, result->id);
    }
    buf_puts(&reason, explain(pool, row, is_for_builder));
    if (judges.count > 0)
        buf_printf(&reason, " Judged, which is an opinion, by %s.", text_list(pool, &judges));
    if (is_unsandboxed)
        buf_puts(&reason, " Checked without a sandbox.");
    if (row->is_pending)
        buf_puts(&reason, " It is pending, so no gate demands it yet.");
    return (PagePromise){row, status_state_name(row),
                         row->is_undisclosed ? TONE_QUIET : page_state_tone(row->state),
                         reason.data};
}

static const char *summarise(Pool *pool, const Page *page) {
    static const char *const STATES[] = {"broken", "unchecked", "kept", "undisclosed"};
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
    const char *last = names.items[--names.count];
    return names.count == 0 ? last
                            : pool_printf(pool, "%s %s %s", text_list(pool, &names), word, last);
}

static void pronounce(Pool *pool, Page *page) {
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
    page->tone = actions[TONE_GOOD].count == page->gates.count  ? TONE_GOOD
                 : actions[TONE_BAD].count == page->gates.count ? TONE_BAD
                                                                : TONE_UNSURE;
}

/* Unless a promise is broken, the summary does not explain a denial. */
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
    Argument gate = {open->action, GATE_STATES[open->verdict], TONES[open->verdict], .aside = ""};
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
    const PromiseRows *rows = private ? &private->promises : &open->promises;
    Page page = {.name = open->name,
                 .snapshot = snapshot_text(pool, &open->snapshot, open->commit, open->into),
                 .digest = open->snapshot,
                 .is_for_builder = !private,
                 .warning = WARNINGS[open->approval],
                 .check_quality = topics_of_check_quality(pool, open, private),
                 .incidents = topics_of_incidents(pool, open, private),
                 .questions =
                     topics_of_questions(pool, private ? &private->questions : &open->questions)};
    EACH (row, *rows)
        VEC_PUSH(pool, &page.promises, promise_of(pool, row, !private));
    for (size_t i = 0; i < open->gates.count; i++)
        VEC_PUSH(pool, &page.gates,
                 gate_of(pool, &open->gates.items[i], private ? &private->decisions[i] : NULL));
    page.summary = summarise(pool, &page);
    pronounce(pool, &page);
    page.warning = page.warning ? page.warning : find_obstacle(&page);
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

void page_add_warrant(Pool *pool, Page *page, const DecisionCase *warrant) {
    const bool is_present = digest_equal(&warrant->snapshot, &page->digest);
    const char *flaw = warrant->falsehood ? warrant->falsehood : warrant->withdrawal;
    Argument argument = {
        .action = warrant->action,
        .state = warrant->falsehood    ? "false"
                 : warrant->withdrawal ? "withdrawn"
                                       : "granted",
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
