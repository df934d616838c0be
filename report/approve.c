#include "report/approve.h"

#include <string.h>

enum { LONGEST_ON_ONE_LINE = 60 };

typedef struct {
    const char *name;
    Style style;
} ChangeLabel;

static ChangeLabel label_of(const Change *change) {
    if (!change->was)
        return (ChangeLabel){"added", STYLE_GOOD};
    if (!change->is)
        return (ChangeLabel){"removed", STYLE_BAD};
    return (ChangeLabel){"changed", STYLE_WARNING};
}

static void print_change(Out *out, const Change *change) {
    const ChangeLabel label = label_of(change);
    out_part(out, label.style, "  %-7s", label.name);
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

void approve_view_print(Out *out, const ApproveView *view) {
    SCOPED_POOL(local);
    const bool is_repeated = view->repeated.stamp.seq > 0;
    if (is_repeated)
        out_line(out, STYLE_PLAIN, "Nothing has changed since the approval %s.",
                 stamp_text(local, &view->repeated.stamp));
    if (view->since.stamp.seq == 0)
        return;
    out_line(out, STYLE_BOLD, "%s the approval %s",
             is_repeated ? "Changes before that, since" : "Changes since",
             stamp_text(local, &view->since.stamp));
    if (view->problem)
        out_line(out, STYLE_WARNING, "  They cannot be shown: %s", view->problem);
    EACH (change, view->changes)
        print_change(out, change);
    out_gap(out);
}

json_t *approve_view_json(const ApproveView *view) {
    json_t *changes = view->problem ? json_null() : json_build("[]");
    EACH (change, view->changes) {
        json_t *item = json_build("{}");
        json_put(item, "kind", json_string(label_of(change).name));
        json_put(item, "part", json_string(change->part));
        json_put(item, "name", json_string(change->name));
        json_put(item, "was", json_text_or_null(change->was));
        json_put(item, "is", json_text_or_null(change->is));
        json_push(changes, item);
    }
    json_t *since = view->since.stamp.seq > 0 ? stamp_json(&view->since.stamp) : json_null();

    json_t *object = json_build("{}");
    json_put(object, "baseline", json_string(view->baseline.text));
    json_put(object, "since", since);
    json_put(object, "changes", changes);
    return object;
}
