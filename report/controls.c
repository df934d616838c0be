#include "report/controls.h"

#include <inttypes.h>
#include <string.h>

enum { COLUMN = 8, INDENT = 4 };

static void print_table(Out *out, const Baseline *baseline, const ControlResults *results) {
    const Controls *controls = &baseline->policy.controls;
    size_t width = 0;
    EACH (check, baseline->checks)
        width = strlen(check->label.id) > width ? strlen(check->label.id) : width;
    out_part(out, STYLE_FAINT, "  %-*s  %-*s%-*s", (int)width, "", COLUMN, "empty", COLUMN,
             "hollow");
    for (size_t i = 0; i < controls->count; i++)
        out_part(out, STYLE_FAINT, "%-*zu", COLUMN, i + 1);
    out_gap(out);
    for (size_t row = 0; row < baseline->checks.count; row++) {
        const Check *check = &baseline->checks.items[row];
        out_part(out, STYLE_BOLD, "  %-*s  ", (int)width, check->label.id);
        for (size_t i = 0; i < 2 + controls->count; i++) {
            const Run *run = i == 0   ? &results->empty
                             : i == 1 ? &results->hollow
                                      : &results->known.items[i - 2];
            out_part(out, STYLE_PLAIN, "%-*s", COLUMN,
                     RESULT_NAMES[run->checks.items[row].evidence.result]);
        }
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

void controls_print(Out *out, const Baseline *baseline, const ControlResults *results,
                    uint64_t entry) {
    SCOPED_POOL(local);
    const Controls *controls = &baseline->policy.controls;
    Strings lenient = {0};
    out_gap(out);
    out_line(out, STYLE_BOLD, "Controls");
    print_table(out, baseline, results);
    out_line(out, STYLE_FAINT,
             "  hollow: its files are empty, and its programs do nothing and succeed");
    for (size_t i = 0; i < controls->count; i++)
        out_line(out, STYLE_FAINT, "  %zu: %s, known to %s%s", i + 1, controls->items[i].workspace,
                 controls->items[i].breaks.count > 0 ? "break " : "be good",
                 text_list(local, &controls->items[i].breaks));
    out_gap(out);
    EACH (flaw, results->flaws)
        print_flaw(out, flaw);
    for (size_t i = 0; i < baseline->checks.count; i++)
        if (results->hollow.checks.items[i].evidence.result == RESULT_PASS &&
            !baseline->checks.items[i].passes_on_empty &&
            results->empty.checks.items[i].evidence.result != RESULT_PASS)
            VEC_PUSH(local, &lenient, baseline->checks.items[i].label.id);
    if (lenient.count > 0)
        out_line(out, STYLE_WARNING, "  Warning: code that does nothing passes %s.",
                 text_list(local, &lenient));
    out_part(out, results->flaws.count == 0 ? STYLE_GOOD : STYLE_BAD,
             "The checks %s their controls.", results->flaws.count == 0 ? "pass" : "do not pass");
    out_line(out, STYLE_PLAIN, " Recorded as entry %" PRIu64 ".", entry);
}
