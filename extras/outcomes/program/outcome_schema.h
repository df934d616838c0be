/* The members that version 0 of an outcome file must and may have. Others are passed over. */
#pragma once

#include "base/json.h"

MUST_CHECK bool outcome_schema_check(const json_t *document, Error *error);
