/* A record's body: the one shape that it may have, and the ID that it is known by. */
#pragma once

#include "extras/records/program/problems.h"

/* Adds an error for each rule that `body`, which may be any value, breaks. */
void body_validate(json_t *body, Problems *problems);
/* The digest of its canonical form, whose digits are the record's ID. */
MUST_CHECK bool body_identify(json_t *body, Digest *id, Error *error);
