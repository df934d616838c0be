/* A decision's reasons and rebuttals, in words. */
#pragma once

#include "gatekeeper/decision.h"
#include "report/shared_rows.h"

typedef struct {
    const char *code;
    const char *message;
    const char *gate; /* these four may be NULL or empty */
    const char *check;
    const char *incident;
    Strings promises;
} WordedReason;

typedef VEC(WordedReason) WordedReasons;

WordedReasons reasons_for_principal(Pool *pool, const Reasons *reasons);
/* Reasons about hidden checks are merged until they tell only which promises were found unmet.
 * Rebuttals that would show where the hidden checks are thin are left out. */
WordedReasons reasons_for_builder(Pool *pool, const Intent *intent, const Reasons *reasons);
/* For each promise, whether a check's result among the reasons leaves it unmet. */
bool *reasons_unmet(Pool *pool, const Intent *intent, const Reasons *reasons, bool only_hidden);

/* The message as it is shown to a reader. */
const char *reasons_view_message(Pool *pool, const WordedReason *reason);
void reasons_view_print(Out *out, int indent, const WordedReasons *worded);
/* Prints the reasons under a heading, or nothing if there are none. */
void reasons_view_print_section(Out *out, const char *heading, const WordedReasons *worded);
json_t *reasons_view_json(const WordedReasons *worded);
