/* Gherkin's feature files, in which each scenario is a promise. */
#pragma once

#include "base/buf.h"
#include "policy/intent/found_promises.h"

/* Appends the promises to `found`. On failure, those read so far are there too. `file` names the
 * text in errors. */
MUST_CHECK bool gherkin_read(Pool *pool, const char *file, const Buf *text, Founds *found,
                             Error *error);
/* The keyword that starts a scenario in the text's language. */
const char *gherkin_scenario_keyword(Pool *pool, const Buf *text);
