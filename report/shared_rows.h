/* What the views of verify, gate and report have in common.
 *
 * Each of those views is made from two structs. The open struct is all that a builder may know:
 * hidden checks are in it only as a HiddenCounts and as promises found unmet. The private struct
 * holds the rest, and is never built for a builder. */
#pragma once

#include "gatekeeper/check_standing.h"
#include "report/output.h"

typedef struct {
    size_t passed;
    size_t failed;
} HiddenCounts;

typedef VEC(const Promise *) Promises;

/* One check's result. */
typedef struct {
    const char *id;
    const char *statement;
    Strings covers;
    bool is_hidden;
    Strength strength;
    Isolation isolation;
    Result result;
    Cause cause;
    const char *words; /* its output, cleaned; NULL if it was not read */
    bool has_secrets;  /* then its words are not for a builder */
    bool is_pending;
    bool is_flaky;
    const char *tally; /* of its trials or cases, or NULL */
} Row;

/* The result is for the caller to fill in. */
Row row_for(Pool *pool, const Check *check);
/* Replaces the output of a check that has secrets. Call it for each row of an open view. */
void row_withhold_secrets(Row *row);
#define WITHHELD_WORDS "(its output is not for the builder, since it has secrets)\n"
/* A line for the check, and under it its words if it did not pass. */
void row_print(Out *out, int indent, int id_width, const Row *row);
json_t *row_json(const Row *row);

Promises promises_marked(Pool *pool, const Intent *intent, const bool *marks);
Strings promises_ids(Pool *pool, const Promises *promises);
json_t *promises_json(const Promises *promises);
/* Under a heading, each with its text. Nothing if there are none. */
void promises_print(Out *out, Style style, const char *heading, const Promises *promises);

void hidden_counts_add(HiddenCounts *counts, bool has_passed);
json_t *hidden_counts_json(HiddenCounts counts);
/* Prints nothing if no hidden check has a result. */
void hidden_counts_print(Out *out, HiddenCounts counts);
/* Warns that every gate denies, unless the approval is current. */
void approval_warn(Out *out, ApprovalState state);
/* `lead` and then the items, or "" if there are none. */
const char *list_after(Pool *pool, const char *lead, const Strings *items);
/* The first digits of a snapshot's digest, and of its commit's ID if it has one. */
const char *snapshot_text(Pool *pool, const Digest *snapshot, const char *commit, const char *into);
/* "pass", or "error (timeout)". */
const char *result_text(Pool *pool, Result result, Cause cause);
/* A command as it could be typed. */
const char *command_text(Pool *pool, const Strings *command);
/* "by NAME at TIME (entry N)". */
const char *stamp_text(Pool *pool, const Stamp *stamp);
/* The members "entry", "time" and "by". */
json_t *stamp_json(const Stamp *stamp);
/* The number of an entry, or null for 0, which no entry has. */
json_t *entry_number_json(uint64_t seq);
Style promise_style(PromiseState state);
