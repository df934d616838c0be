/* What an extra adds to the views of the core's commands. Each member may be NULL.
 *
 * Only the members for `quote` reach a builder. */
#pragma once

#include "auditor/decision_case.h"
#include "report/output.h"

/* A measure of how well the checks check. */
typedef struct {
    const char *title;    /* "Mutation score" */
    const char *question; /* that it answers, for those who read no code */
    const char *command;  /* that measures it */
    const char *key;      /* in JSON */

    const char *text; /* NULL if it has not been measured for this snapshot */
    json_t *value;    /* likewise; it belongs to the pool */
    Stamp stamp;
} Score;

typedef VEC(Score) Scores;

/* Some sentences under a label, which a few words explain. */
typedef struct {
    const char *label;
    const char *gloss;
    Strings lines;
    const char *quotation; /* or NULL */
} Topic;

typedef VEC(Topic) Topics;

typedef struct ExtraViews {
    /* `report`, in every format. */
    Score (*score)(Pool *pool, const Baseline *baseline, const Facts *facts);
    /* `report --format html`: a topic for each builder. The ledger is open. */
    bool (*add_track_records)(Pool *pool, const Ledger *ledger, const Policy *policy,
                              const Facts *facts, Topics *topics, Error *error);

    /* `check`, after the classes of risk. */
    void (*print_policy)(Out *out, const Policy *policy);
    /* `gate`, in the line on the change's risk. */
    void (*add_to_risk_line)(Buf *line, const Decision *decision);
    void (*print_quote)(Out *out, const Decision *decision);
    void (*put_quote)(json_t *value, const Decision *decision);
    /* `why`, on what has become of a decision. */
    void (*print_why)(Out *out, const DecisionCase *traced, int64_t now);
    void (*put_why)(json_t *value, const DecisionCase *traced, int64_t now);
    /* `incident add`. The facts have followed its entry. */
    void (*print_incident)(Out *out, const Facts *facts, uint64_t entry);
} ExtraViews;

/* Never NULL: an extra without views, or one that was left out, has only NULL members. */
const ExtraViews *extra_views(ExtraId extra);
