/* Adding a promise to a file of the intent, in the form that its others have. */
#pragma once

#include "policy/intent/intent.h"

/* Whether a promise can be written with this ID. */
bool intent_is_new_id(const char *id);
/* `bytes` may be empty, for a new file. `sentence` is on one line. Nothing else in the file
 * changes, and it makes the same promises as before and this one. */
MUST_CHECK bool intent_append(Pool *pool, const char *file, const Buf *bytes, const char *id,
                              const char *sentence, Buf *edited, Error *error);
