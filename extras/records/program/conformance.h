/* The candidate's side of "warrant-conformance/1", by which the format's pack of vectors questions
 * the same code that verifies stores. */
#pragma once

#include "base/json.h"

/* Fails only if the request is malformed: a "no" is a response like any other. */
MUST_CHECK bool conformance_answer(Pool *pool, const Buf *request, json_t **response, Error *error);
