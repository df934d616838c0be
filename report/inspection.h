/* The view of `warrant audit`. */
#pragma once

#include "auditor/inspect.h"
#include "report/out.h"

void inspection_print(Out *out, const Inspection *inspection, const Key *trusted);
/* Every member is always there, and null if the audit did not get that far. */
json_t *inspection_json(const Inspection *inspection, const Key *trusted);
