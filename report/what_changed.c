#include "report/what_changed.h"

#include "base/text.h"
#include "report/pin.h"

static const char *why_to_pin(const PinReview *review) {
    if (review && review->files.count + review->merged.count == 0)
        return "No test was changed, yet pinned tests fail or no longer run. The code is most "
               "likely at fault. Pin only if those tests are meant to go.";
    return "The change fails pinned tests. If they are meant to change, accept that.";
}

/* What a principal can do about a reason. The command is NULL if there is nothing. */
static Need need_of(Pool *pool, const NeedsOptions *options, const PinReview *review,
                    const Decision *decision, const Reason *reason) {
    const PinnedRun *pinned = reason->finding ? reason->finding->pinned : NULL;
    const char *exact =
        pool_printf(pool, "%s --expect %s", options->source, decision->snapshot.text);
    const ReasonKind *kind = reason->kind;
    if (kind == &REASON_NOT_APPROVED || kind == &REASON_BASELINE_CHANGED ||
        kind == &REASON_TOO_FEW_APPROVALS)
        return (Need){"The intent, checks and policy await approval.", "warrant approve"};
    if (kind == &REASON_NOT_PINNED)
        return (Need){"No tests are pinned.", pool_printf(pool, "warrant pin%s", exact)};
    if (kind == &REASON_CHECK_FAILED && pinned && pinned->has_failed_pinned)
        return (Need){why_to_pin(review), pool_printf(pool, "warrant pin%s", exact)};
    if (kind == &REASON_FLAKY && reason->check)
        return (Need){pool_printf(pool, "%s has both failed and passed.", reason->check->label.id),
                      pool_printf(pool, "warrant reopen %s%s --reason TEXT",
                                  reason->check->label.id, options->source)};
    if (kind == &REASON_TOO_MANY_ATTEMPTS) {
        const char *change = text_percent_decode(pool, decision->request.change);
        return (Need){"The change has used up its attempts.",
                      pool_printf(pool, "warrant reopen --attempts --change %s --reason TEXT",
                                  text_shell_quote(pool, change))};
    }
    if (kind == &REASON_NO_SIGNOFF)
        return (Need){"The risk of the change needs a sign-off.",
                      pool_printf(pool, "warrant signoff %s%s", reason->gate->name, exact)};
    return (Need){0};
}

void what_changed_add_needs(Pool *pool, const NeedsOptions *options, WhatChanged *changes) {
    SCOPED_POOL(local);
    Map seen = {0};
    for (size_t i = 0; i < options->count; i++)
        EACH (reason, options->decisions[i].reasons) {
            /* A need may name its check. */
            const bool is_hidden = reason->check && reason->check->label.hidden;
            if (options->is_for_builder && is_hidden)
                continue;
            const Need need =
                need_of(pool, options, changes->review, &options->decisions[i], reason);
            if (need.command && map_add(local, &seen, need.command))
                VEC_PUSH(pool, &changes->needs, need);
        }
}

static void print_others(Out *out, const ReviewedFiles *files) {
    enum { MOST_LISTED = 50 };
    if (files->count == 0)
        return;
    out_line(out, STYLE_BOLD, "Other files");
    for (size_t i = 0; i < files->count && i < MOST_LISTED; i++)
        out_line(out, STYLE_PLAIN, "  %-7s  %s", FILE_CHANGE_NAMES[files->items[i].change],
                 files->items[i].path);
    if (files->count > MOST_LISTED)
        out_line(out, STYLE_PLAIN, "  and %zu more", files->count - MOST_LISTED);
    out_gap(out);
}

void what_changed_print(Out *out, const WhatChanged *changes) {
    if (changes->problem) {
        out_line(out, STYLE_WARNING, "What has changed cannot be shown: %s", changes->problem);
        out_gap(out);
    }
    if (changes->review) {
        pin_review_print(out, changes->review);
        print_others(out, &changes->review->others);
    }
    if (changes->needs.count == 0)
        return;
    out_line(out, STYLE_BOLD, "Needs a principal");
    EACH (need, changes->needs) {
        out_line(out, STYLE_WARNING, "  %s", need->cause);
        out_line(out, STYLE_PLAIN, "    %s", need->command);
    }
    out_gap(out);
}

void what_changed_put(json_t *object, const WhatChanged *changes) {
    SCOPED_POOL(local);
    json_t *needs = json_build("[]");
    EACH (need, changes->needs)
        json_push(needs, json_build("{ss ss}", "cause", need->cause, "command",
                                    text_clean(local, need->command)));
    json_put(object, "changes", changes->review ? pin_review_json(changes->review) : json_null());
    json_put(object, "needs", needs);
}
