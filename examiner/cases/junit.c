/* JUnit's XML, which has no specification. Only a testcase element can earn a pass; any sign of a
 * failure, wherever it is, counts as one. */
#include "base/text.h"
#include "examiner/cases/tally.h"

#include <expat.h>
#include <stdlib.h>
#include <string.h>

enum { DEEPEST = 128, PARSER_MEMORY = 384 * MIB, BLOCK_COST = KIB };

typedef enum { OTHER, SUITE, TESTCASE, FAILURE } Kind;

typedef struct {
    Kind kind;
    char name[CASES_LONGEST_NAME + 1];
    uint64_t claimed; /* failures, by a suite's own counters */
    size_t failed_before;
    size_t excused_before;
} Element;

typedef struct {
    XML_Parser parser;
    const char *refusal;
    Tally tally;
    Element open[DEEPEST + 1]; /* the root is at 1 */
    size_t depth;
    const Element *testcase; /* the open one, which the next three describe */
    CaseOutcome outcome;
    bool is_todo;
    Buf summary;
    size_t excused; /* failing TODOs, which Node's counters include */
    size_t scripts;
    uint64_t most_passed;
} Junit;

/* Expat keeps every name that it meets, at many times its size, and its allocator has no context.
 */
static _Thread_local size_t parser_spent;

static void *parser_resize(void *block, size_t size) {
    parser_spent += size + BLOCK_COST;
    return parser_spent > PARSER_MEMORY ? NULL : realloc(block, size);
}

static void *parser_allocate(size_t size) {
    return parser_resize(NULL, size);
}

static void refuse(Junit *junit, const char *cause) {
    junit->refusal = cause;
    (void)XML_StopParser(junit->parser, XML_FALSE);
}

static bool is_among(const char *word, const char *const *words) {
    while (*words && !same(word, *words))
        words++;
    return *words != NULL;
}
#define IS_AMONG(word, ...) is_among(word, (const char *const[]){__VA_ARGS__, NULL})

static const char *attribute(const char **attributes, const char *name, const char *otherwise) {
    for (; *attributes; attributes += 2)
        if (same(attributes[0], name))
            return attributes[1];
    return otherwise;
}

/* What is no count cannot be taken for zero. */
static uint64_t counter(const char **attributes, const char *name) {
    const char *rest = attribute(attributes, name, "");
    uint64_t count = 0;
    return !*rest || (text_number(rest, UINT32_MAX, &count, &rest) && !*rest) ? count : UINT32_MAX;
}

static void worsen(Junit *junit, CaseOutcome outcome) {
    if (outcome > junit->outcome)
        junit->outcome = outcome;
}

/* Googletest and CTest have "notrun", "disabled", "suppressed" and "skipped". */
static CaseOutcome outcome_of(const char *status) {
    if (IS_AMONG(status, "fail", "failed", "failure", "error"))
        return CASE_FAILED;
    return IS_AMONG(status, "", "run", "completed", "pass", "passed", "success") ? CASE_PASSED
                                                                                 : CASE_SKIPPED;
}

static void open_testcase(Junit *junit, const Element *element, const char **attributes) {
    if (junit->testcase || element[-1].kind != SUITE)
        refuse(junit, "a testcase is not directly in a suite");
    else if (!attribute(attributes, "name", NULL))
        refuse(junit, "a testcase has no name, as when pytest is stopped in the middle of one");
    junit->testcase = element;
    junit->is_todo = false;
    junit->outcome = outcome_of(attribute(attributes, "status", ""));
    worsen(junit, outcome_of(attribute(attributes, "result", "")));
}

/* Surefire's flakyFailure and flakyError belong to a case that passed when it was run again. */
static Kind kind_of(const char *tag) {
    if (IS_AMONG(tag, "failure", "error", "rerunFailure", "rerunError"))
        return FAILURE;
    return IS_AMONG(tag, "testsuites", "testsuite") ? SUITE
           : same(tag, "testcase")                  ? TESTCASE
                                                    : OTHER;
}

static void name_element(Element *element, const char **attributes) {
    const char *group = attribute(attributes, "classname", "");
    char *end = stpncpy(element->name, group, CASES_LONGEST_NAME / 2);
    end = element->name + text_valid_length(element->name, (size_t)(end - element->name));
    if (*group)
        *end++ = '.';
    const char *name = attribute(attributes, "name", "");
    memcpy(end, name, strnlen(name, CASES_LONGEST_NAME - (size_t)(end - element->name)));
}

static void on_start(void *context, const char *tag, const char **attributes) {
    Junit *junit = context;
    if (junit->depth == DEEPEST)
        refuse(junit, "its elements are nested too deeply");
    else if (strstr(attribute(attributes, "xmlns", ""), "check.sourceforge.net"))
        refuse(junit, "it is libcheck's own XML, not JUnit's: set CK_TAP_LOG_FILE_NAME and use "
                      "`report: tap`");
    else if (junit->depth == 0 && kind_of(tag) != SUITE)
        refuse(junit, "its root is neither testsuites nor testsuite");
    if (junit->refusal)
        return;
    Element *element = &junit->open[++junit->depth];
    *element = (Element){.kind = kind_of(tag),
                         .claimed = counter(attributes, "failures") + counter(attributes, "errors"),
                         .failed_before = junit->tally.cases->failed,
                         .excused_before = junit->excused};
    name_element(element, attributes);
    if (element->kind == TESTCASE) {
        open_testcase(junit, element, attributes);
        if (junit->depth == 2 && same(attribute(attributes, "classname", ""), "test") &&
            tally_names_script(attribute(attributes, "name", ""))) {
            worsen(junit, CASE_SKIPPED);
            junit->scripts++;
        }
    } else if (element->kind == FAILURE) {
        worsen(junit, CASE_FAILED);
        tally_note(&junit->tally, "\n", 1);
        if (junit->summary.size == 0)
            buf_puts(&junit->summary, attribute(attributes, "message", ""));
    } else if (same(tag, "skipped")) {
        worsen(junit, CASE_SKIPPED);
        junit->is_todo = same(attribute(attributes, "type", ""), "todo");
    }
}

static void add_case(Junit *junit, CaseOutcome outcome, const char *name) {
    const Buf *text = &junit->tally.message;
    if (strspn(text->data, " \t\r\n") == text->size)
        tally_note(&junit->tally, junit->summary.data, junit->summary.size);
    buf_set_size(&junit->summary, 0);
    tally_add(&junit->tally, outcome, name);
}

static void close_suite(Junit *junit, const Element *suite) {
    if (suite->claimed <= junit->excused - suite->excused_before ||
        junit->tally.cases->failed > suite->failed_before)
        return;
    buf_puts(&junit->summary, "the suite counts a failure that none of its cases shows");
    add_case(junit, CASE_FAILED, suite->name);
}

static void on_end(void *context, __attribute__((unused)) const char *tag) {
    Junit *junit = context;
    if (junit->refusal)
        return;
    const Element *element = &junit->open[junit->depth--];
    if (element->kind == TESTCASE) {
        junit->excused += junit->is_todo && junit->outcome == CASE_FAILED;
        add_case(junit, junit->is_todo ? CASE_SKIPPED : junit->outcome, element->name);
        junit->testcase = NULL;
    } else if (element->kind == FAILURE && !junit->testcase) {
        add_case(junit, CASE_FAILED, element[-1].name);
    } else if (element->kind == SUITE) {
        close_suite(junit, element);
    }
}

static void on_text(void *context, const char *text, int size) {
    Junit *junit = context;
    if (junit->open[junit->depth].kind == FAILURE)
        tally_note(&junit->tally, text, (size_t)size);
}

/* Node writes an empty suite as a passed testcase, and nothing of a test that fails after its
 * subtests have passed. Only its closing comments tell, and they too can never add a pass. */
static void on_comment(void *context, const char *text) {
    Junit *junit = context;
    const bool is_pass = starts_with(text, " pass ");
    uint64_t count = 0;
    if (junit->depth != 1 || !(is_pass || starts_with(text, " fail ")) ||
        !text_number(text + strlen(" pass "), UINT32_MAX, &count, &text) || !same(text, " "))
        return;
    if (is_pass)
        junit->most_passed = count > junit->scripts ? count - junit->scripts : 0;
    else if (count > junit->open[1].claimed)
        junit->open[1].claimed = count + junit->excused;
}

static void on_doctype(void *context, __attribute__((unused)) const char *name,
                       __attribute__((unused)) const char *system,
                       __attribute__((unused)) const char *public,
                       __attribute__((unused)) int has_subset) {
    refuse(context, "it has a DOCTYPE");
}

/* XML forbids the controls that colour a terminal, but Node copies them and bats writes "&#27;". */
static void mend(char *mended, const Buf *bytes) {
    tally_mend(mended, bytes->data, bytes->size);
    for (size_t at = 0; at < bytes->size; at++) {
        const char *text = bytes->data + at;
        if (text[0] != '&' || text[1] != '#')
            continue;
        if (!tally_allows(text[2] == 'x' ? strtoull(text + 3, NULL, 16)
                                         : strtoull(text + 2, NULL, 10)))
            mended[at] = '?';
    }
}

/* All at once, since older expats read a long token again with every piece. */
static bool parse(Junit *junit, const Buf *bytes, Error *error) {
    XML_Parser parser = junit->parser;
    char *mended = bytes->size < PARSER_MEMORY ? XML_GetBuffer(parser, (int)bytes->size) : NULL;
    if (!mended)
        return FAIL(error, "it is too large");
    mend(mended, bytes);
    XML_SetUserData(parser, junit);
    XML_SetElementHandler(parser, on_start, on_end);
    XML_SetCharacterDataHandler(parser, on_text);
    XML_SetCommentHandler(parser, on_comment);
    XML_SetStartDoctypeDeclHandler(parser, on_doctype);
    if (XML_ParseBuffer(parser, (int)bytes->size, XML_TRUE) == XML_STATUS_OK)
        return true;
    return FAIL(error, "line %lu: %s", (unsigned long)XML_GetCurrentLineNumber(parser),
                junit->refusal ? junit->refusal : XML_ErrorString(XML_GetErrorCode(parser)));
}

bool cases_read_junit(Pool *pool, const Buf *bytes, Cases *cases, Error *error) {
    static const XML_Memory_Handling_Suite MEMORY = {parser_allocate, parser_resize, free};
    SCOPED_POOL(local);
    Junit junit = {.tally = tally_new(pool, local, cases),
                   .summary = buf_new(local),
                   .most_passed = UINT64_MAX};
    if (bytes->size == 0)
        return FAIL(error, "it is empty");
    parser_spent = 0;
    junit.parser = XML_ParserCreate_MM("UTF-8", &MEMORY, NULL);
    if (!junit.parser)
        die("out of memory");
    const bool is_whole = parse(&junit, bytes, error);
    XML_ParserFree(junit.parser);
    if (cases->passed > junit.most_passed) {
        cases->skipped += cases->passed - junit.most_passed;
        cases->passed = junit.most_passed;
    }
    return is_whole;
}
