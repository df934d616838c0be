/* The view of `warrant report`: each promise, each gate and the open incidents. */
#pragma once

#include "report/extra_views.h"
#include "report/gate.h"
#include "report/incidents.h"
#include "report/what_changed.h"

/* What the report is made from. */
typedef struct {
    const char *name;
    const Baseline *baseline;
    const Facts *facts;
    const char *const *words;  /* for each check: the output that decides it, unless it passed */
    const Decision *decisions; /* for each gate */
    const char *change;
} StatusSource;

typedef struct {
    const Promise *promise;
    PromiseState state;
    /* For a builder: no visible check covers it, and whether a hidden one does is not told. */
    bool is_undisclosed;
    bool is_pending;
    VEC(Row) results;
    Strings unrun;
} PromiseRow;

typedef VEC(PromiseRow) PromiseRows;

typedef struct {
    const char *id;
    Strings promises;
} OpenIncident;

typedef VEC(Question) Questions;

typedef struct {
    const char *name;
    Digest snapshot;
    const char *commit; /* or NULL */
    const char *into;   /* likewise */
    ApprovalState approval;
    PromiseRows promises; /* with visible checks only */
    HiddenCounts hidden;
    VEC(OpenGateView) gates;
    VEC(OpenIncident) incidents;
    Questions questions; /* of its change */
} OpenStatus;

typedef struct {
    PromiseRows promises;
    const Decision *decisions;
    IncidentRows incidents; /* the open ones */
    IncidentRows settled;   /* the others */
    Questions questions;
    const ControlRun *controls; /* NULL if there is none that counts */
    Scores scores;
} PrivateStatus;

OpenStatus status_open(Pool *pool, const StatusSource *source);
const PrivateStatus *status_private(Pool *pool, const StatusSource *source);
/* The IDs of a promise's judged checks that have a result. */
Strings status_judges(Pool *pool, const PromiseRow *row);
/* Whether any of a promise's results was had without a sandbox. */
bool status_is_unsandboxed(const PromiseRow *row);
/* "kept", "broken", "unchecked" or "undisclosed". */
const char *status_state_name(const PromiseRow *row);

/* In all of these, `private` is NULL for a builder. */
const PromiseRows *status_promises(const OpenStatus *open, const PrivateStatus *private);
const Questions *status_questions(const OpenStatus *open, const PrivateStatus *private);
/* The decision of the gate at that place in the policy; NULL for a builder. */
const Decision *status_decision(const PrivateStatus *private, size_t gate);
void status_print(Out *out, const OpenStatus *open, const PrivateStatus *private,
                  const WhatChanged *changes);
json_t *status_json(const OpenStatus *open, const PrivateStatus *private);
