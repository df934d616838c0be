/* Adds a promise to a file of the intent, written in the same form as the file's other promises. */
#pragma once

#include "policy/intent/intent.h"

/* Whether a promise can be written with this ID. */
bool intent_is_new_id(const char *id);
/* Gives the file's bytes with the promise added. `bytes` is empty for a new file, and `sentence`
 * must be one line. No existing line changes, and the file makes the same promises as before, plus
 * the new one. */
MUST_CHECK bool intent_append(Pool *pool, const char *file, const Buf *bytes, const char *id,
                              const char *sentence, Buf *edited, Error *error);
