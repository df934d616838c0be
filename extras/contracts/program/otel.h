/* Violations as the OpenTelemetry protocol's JSON for logs, which a collector's file receiver
 * reads. */
#pragma once

#include "extras/contracts/lib/violation_entry.h"

json_t *otel_record(const Violation *violation);
/* Takes over the list. */
json_t *otel_logs(const char *project, json_t *records);
