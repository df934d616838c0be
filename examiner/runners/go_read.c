/* Reads the events of `go test -json`, one on each line. Before Go 1.24, a package that does not
 * build is reported by a line of plain text instead. */
#include "base/map.h"
#include "base/text.h"
#include "examiner/runners/go.h"
#include "examiner/test_report/colours.h"
#include "examiner/test_report/tally.h"

#include <string.h>

enum { LONGEST_LINE = MIB };

/* A test or a package. */
typedef struct {
    const char *name;
    Buf output;
    bool is_package;
    bool has_ended;
    bool has_failed_test;
    bool is_unbuilt;
    CaseOutcome outcome_without_event; /* if no event ends it */
} Subject;

typedef struct {
    Pool *pool;
    Tally tally;
    RunnerReport *report;
    Map by_name;
    VEC(Subject *) subjects;
} Events;

static Subject *subject_for(Events *events, const char *name, bool is_package) {
    Subject *subject = map_get(&events->by_name, name);
    if (subject)
        return subject;
    subject = POOL_NEW(events->pool, Subject);
    *subject = (Subject){.name = pool_printf(events->pool, "%s", name),
                         .output = buf_new(events->pool),
                         .is_package = is_package,
                         .outcome_without_event = CASE_FAILED};
    map_put(events->pool, &events->by_name, subject->name, subject);
    VEC_PUSH(events->pool, &events->subjects, subject);
    return subject;
}

static void add_case(Events *events, Subject *subject, CaseOutcome outcome) {
    SCOPED_POOL(local);
    const Buf plain = colours_remove(local, subject->output.data, subject->output.size);
    tally_note(&events->tally, plain.data, plain.size);
    tally_add(&events->tally, outcome, subject->name);
    buf_set_size(&subject->output, 0);
    subject->has_ended = true;
}

/* A package is a case only if it fails for a cause that none of its tests shows. */
static void end_package(Events *events, Subject *package, bool has_failed) {
    const bool is_known = package->has_ended || package->has_failed_test;
    package->has_ended = true;
    events->report->did_not_build |= package->is_unbuilt;
    if (has_failed && !is_known)
        add_case(events, package, CASE_FAILED);
}

static bool says_unbuilt(const char *line) {
    const bool has_mark = strstr(line, " [build failed]") || strstr(line, " [setup failed]");
    return starts_with(line, "FAIL\t") && has_mark;
}

static void add_output(Subject *subject, const char *text) {
    const char *start = text + strspn(text, " ");
    if (!starts_with(start, "=== ") && !starts_with(start, "--- "))
        buf_puts(&subject->output, text);
    subject->is_unbuilt |= subject->is_package && says_unbuilt(text);
}

/* Before Go 1.20, a test whose output has no line end gets no event for its result. */
static void note_printed_result(Events *events, const char *path, const char *output) {
    static const char *const MARKS[] = {
        [CASE_PASSED] = "--- PASS: ", [CASE_SKIPPED] = "--- SKIP: "};
    SCOPED_POOL(local);
    for (size_t outcome = 0; outcome < LENGTH(MARKS); outcome++) {
        const char *test = strstr(output, MARKS[outcome]);
        if (!test)
            continue;
        test += strlen(MARKS[outcome]);
        const char *name = pool_printf(local, "%s.%.*s", path, (int)strcspn(test, " "), test);
        Subject *subject = map_get(&events->by_name, name);
        if (subject)
            subject->outcome_without_event = (CaseOutcome)outcome;
    }
}

static void read_event(Events *events, const json_t *event) {
    /* In the order of CaseOutcome. */
    static const char *const ENDINGS[] = {"pass", "skip", "fail", NULL};
    SCOPED_POOL(local);
    const char *action = json_string_value(json_object_get(event, "Action"));
    const char *path = json_string_value(json_object_get(event, "Package"));
    const char *test = json_string_value(json_object_get(event, "Test"));
    const char *output = json_string_value(json_object_get(event, "Output"));
    /* A benchmark has a start, but no end. */
    if (!action || !path || (test && starts_with(test, "Benchmark")))
        return;
    Subject *package = subject_for(events, path, true);
    Subject *subject = package;
    if (test)
        subject = subject_for(events, pool_printf(local, "%s.%s", path, test), false);
    if (output) {
        add_output(subject, output);
        note_printed_result(events, path, output);
    }
    if (same(action, "run"))
        subject->has_ended = false;
    const int ending = term_find(ENDINGS, action);
    if (ending < 0)
        return;
    if (!test) {
        end_package(events, package, ending == CASE_FAILED);
        return;
    }
    package->has_failed_test |= ending == CASE_FAILED;
    add_case(events, subject, (CaseOutcome)ending);
}

static void read_line(Events *events, const char *start, size_t size) {
    SCOPED_POOL(local);
    char *line = pool_alloc(local, size + 1, 1);
    tally_mend(line, start, size);
    if (says_unbuilt(line)) {
        char *path = line + strlen("FAIL\t");
        *strchrnul(path, ' ') = '\0';
        Subject *package = subject_for(events, path, true);
        package->is_unbuilt = true;
        end_package(events, package, true);
        return;
    }
    json_t *event = json_loads(line, JSON_ALLOW_NUL, NULL);
    if (event)
        read_event(events, json_own(local, event));
}

bool go_read(Pool *pool, const RunnerEnd *end, RunnerReport *report, Error *error) {
    SCOPED_POOL(local);
    *report = (RunnerReport){.has_other_fault = end->status != 0 && end->status != 1};
    Events events = {
        .pool = local, .tally = tally_new(pool, local, &report->cases), .report = report};

    const char *const last = end->report->data + end->report->size;
    for (const char *at = end->report->data; at < last;) {
        const char *line_end = memchr(at, '\n', (size_t)(last - at));
        if (!line_end || line_end - at > LONGEST_LINE)
            return FAIL(error, "a line has no end");
        read_line(&events, at, (size_t)(line_end - at));
        at = line_end + 1;
    }

    EACH (subject, events.subjects) {
        if ((*subject)->has_ended)
            continue;
        if ((*subject)->is_package)
            return FAIL(error, "the tests of %s have no end", (*subject)->name);
        add_case(&events, *subject, (*subject)->outcome_without_event);
    }
    /* The go command tests nothing if it cannot load the packages. */
    if (events.subjects.count == 0 && end->status != 0) {
        report->did_not_build = true;
        tally_add(&events.tally, CASE_FAILED, "the packages do not load");
    }
    return true;
}
