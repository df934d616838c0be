#include "report/approve.h"

#include <string.h>

enum { LONGEST_ON_ONE_LINE = 60 };

static const char *kind_of(const Change *change) {
    return !change->was ? "added" : !change->is ? "removed" : "changed";
}

static void print_change(Out *out, const Change *change) {
    const Style style = !change->was ? STYLE_GOOD : !change->is ? STYLE_BAD : STYLE_WARNING;
    out_part(out, style, "  %-7s", kind_of(change));
    out_part(out, STYLE_BOLD, "  %s %s", change->part, change->name);
    if (!change->was || !change->is) {
        out_line(out, STYLE_PLAIN, ": %s", change->is ? change->is : change->was);
    } else if (strlen(change->was) + strlen(change->is) <= LONGEST_ON_ONE_LINE) {
        out_line(out, STYLE_PLAIN, ": %s -> %s", change->was, change->is);
    } else {
        out_gap(out);
        out_line(out, STYLE_PLAIN, "             was: %s", change->was);
        out_line(out, STYLE_PLAIN, "             is:  %s", change->is);
    }
}

void approve_view_print(Out *out, const ApproveView *review) {
    SCOPED_POOL(local);
    if (review->repeated.stamp.seq > 0)
        out_line(out, STYLE_PLAIN, "Nothing has changed since the approval %s.",
                 stamp_text(local, &review->repeated.stamp));
    if (review->since.stamp.seq == 0)
        return;
    out_line(out, STYLE_BOLD, "%s the approval %s",
             review->repeated.stamp.seq > 0 ? "Changes before that, since" : "Changes since",
             stamp_text(local, &review->since.stamp));
    if (review->problem)
        out_line(out, STYLE_WARNING, "  They cannot be shown: %s", review->problem);
    EACH (change, review->changes)
        print_change(out, change);
    out_gap(out);
}

json_t *approve_view_json(const ApproveView *review) {
    json_t *changes = review->problem ? json_null() : json_build("[]");
    EACH (change, review->changes)
        json_push(changes,
                  json_build("{ss ss ss ss? ss?}", "kind", kind_of(change), "part", change->part,
                             "name", change->name, "was", change->was, "is", change->is));
    return json_build("{ss so so}", "baseline", review->baseline.text, "since",
                      review->since.stamp.seq > 0 ? stamp_json(&review->since.stamp) : json_null(),
                      "changes", changes);
}
