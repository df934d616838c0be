#include "extras/contracts/program/otel.h"

#include <inttypes.h>

enum { SEVERITY_WARN = 13, SEVERITY_ERROR = 17 };

static json_t *attribute(const char *key, const char *kind, json_t *value) {
    return json_build("{ss s{so}}", "key", key, "value", kind, value);
}

static json_t *text_attribute(const char *key, const char *text) {
    return attribute(key, "stringValue", json_string(text));
}

/* The protocol writes 64-bit numbers as strings. */
json_t *otel_record(const Violation *violation) {
    SCOPED_POOL(local);
    json_t *attributes =
        json_build("[oooo]", text_attribute("warrant.change", violation->change),
                   text_attribute("warrant.clause", violation->clause),
                   attribute("warrant.blocking", "boolValue", json_boolean(violation->is_blocking)),
                   attribute("warrant.entry", "intValue",
                             json_string(pool_printf(local, "%" PRIu64, violation->stamp.seq))));
    if (violation->scope == SCOPE_SNAPSHOT)
        json_push(attributes, text_attribute("warrant.snapshot", violation->snapshot.text));
    return json_build("{ss ss si ss s{ss} so}", "timeUnixNano",
                      pool_printf(local, "%" PRId64 "000000000", violation->stamp.time),
                      "eventName", "warrant.contract.violation", "severityNumber",
                      violation->is_blocking ? SEVERITY_ERROR : SEVERITY_WARN, "severityText",
                      violation->is_blocking ? "ERROR" : "WARN", "body", "stringValue",
                      violation->message, "attributes", attributes);
}

json_t *otel_logs(const char *project, json_t *records) {
    return json_build("{s[{s{s[oo]} s[{s{ss ss} so}]}]}", "resourceLogs", "resource", "attributes",
                      text_attribute("service.name", "warrant"),
                      text_attribute("warrant.project", project), "scopeLogs", "scope", "name",
                      "warrant", "version", WARRANT_VERSION, "logRecords", records);
}
