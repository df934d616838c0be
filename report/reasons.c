#include "report/reasons.h"

#include "report/shared_rows.h"

#include <string.h>

static WordedReason put_in_words(Pool *pool, const Reason *reason) {
    return (WordedReason){.code = reason->kind->code,
                          .message = text_clean(pool, reason_text(pool, reason)),
                          .gate = reason->gate ? reason->gate->name : NULL,
                          .check = reason->check ? reason->check->label.id : NULL,
                          .incident = reason->incident,
                          .promises = reason->promises};
}

WordedReasons reasons_for_principal(Pool *pool, const Reasons *reasons) {
    WordedReasons worded = {0};
    EACH (reason, *reasons)
        VEC_PUSH(pool, &worded, put_in_words(pool, reason));
    return worded;
}

static bool is_unmet(const Reason *reason) {
    return reason->kind->disclosure == DISCLOSE_UNMET;
}

bool *reasons_unmet(Pool *pool, const Intent *intent, const Reasons *reasons, bool only_hidden) {
    bool *unmet = pool_alloc(pool, intent->promises.count, sizeof(bool));
    EACH (reason, *reasons) {
        if (!is_unmet(reason))
            continue;
        if (only_hidden && !reason->check->label.hidden)
            continue;
        EACH (place, reason->check->promises)
            unmet[*place] = true;
    }
    return unmet;
}

/* Whether a builder may be shown the reason as it is. */
static bool is_open(const Reason *reason) {
    if (reason->check)
        return !reason->check->label.hidden;
    return reason->kind->disclosure == DISCLOSE_ALL;
}

WordedReasons reasons_for_builder(Pool *pool, const Intent *intent, const Reasons *reasons) {
    WordedReasons worded = {0};
    bool is_unverified = false;
    bool needs_principal = false;
    bool is_out_of_attempts = false;
    EACH (reason, *reasons) {
        is_out_of_attempts |= reason->kind == &REASON_TOO_MANY_ATTEMPTS;
        if (is_open(reason))
            VEC_PUSH(pool, &worded, put_in_words(pool, reason));
        else if (reason->kind->disclosure == DISCLOSE_UNVERIFIED)
            is_unverified = true;
        else if (!reason->kind->is_rebuttal && !is_unmet(reason))
            needs_principal = true;
    }
    /* The reasons that were withheld become at most three, none of which names a check. */
    const Strings unmet = marked_promises(pool, intent, reasons_unmet(pool, intent, reasons, true));
    if (unmet.count > 0)
        VEC_PUSH(pool, &worded,
                 (WordedReason){
                     .code = "promises_unmet",
                     .message = pool_printf(pool, "hidden checks found %s unmet on this snapshot",
                                            text_list(pool, &unmet)),
                     .promises = unmet});
    if (is_unverified && !is_out_of_attempts)
        VEC_PUSH(
            pool, &worded,
            (WordedReason){
                .code = REASON_NO_EVIDENCE.code,
                .message =
                    "the hidden checks have not all been run on this snapshot, or "
                    "must be run again; run `warrant verify`, with the same --delivers if any"});
    if (needs_principal)
        VEC_PUSH(
            pool, &worded,
            (WordedReason){
                .code = "ask_principal",
                .message = "the gate has a reason that a builder is not shown; ask the principal"});
    return worded;
}

/* "failed: The suite passes." reads like a success, so people are shown "failed to show: ...". JSON
 * keeps the first form, on which programs may rely. */
const char *reasons_view_message(Pool *pool, const WordedReason *reason) {
    static const char FAILED[] = ") failed: ";
    const char *end_of_name = strchr(reason->message, ')');
    if (!same(reason->code, "check_failed") || !end_of_name || !starts_with(end_of_name, FAILED))
        return reason->message;
    return pool_printf(pool, "%.*s) failed to show: %s", (int)(end_of_name - reason->message),
                       reason->message, end_of_name + strlen(FAILED));
}

void reasons_view_print(Out *out, int indent, const WordedReasons *worded) {
    SCOPED_POOL(local);
    EACH (reason, *worded)
        out_line(out, STYLE_PLAIN, "%*s- %s", indent, "", reasons_view_message(local, reason));
}

void reasons_view_print_section(Out *out, const char *heading, const WordedReasons *worded) {
    if (worded->count == 0)
        return;
    out_heading(out, heading);
    reasons_view_print(out, 2, worded);
}

json_t *reasons_view_json(const WordedReasons *worded) {
    json_t *list = json_build("[]");
    EACH (reason, *worded) {
        json_t *item = json_build("{}");
        json_put(item, "code", json_string(reason->code));
        json_put(item, "message", json_string(reason->message));
        if (reason->gate)
            json_put(item, "gate", json_string(reason->gate));
        if (reason->check)
            json_put(item, "check", json_string(reason->check));
        if (reason->incident)
            json_put(item, "incident", json_string(reason->incident));
        json_put(item, "promises", json_strings(&reason->promises));
        json_push(list, item);
    }
    return list;
}
