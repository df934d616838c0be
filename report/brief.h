/* The builder's instructions, in Markdown. A Brief has nothing of the hidden checks. */
#pragma once

#include "report/shared_rows.h"

typedef struct {
    const char *name;
    const char *text; /* NULL if it is too large, or not text */
} BriefFile;

typedef struct {
    const char *name;
    const Intent *intent;
    Promises pending;
    VEC(Check) visible;
    VEC(BriefFile) files;
    Strings gates;
    Strings exclude;
    Strings setup;
    const char *contract; /* or NULL */
    uint64_t max_attempts;
    bool has_risk;
    bool can_download; /* some step of setup has the network */
} Brief;

/* Reads the visible checks' files. */
MUST_CHECK bool brief_make(Pool *pool, const char *name, const Baseline *baseline,
                           const Facts *facts, Brief *brief, Error *error);
const char *brief_text(Pool *pool, const Brief *brief);
json_t *brief_json(const Brief *brief);
