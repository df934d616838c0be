/* The view of `warrant audit`. */
#pragma once

#include "auditor/pack_audit.h"
#include "report/output.h"

void audit_view_print(Out *out, const PackAudit *audit, const Key *trusted);
/* Every member is always there, and null if the audit did not get that far. */
json_t *audit_view_json(const PackAudit *audit, const Key *trusted);
