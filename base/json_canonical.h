/* The canonical form of JSON (RFC 8785). base/json.h declares the form that ledgers use, which has
 * only integers. Formats that have fractions bring their own way to write a number. */
#pragma once

#include "base/json.h"

typedef bool JsonNumberWriter(Buf *out, const json_t *number, Error *error);

MUST_CHECK bool json_write_canonical_with(Buf *out, json_t *value, JsonNumberWriter *write_number,
                                          Error *error);
