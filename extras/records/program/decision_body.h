/* A decision as the parts of a record's body: what was asked, under what, and why it came out so.
 *
 * Every byte here goes into records' IDs. If any changes, a store that was exported before gets all
 * of its records a second time. */
#pragma once

#include "extras/records/program/disclosure.h"
#include "extras/records/program/writer.h"

/* Gives `body` its decision, subject, under, evidence and because, and writes the blobs that those
 * name. Of `entry` only the number and the type are used. */
MUST_CHECK bool decision_body_fill(const Store *store, Writer *writer, const Entry *entry,
                                   const PublicDecision *decision, json_t *body, Error *error);
