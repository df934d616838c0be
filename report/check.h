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
} Overview;

Overview overview_make(Pool *pool, const Project *project, const Facts *facts,
                       const char *workspace);
void overview_print(Out *out, const Overview *overview);
void overview_print_warnings(Out *out, const Overview *overview);
json_t *overview_json(const Overview *overview);
/* "9 promises, 7 checks (2 visible, 5 hidden), 2 gates". */
const char *overview_size(Pool *pool, const Baseline *baseline);
