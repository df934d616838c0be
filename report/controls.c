#include "report/controls.h"

#include <inttypes.h>
#include <string.h>

enum { COLUMN = 8, INDENT = 4 };

static int id_width(const Checks *checks) {
    size_t width = 0;
    EACH (check, *checks)
        if (strlen(check->label.id) > width)
            width = strlen(check->label.id);
    return (int)width;
}

static Result result_at(const Run *run, size_t check) {
    return run->checks.items[check].evidence.result;
}

static void print_result(Out *out, const Run *run, size_t check) {
    out_part(out, STYLE_PLAIN, "%-*s", COLUMN, RESULT_NAMES[result_at(run, check)]);
}

/* A row for each check, and a column for each control. */
static void print_table(Out *out, const Baseline *baseline, const ControlResults *results) {
    const Controls *controls = &baseline->policy.controls;
    const int width = id_width(&baseline->checks);
    out_part(out, STYLE_FAINT, "  %-*s  %-*s%-*s", width, "", COLUMN, "empty", COLUMN, "hollow");
    for (size_t i = 0; i < controls->count; i++)
        out_part(out, STYLE_FAINT, "%-*zu", COLUMN, i + 1);
    out_gap(out);

    for (size_t row = 0; row < baseline->checks.count; row++) {
        const Check *check = &baseline->checks.items[row];
        out_part(out, STYLE_BOLD, "  %-*s  ", width, check->label.id);
        print_result(out, &results->empty, row);
        print_result(out, &results->hollow, row);
        for (size_t i = 0; i < controls->count; i++)
            print_result(out, &results->known.items[i], row);
        out_line(out, STYLE_FAINT, "%s%s", check->passes_on_empty ? "(passes_on_empty) " : "",
                 check->label.strength == STRENGTH_JUDGED ? "(judged)" : "");
    }
}

static void print_flaw(Out *out, const Flaw *flaw) {
    switch (flaw->kind) {
    case FLAW_VACUOUS:
        out_line(out, STYLE_BAD,
                 "  %s passes with no code at all, and with code that does nothing. If it only "
                 "scans, give it \"passes_on_empty: true\".",
                 flaw->check->label.id);
        break;
    case FLAW_FAILS_GOOD:
        out_line(out, STYLE_BAD, "  %s does not pass on %s, which is known to be good.",
                 flaw->check->label.id, flaw->control->workspace);
        break;
    case FLAW_MISSES_BROKEN:
        out_line(out, STYLE_BAD, "  No check of %s fails on %s, which is known to break it.",
                 flaw->promise, flaw->control->workspace);
        break;
    case FLAW_CANNOT_START:
        out_line(out, STYLE_BAD, "  Setup fails on %s, so that shows nothing.",
                 flaw->control->workspace);
    }
    if (flaw->words)
        out_quote(out, INDENT, flaw->words);
}

static void print_legend(Out *out, const Controls *controls) {
    SCOPED_POOL(local);
    out_line(out, STYLE_FAINT,
             "  hollow: its files are empty, and its programs do nothing and succeed");
    for (size_t i = 0; i < controls->count; i++) {
        const char *workspace = controls->items[i].workspace;
        const Strings *breaks = &controls->items[i].breaks;
        if (breaks->count > 0)
            out_line(out, STYLE_FAINT, "  %zu: %s, known to break %s", i + 1, workspace,
                     text_list(local, breaks));
        else
            out_line(out, STYLE_FAINT, "  %zu: %s, known to be good", i + 1, workspace);
    }
}

static void warn_of_lenient_checks(Out *out, const Checks *checks, const ControlResults *results) {
    SCOPED_POOL(local);
    Strings lenient = {0};
    for (size_t i = 0; i < checks->count; i++) {
        const bool passes_only_hollow = result_at(&results->hollow, i) == RESULT_PASS &&
                                        result_at(&results->empty, i) != RESULT_PASS;
        if (passes_only_hollow && !checks->items[i].passes_on_empty)
            VEC_PUSH(local, &lenient, checks->items[i].label.id);
    }
    if (lenient.count > 0)
        out_line(out, STYLE_WARNING, "  Warning: code that does nothing passes %s.",
                 text_list(local, &lenient));
}

void controls_print(Out *out, const Baseline *baseline, const ControlResults *results,
                    uint64_t entry) {
    out_heading(out, "Controls");
    print_table(out, baseline, results);
    print_legend(out, &baseline->policy.controls);
    out_gap(out);

    EACH (flaw, results->flaws)
        print_flaw(out, flaw);
    warn_of_lenient_checks(out, &baseline->checks, results);

    if (results->flaws.count == 0)
        out_part(out, STYLE_GOOD, "The checks pass their controls.");
    else
        out_part(out, STYLE_BAD, "The checks do not pass their controls.");
    out_line(out, STYLE_PLAIN, " Recorded as entry %" PRIu64 ".", entry);
}
