#include "gatekeeper/reason.h"

#include <inttypes.h>

const char *reason_text(Pool *pool, const Reason *reason) {
    const ReasonKind *kind = reason->kind;
    const char *words = kind->describe ? kind->describe(pool, reason) : kind->words;
    if (!reason->check)
        return words;
    return pool_printf(pool, "%s (%s) %s", reason->check->label.id,
                       text_list(pool, &reason->promises), words);
}

static void put_finding(json_t *value, const Finding *finding) {
    json_put(value, "entry", json_count(finding->seq));
    json_put(value, "evidence", json_string(finding->evidence.text));
    if (finding->cause != CAUSE_NONE)
        json_put(value, "cause", cause_json(finding->cause));
}

static json_t *reason_json(const Reason *reason) {
    json_t *value = json_build("{ss}", "code", reason->kind->code);
    if (reason->gate)
        json_put(value, "gate", json_string(reason->gate->name));
    if (reason->check)
        json_put(value, "check", json_string(reason->check->label.id));
    if (reason->incident)
        json_put(value, "incident", json_string(reason->incident));
    if (reason->promises.count > 0)
        json_put(value, "promises", json_strings(&reason->promises));
    if (reason->finding)
        put_finding(value, reason->finding);
    if (reason->entry > 0)
        json_put(value, "entry", json_count(reason->entry));
    if (reason->kind->record)
        reason->kind->record(value, reason);
    return value;
}

json_t *reasons_json(const Reasons *reasons) {
    json_t *list = json_build("[]");
    EACH (reason, *reasons)
        json_push(list, reason_json(reason));
    return list;
}

const char *name_sample_text(Pool *pool, const NameSample *sample) {
    const char *first = strings_join(pool, &sample->first, ", ");
    const uint64_t more = sample->count - sample->first.count;
    if (more == 0)
        return first;
    return pool_printf(pool, "%s and %" PRIu64 " more", first, more);
}
