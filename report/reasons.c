#include "report/reasons.h"

#include "report/shared_rows.h"

#include <string.h>

static WordedReason note_of(Pool *pool, const Reason *reason) {
    return (WordedReason){.code = reason->kind->code,
                          .message = text_clean(pool, reason_text(pool, reason)),
                          .gate = reason->gate ? reason->gate->name : NULL,
                          .check = reason->check ? reason->check->label.id : NULL,
                          .incident = reason->incident,
                          .promises = reason->promises};
}

WordedReasons reasons_for_principal(Pool *pool, const Reasons *reasons) {
    WordedReasons notes = {0};
    EACH (reason, *reasons)
        VEC_PUSH(pool, &notes, note_of(pool, reason));
    return notes;
}

static bool is_unmet(const Reason *reason) {
    return reason->kind->disclosure == DISCLOSE_UNMET;
}

bool *reasons_unmet(Pool *pool, const Intent *intent, const Reasons *reasons, bool only_hidden) {
    bool *unmet = pool_alloc(pool, intent->promises.count, sizeof(bool));
    EACH (reason, *reasons)
        if (is_unmet(reason) && (reason->check->label.hidden || !only_hidden))
            EACH (place, reason->check->promises)
                unmet[*place] = true;
    return unmet;
}

static bool is_open(const Reason *reason) {
    return reason->check ? !reason->check->label.hidden : reason->kind->disclosure == DISCLOSE_ALL;
}

WordedReasons reasons_for_builder(Pool *pool, const Intent *intent, const Reasons *reasons) {
    WordedReasons notes = {0};
    bool is_unverified = false;
    bool needs_principal = false;
    bool is_shut_out = false;
    EACH (reason, *reasons) {
        is_shut_out |= reason->kind == &REASON_TOO_MANY_ATTEMPTS;
        if (is_open(reason))
            VEC_PUSH(pool, &notes, note_of(pool, reason));
        else if (reason->kind->disclosure == DISCLOSE_UNVERIFIED)
            is_unverified = true;
        else if (!reason->kind->is_rebuttal && !is_unmet(reason))
            needs_principal = true;
    }
    const Strings unmet = marked_promises(pool, intent, reasons_unmet(pool, intent, reasons, true));
    if (unmet.count > 0)
        VEC_PUSH(pool, &notes,
                 (WordedReason){
                     .code = "promises_unmet",
                     .message = pool_printf(pool, "hidden checks found %s unmet on this snapshot",
                                            text_list(pool, &unmet)),
                     .promises = unmet});
    if (is_unverified && !is_shut_out)
        VEC_PUSH(
            pool, &notes,
            (WordedReason){
                .code = REASON_NO_EVIDENCE.code,
                .message =
                    "the hidden checks have not all been run on this snapshot, or "
                    "must be run again; run `warrant verify`, with the same --delivers if any"});
    if (needs_principal)
        VEC_PUSH(
            pool, &notes,
            (WordedReason){
                .code = "ask_principal",
                .message = "the gate has a reason that a builder is not shown; ask the principal"});
    return notes;
}

/* "failed: The suite passes." reads like a success, but programs may rely on it in JSON. */
const char *reasons_view_message(Pool *pool, const WordedReason *note) {
    static const char FAILED[] = ") failed: ";
    const char *end_of_name = strchr(note->message, ')');
    if (!same(note->code, "check_failed") || !end_of_name || !starts_with(end_of_name, FAILED))
        return note->message;
    return pool_printf(pool, "%.*s) failed to show: %s", (int)(end_of_name - note->message),
                       note->message, end_of_name + strlen(FAILED));
}

void reasons_view_print(Out *out, int indent, const WordedReasons *notes) {
    SCOPED_POOL(local);
    EACH (note, *notes)
        out_line(out, STYLE_PLAIN, "%*s- %s", indent, "", reasons_view_message(local, note));
}

json_t *reasons_view_json(const WordedReasons *notes) {
    json_t *list = json_build("[]");
    EACH (note, *notes)
        json_push(list,
                  json_build("{ss ss ss* ss* ss* so}", "code", note->code, "message", note->message,
                             "gate", note->gate, "check", note->check, "incident", note->incident,
                             "promises", json_strings(&note->promises)));
    return list;
}
