/* TOML as JSON values, so that every spelling of a setting comes to the same thing.
 *
 * A number or a date is a string of TOML_BARE and its spelling. */
#pragma once

#include "base/json.h"

#define TOML_BARE "\x01"

/* NULL if the text is not certainly TOML. The pool owns the result. */
json_t *toml_parse(Pool *pool, const Buf *text);
void toml_write(Buf *out, json_t *table);
