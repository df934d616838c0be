#include "examiner/runners/json_lines_report.h"

#include "examiner/test_report/colours.h"
#include "examiner/test_report/tally.h"

#include <string.h>

enum { LONGEST_LINE = MIB };

/* The first three are in the order of CaseOutcome. */
static const char *const OUTCOMES[] = {"passed", "skipped", "failed", "unbuilt", NULL};

static bool read_case(Tally *tally, const json_t *line, RunnerReport *report) {
    SCOPED_POOL(local);
    const char *name = json_string_value(json_object_get(line, "name"));
    const char *message = json_string_value(json_object_get(line, "message"));
    const int outcome = term_find(OUTCOMES, json_string_value(json_object_get(line, "outcome")));
    if (!name || outcome < 0)
        return false;
    if (message) {
        const Buf plain = colours_remove(local, message, strlen(message));
        tally_note(tally, plain.data, plain.size);
    }
    const bool is_unbuilt = outcome > CASE_FAILED;
    report->did_not_build |= is_unbuilt;
    tally_add(tally, is_unbuilt ? CASE_FAILED : (CaseOutcome)outcome, name);
    return true;
}

bool runner_read_lines(Pool *pool, const RunnerEnd *end, RunnerReport *report, Error *error) {
    SCOPED_POOL(local);
    *report = (RunnerReport){.has_other_fault = end->status != 0 && end->status != 1};
    Tally tally = tally_new(pool, local, &report->cases);
    const char *const last = end->report->data + end->report->size;
    bool is_ended = false;
    size_t number = 1;
    for (const char *at = end->report->data; at < last; number++) {
        SCOPED_POOL(for_line);
        const char *line_end = memchr(at, '\n', (size_t)(last - at));
        if (!line_end || line_end - at > LONGEST_LINE)
            return FAIL(error, "line %zu has no end", number);
        json_t *line = json_loadb(at, (size_t)(line_end - at), 0, NULL);
        if (!line)
            return FAIL(error, "line %zu is not JSON", number);
        (void)json_own(for_line, line);

        is_ended = json_is_true(json_object_get(line, "end"));
        if (json_is_true(json_object_get(line, "fault")))
            report->has_other_fault = true;
        else if (!is_ended && !read_case(&tally, line, report))
            return FAIL(error, "line %zu is no case", number);
        at = line_end + 1;
    }
    if (!is_ended)
        return FAIL(error, "the runner was stopped before its last test had ended");
    return true;
}
