/* What a snapshot changes against its base, and what of it waits for a principal. */
#pragma once

#include "examiner/reference/pin_review.h"
#include "gatekeeper/decision.h"
#include "report/output.h"

typedef struct {
    const char *cause;
    const char *command;
} Need;

typedef struct {
    const PinReview *review; /* NULL without a reference, or with a problem */
    const char *problem;     /* why the changes cannot be shown, or NULL */
    VEC(Need) needs;
} WhatChanged;

typedef struct {
    const Decision *decisions;
    size_t count;
    const char *source; /* the options that name the snapshot again, each after a space */
    bool is_for_builder;
} NeedsOptions;

void what_changed_add_needs(Pool *pool, const NeedsOptions *options, WhatChanged *changes);
void what_changed_print(Out *out, const WhatChanged *changes);
/* Adds `changes` and `needs` to an object. */
void what_changed_put(json_t *object, const WhatChanged *changes);
