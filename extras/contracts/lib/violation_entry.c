#include "extras/contracts/lib/violation_entry.h"

static const char *const SCOPE_NAMES[] = {"snapshot", "run", "change", NULL};

json_t *violation_json(const Violation *violation) {
    return json_build("{ss ss* ss ss ss sb}", "change", violation->change, "snapshot",
                      violation->scope == SCOPE_SNAPSHOT ? violation->snapshot.text : NULL, "scope",
                      SCOPE_NAMES[violation->scope], "clause", violation->clause, "message",
                      violation->message, "blocking", violation->is_blocking);
}

bool violation_read(const Entry *entry, Violation *violation) {
    const int scope =
        term_find(SCOPE_NAMES, json_string_value(json_object_get(entry->data, "scope")));
    /* An unknown scope, or a missing "blocking", is read in the strictest way. */
    *violation =
        (Violation){.stamp = stamp_of(entry),
                    .scope = scope < 0 ? SCOPE_CHANGE : (ViolationScope)scope,
                    .is_blocking = !json_is_false(json_object_get(entry->data, "blocking"))};
    if (!json_get_text(entry->data, "change", &violation->change))
        return false;
    if (!json_get_text(entry->data, "clause", &violation->clause))
        return false;
    if (!json_get_text(entry->data, "message", &violation->message))
        return false;
    if (violation->scope != SCOPE_SNAPSHOT)
        return true;
    return json_get_digest(entry->data, "snapshot", &violation->snapshot);
}
