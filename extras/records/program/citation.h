/* A visible check's run, as one of a record's reasons.
 *
 * The format's runtime "cmd@v1" claims that one command ran in isolation, and that its exit status
 * is the verdict. Any run for which that claim is not the whole truth is told in prose. */
#pragma once

#include "extras/records/program/disclosure.h"
#include "extras/records/program/writer.h"

json_t *citation_prose(const char *text);
/* Adds the reason to the list `because`, and what it cites to the exported store. */
MUST_CHECK bool citation_add(const Store *store, Writer *writer, const PublicDecision *decision,
                             const OpenRun *run, json_t *because, Error *error);
