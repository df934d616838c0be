/* The report in plain words, for those who read no code. page.c finds the words, and each format
 * only lays them out. A builder's page is made from an OpenStatus alone, and has no past. */
#pragma once

#include "auditor/decision_case.h"
#include "extras/page/program/argument.h"
#include "extras/page/program/timeline.h"
#include "report/status.h"

typedef struct {
    const PromiseRow *row;
    const char *state;
    Tone tone;
    const char *reason;
} PagePromise;

/* One examined snapshot, which is a column in the grid of promises and attempts. */
typedef struct {
    size_t number;
    const char *snapshot;
    const char *time;
    uint64_t entry;
    bool is_present;
    PromiseState *states; /* for each promise */
} PageAttempt;

typedef struct {
    const char *name;
    const char *snapshot;
    Digest digest;
    bool is_for_builder;
    Tone tone;
    const char *verdict;
    const char *summary;
    const char *warning; /* what else stands in the way, or NULL */
    VEC(PagePromise) promises;
    Topics needs;
    Topics changes;
    Topics check_quality;
    Topics incidents;
    Topics questions;
    Arguments gates;

    VEC(PageAttempt) attempts;
    size_t attempts_left_out;
    Arguments warrants;
    Topics tracks;
} Page;

/* `private` is NULL for a builder. */
Page page_of(Pool *pool, const OpenStatus *open, const PrivateStatus *private);
void page_add_timeline(Pool *pool, Page *page, const Baseline *baseline, const Timeline *timeline);
void page_add_warrant(Pool *pool, Page *page, const DecisionCase *warrant);

/* "H2 failed", and how it ran: "hidden, tested, split". */
const char *page_check_outcome(Pool *pool, const Row *row);
const char *page_check_labels(Pool *pool, const Row *row);
/* What a check that has not passed printed, or NULL. */
const char *page_check_words(const Row *row);

/* A mark for each tone, so that no meaning rests on colour alone. */
extern const char *const TONE_MARKS[];
Tone page_state_tone(PromiseState state);

void page_print_html(Out *out, const Page *page);
void page_print_markdown(Out *out, const Page *page);
void page_print_junit(Out *out, const Page *page);
