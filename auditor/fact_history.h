/* The facts as they stood at each moment of a ledger, for deriving all of its decisions in one
 * pass. Those of a snapshot are held only until its last decision.
 *
 * Call fact_history_foresee for every line in a first pass. In a second pass, call
 * fact_history_derive for each decision and fact_history_add for each other entry. */
#pragma once

#include "auditor/derive.h"
#include "ledger/ledger.h"

typedef struct FactHistory FactHistory;

FactHistory *fact_history_new(Pool *pool, const Ledger *ledger);
void fact_history_foresee(FactHistory *history, const Line *line);

/* False if the entry's data is malformed. */
MUST_CHECK bool fact_history_add(FactHistory *history, const Line *line, const Entry *entry);

/* A decision derived again, with its inputs. Valid until the next call on the history. */
typedef struct {
    const Baseline *baseline;
    const Facts *facts;
    Derivation derivation;
} Rederivation;

/* Fails if the decision's baseline cannot be read. */
MUST_CHECK bool fact_history_derive(FactHistory *history, const Entry *entry,
                                    Rederivation *rederived, Error *error);
