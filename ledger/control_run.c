#include "ledger/control_run.h"

json_t *control_run_json(const ControlRun *run) {
    return json_build("{ss sb sb ss}", "baseline", run->baseline.text, "sound", run->is_sound,
                      "vacuous", run->has_vacuous, "details", run->details.text);
}

bool control_run_read(const Entry *entry, ControlRun *run) {
    *run = (ControlRun){.stamp = stamp_of(entry),
                        .is_sound = json_is_true(json_object_get(entry->data, "sound")),
                        .has_vacuous = json_is_true(json_object_get(entry->data, "vacuous"))};
    if (!json_get_digest(entry->data, "baseline", &run->baseline))
        return false;
    return json_get_digest(entry->data, "details", &run->details);
}
