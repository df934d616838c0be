/* The facts as they stood at each moment of a ledger, for deriving all of its decisions in one
 * pass. Those of a snapshot are held only until its last decision.
 *
 * fact_history_foresee for each line; then fact_history_add or fact_history_derive for each entry.
 */
#pragma once

#include "auditor/derive.h"
#include "ledger/ledger.h"

typedef struct FactHistory FactHistory;

FactHistory *fact_history_new(Pool *pool, const Ledger *ledger);
void fact_history_foresee(FactHistory *fact_history, const Line *line);

/* False if the entry's data is malformed. */
MUST_CHECK bool fact_history_add(FactHistory *fact_history, const Line *line, const Entry *entry);

/* All of it lasts until the next call. */
typedef struct {
    const Baseline *baseline;
    const Facts *facts;
    Derivation derivation;
} Rederivation;

/* Fails if the decision's baseline cannot be read. */
MUST_CHECK bool fact_history_derive(FactHistory *fact_history, const Entry *entry,
                                    Rederivation *rederived, Error *error);
