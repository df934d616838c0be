/* The view of `warrant check`: coverage, separation and approval. For the principal only. */
#pragma once

#include "policy/project.h"
#include "report/shared_rows.h"

typedef struct {
    const Project *project;
    const Facts *facts;
    const char *workspace; /* that separation was checked against, or NULL */
    const PromiseStanding *promises;
    const bool *pending;
    Strings warnings;
} CheckView;

CheckView check_view_make(Pool *pool, const Project *project, const Facts *facts,
                          const char *workspace);
void check_view_print(Out *out, const CheckView *view);
void check_view_print_warnings(Out *out, const CheckView *view);
json_t *check_view_json(const CheckView *view);
/* "9 promises, 7 checks (2 visible, 5 hidden), 2 gates". */
const char *check_view_size(Pool *pool, const Baseline *baseline);
