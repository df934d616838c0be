/* The facts as they stood at each moment of a ledger, for deriving all of its decisions in one
 * pass. Those of a snapshot are held only until its last decision.
 *
 * chronicle_foresee for each line; then chronicle_add or chronicle_derive for each entry. */
#pragma once

#include "auditor/derive.h"
#include "ledger/ledger.h"

typedef struct Chronicle Chronicle;

Chronicle *chronicle_new(Pool *pool, const Ledger *ledger);
void chronicle_foresee(Chronicle *chronicle, const Line *line);

/* False if the entry's data is malformed. */
MUST_CHECK bool chronicle_add(Chronicle *chronicle, const Line *line, const Entry *entry);

/* All of it lasts until the next call. */
typedef struct {
    const Baseline *baseline;
    const Facts *facts;
    Derivation derivation;
} Retrial;

/* Fails if the decision's baseline cannot be read. */
MUST_CHECK bool chronicle_derive(Chronicle *chronicle, const Entry *entry, Retrial *retrial,
                                 Error *error);
