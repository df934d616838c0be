/* A case for each promise and each gate, for the test tab of a CI system. */
#include "extras/page/program/markup.h"
#include "extras/page/program/page.h"

typedef struct {
    const char *name;
    Tone tone;
    const char *message;
    Strings details;
} TestCase;

typedef VEC(TestCase) TestCases;

/* A pending promise is skipped even if it is broken, since it stops nothing. */
static TestCase case_of_promise(Pool *pool, const PagePromise *promise) {
    const PromiseRow *row = promise->row;
    TestCase test = {.name = pool_printf(pool, "%s: %s", row->promise->id, row->promise->text),
                     .tone = promise->tone,
                     .message = pool_printf(pool, "%s: %s", promise->state, promise->reason)};
    if (row->is_pending && test.tone == TONE_BAD)
        test.tone = TONE_UNSURE;
    EACH (result, row->results) {
        const char *words = page_check_words(result);
        const Strings lines = out_clip(pool, words ? words : "");
        VEC_PUSH(pool, &test.details,
                 pool_printf(pool, "%s (%s): %s", page_check_outcome(pool, result),
                             page_check_labels(pool, result), result->statement));
        EACH (line, lines)
            VEC_PUSH(pool, &test.details, pool_printf(pool, "| %s", *line));
    }
    return test;
}

static void print_case(Out *out, const char *suite, const TestCase *test) {
    SCOPED_POOL(local);
    const char *details = strings_join(local, &test->details, "\n");
    markup(out, "<testcase classname=\"%s\" name=\"%s\">", suite, test->name);
    if (test->tone == TONE_BAD)
        markup(out, "<failure message=\"%s\">%s</failure>", test->message, details);
    else if (test->tone != TONE_GOOD)
        markup(out, "<skipped message=\"%s\"/>", test->message);
    if (test->tone != TONE_BAD && *details)
        markup(out, "<system-out>%s</system-out>", details);
    markup(out, "</testcase>\n");
}

static void print_suite(Out *out, const Page *page, const char *name, const TestCases *tests) {
    size_t counts[TONE_QUIET + 1] = {0};
    EACH (test, *tests)
        counts[test->tone]++;
    markup(out,
           "<testsuite name=\"%s\" tests=\"%zu\" failures=\"%zu\" errors=\"0\" skipped=\"%zu\">\n"
           "<properties><property name=\"snapshot\" value=\"%s\"/></properties>\n",
           name, tests->count, counts[TONE_BAD], counts[TONE_UNSURE] + counts[TONE_QUIET],
           page->digest.text);
    EACH (test, *tests)
        print_case(out, name, test);
    markup(out, "</testsuite>\n");
}

void page_print_junit(Out *out, const Page *page) {
    SCOPED_POOL(local);
    TestCases promises = {0};
    TestCases gates = {0};
    EACH (promise, page->promises)
        VEC_PUSH(local, &promises, case_of_promise(local, promise));
    EACH (gate, page->gates)
        VEC_PUSH(local, &gates,
                 (TestCase){.name = gate->action,
                            .tone = gate->tone,
                            .message = gate->state,
                            .details = gate->reasons});
    markup(out, "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites name=\"%s\">\n",
           page->name);
    print_suite(out, page, "promises", &promises);
    print_suite(out, page, "gates", &gates);
    markup(out, "</testsuites>\n");
}
