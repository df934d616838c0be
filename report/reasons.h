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
} Note;

typedef VEC(Note) Notes;

Notes notes_for_principal(Pool *pool, const Reasons *reasons);
/* Remarks on hidden checks are merged until they tell only which promises were found unmet. Those
 * that would show where the hidden checks are thin are left out. */
Notes notes_for_builder(Pool *pool, const Intent *intent, const Reasons *reasons);
/* For each promise, whether a check's result among the reasons leaves it unmet. */
bool *notes_unmet(Pool *pool, const Intent *intent, const Reasons *reasons, bool only_hidden);

/* The message as it is shown to a reader. */
const char *note_text(Pool *pool, const Note *note);
void notes_print(Out *out, int indent, const Notes *notes);
json_t *notes_json(const Notes *notes);
