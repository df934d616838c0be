/* Reads JUnit's XML, which has no specification. Only a testcase element can count as a pass, but
 * any sign of a failure counts as a failure, wherever it is. Surefire writes a document for each
 * class, so a report may be several documents, one after another. */
#include "base/text.h"
#include "examiner/test_report/go_subtests.h"
#include "examiner/test_report/tally.h"

#include <expat.h>
#include <stdlib.h>
#include <string.h>

enum { DEEPEST = 128, PARSER_MEMORY = 384 * MIB, BLOCK_COST = KIB };

typedef enum { OTHER, SUITE, TESTCASE, FAILURE } Kind;

typedef struct {
    Kind kind;
    char name[CASES_LONGEST_NAME + 1];
    uint64_t claimed_failures; /* by a suite's own counters */
    size_t failed_before;
    size_t failed_todos_before;
} Element;

typedef struct {
    XML_Parser parser;
    Pool *pool;
    bool is_first_edition;
    const char *refusal;
    Tally tally;
    Element open[DEEPEST + 1]; /* a document's root is at 1 */
    size_t depth;
    bool is_in_frame;
    size_t documents;
    const Element *testcase; /* the open testcase, which the next five members describe; or NULL */
    CaseOutcome outcome;
    bool is_todo;
    bool is_not_run;
    const char *go_path;
    Buf summary;
    size_t failed_todos; /* these fail nothing, but Node's counters include them */
    GoTests go_tests;

    /* These describe the open document. */
    size_t passed_before;
    size_t scripts;       /* cases that are only files in which Node ran no test */
    uint64_t most_passed; /* by Node's closing comment */
} Junit;

/* XML allows one root, so the documents are parsed inside an element of our own. */
static const char FRAME_START[] = "<warrant-report>";
static const char FRAME_END[] = "</warrant-report>";

/* The memory that expat has taken, which is limited because expat keeps every name that it meets,
 * at many times its size. It is a global because expat's allocator gets no context. */
static _Thread_local size_t parser_spent;

static void *parser_resize(void *block, size_t size) {
    parser_spent += size + BLOCK_COST;
    if (parser_spent > PARSER_MEMORY)
        return NULL;
    return realloc(block, size);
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

/* A counter that is absent is 0. One that is not a number is taken to be huge, so that it cannot
 * hide a failure. */
static uint64_t read_counter(const char **attributes, const char *name) {
    const char *rest = attribute(attributes, name, "");
    uint64_t count = 0;
    if (*rest == '\0')
        return 0;
    if (!text_number(rest, UINT32_MAX, &count, &rest))
        return UINT32_MAX;
    if (*rest != '\0')
        return UINT32_MAX;
    return count;
}

static void worsen(Junit *junit, CaseOutcome outcome) {
    if (outcome > junit->outcome)
        junit->outcome = outcome;
}

static CaseOutcome outcome_of(const char *status) {
    if (IS_AMONG(status, "fail", "failed", "failure", "error"))
        return CASE_FAILED;
    if (IS_AMONG(status, "", "run", "completed", "pass", "passed", "success"))
        return CASE_PASSED;
    /* Such as the "notrun", "disabled", "suppressed" and "skipped" of Googletest and CTest. */
    return CASE_SKIPPED;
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
    if (junit->is_first_edition)
        return;
    junit->is_not_run = same(attribute(attributes, "status", ""), "notrun") &&
                        !attribute(attributes, "result", NULL);
    junit->go_path = subtests_path(junit->pool, attribute(attributes, "classname", ""),
                                   attribute(attributes, "name", ""));
}

/* CTest also writes as skipped a test that it could not start, which it counts as failed itself.
 * The reason for a skip that the test asked for starts with SKIP_. */
static void open_skipped(Junit *junit, const char **attributes) {
    const char *reason = attribute(attributes, "message", "");
    const bool could_not_start = junit->is_not_run && *reason && !starts_with(reason, "SKIP_");
    worsen(junit, could_not_start ? CASE_FAILED : CASE_SKIPPED);
    if (could_not_start)
        buf_puts(&junit->summary, reason);
    junit->is_todo = same(attribute(attributes, "type", ""), "todo");
}

static void open_document(Junit *junit) {
    if (junit->is_first_edition && junit->documents > 0)
        refuse(junit, "it has a second root");
    junit->documents++;
    junit->passed_before = junit->tally.cases->passed;
    junit->scripts = 0;
    junit->most_passed = UINT64_MAX;
}

/* Passes beyond Node's own count are empty suites, and count as skipped. See on_comment. */
static void close_document(Junit *junit) {
    TestReport *cases = junit->tally.cases;
    const size_t passed = cases->passed - junit->passed_before;
    if (passed <= junit->most_passed)
        return;
    cases->skipped += passed - junit->most_passed;
    cases->passed -= passed - junit->most_passed;
}

/* Surefire's flakyFailure and flakyError belong to a case that passed when it was run again. */
static Kind kind_of(const char *tag) {
    if (IS_AMONG(tag, "failure", "error", "rerunFailure", "rerunError"))
        return FAILURE;
    if (IS_AMONG(tag, "testsuites", "testsuite"))
        return SUITE;
    if (same(tag, "testcase"))
        return TESTCASE;
    return OTHER;
}

/* The name is "CLASSNAME.NAME". Each part is cut at a whole character if it is too long. */
static void name_element(Element *element, const char **attributes) {
    const char *group = attribute(attributes, "classname", "");
    char *end = stpncpy(element->name, group, CASES_LONGEST_NAME / 2);
    end = element->name + text_valid_length(element->name, (size_t)(end - element->name));
    if (*group)
        *end++ = '.';
    const char *name = attribute(attributes, "name", "");
    const size_t room = CASES_LONGEST_NAME - (size_t)(end - element->name);
    end = mempcpy(end, name, text_valid_length(name, strnlen(name, room)));
    *end = '\0';
}

/* Whether the open testcase is Node's entry for a file in which no test ran. */
static bool is_node_script(const Junit *junit, const char **attributes) {
    return junit->depth == 2 && same(attribute(attributes, "classname", ""), "test") &&
           tally_names_script(attribute(attributes, "name", ""));
}

static void on_start(void *context, const char *tag, const char **attributes) {
    Junit *junit = context;
    if (!junit->is_in_frame) {
        junit->is_in_frame = true;
        return;
    }
    if (junit->depth == DEEPEST)
        refuse(junit, "its elements are nested too deeply");
    else if (strstr(attribute(attributes, "xmlns", ""), "check.sourceforge.net"))
        refuse(junit, "it is libcheck's own XML, not JUnit's: set CK_TAP_LOG_FILE_NAME and use "
                      "`report: tap`");
    else if (junit->depth == 0 && kind_of(tag) != SUITE)
        refuse(junit, "its root is neither testsuites nor testsuite");
    if (junit->refusal)
        return;

    if (junit->depth == 0)
        open_document(junit);
    junit->depth++;
    Element *element = &junit->open[junit->depth];
    *element = (Element){.kind = kind_of(tag),
                         .claimed_failures = read_counter(attributes, "failures") +
                                             read_counter(attributes, "errors"),
                         .failed_before = junit->tally.cases->failed,
                         .failed_todos_before = junit->failed_todos};
    name_element(element, attributes);

    if (element->kind == TESTCASE) {
        open_testcase(junit, element, attributes);
        if (is_node_script(junit, attributes)) {
            worsen(junit, CASE_SKIPPED);
            junit->scripts++;
        }
    } else if (element->kind == FAILURE) {
        worsen(junit, CASE_FAILED);
        tally_note(&junit->tally, "\n", 1);
        if (junit->summary.size == 0)
            buf_puts(&junit->summary, attribute(attributes, "message", ""));
    } else if (same(tag, "skipped")) {
        open_skipped(junit, attributes);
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
    const size_t failed_todos = junit->failed_todos - suite->failed_todos_before;
    const bool claims_failure = suite->claimed_failures > failed_todos;
    const bool shows_failure = junit->tally.cases->failed > suite->failed_before;
    if (!claims_failure || shows_failure)
        return;
    buf_puts(&junit->summary, "the suite counts a failure that none of its cases shows");
    add_case(junit, CASE_FAILED, suite->name);
}

static void close_testcase(Junit *junit, const Element *testcase) {
    const CaseOutcome outcome = junit->is_todo ? CASE_SKIPPED : junit->outcome;
    if (junit->is_todo && junit->outcome == CASE_FAILED)
        junit->failed_todos++;
    add_case(junit, outcome, testcase->name);
    if (junit->go_path)
        VEC_PUSH(junit->pool, &junit->go_tests, (GoTest){junit->go_path, outcome == CASE_PASSED});
    junit->testcase = NULL;
}

static void on_end(void *context, __attribute__((unused)) const char *tag) {
    Junit *junit = context;
    if (junit->refusal || junit->depth == 0)
        return;
    const Element *element = &junit->open[junit->depth];
    junit->depth--;
    if (element->kind == TESTCASE) {
        close_testcase(junit, element);
    } else if (element->kind == FAILURE && !junit->testcase) {
        add_case(junit, CASE_FAILED, element[-1].name);
    } else if (element->kind == SUITE) {
        close_suite(junit, element);
    }
    if (junit->depth == 0)
        close_document(junit);
}

static bool is_blank(const char *text, size_t size) {
    const size_t mark = strlen(BYTE_ORDER_MARK);
    for (size_t at = 0; at < size; at++) {
        if (size - at >= mark && memcmp(text + at, BYTE_ORDER_MARK, mark) == 0)
            at += mark - 1;
        else if ((unsigned char)text[at] > ' ')
            return false;
    }
    return true;
}

static void on_text(void *context, const char *text, int size) {
    Junit *junit = context;
    if (junit->open[junit->depth].kind == FAILURE)
        tally_note(&junit->tally, text, (size_t)size);
    else if (junit->depth == 0 && !is_blank(text, (size_t)size))
        refuse(junit, "there is text outside of any testsuite");
}

/* Reads Node's closing comments, " pass N " and " fail N ". Node writes an empty suite as a passed
 * testcase, and writes nothing for a test that fails after its subtests have passed. Only these
 * counts reveal either. They can take passes away or add a failure, but never add a pass. */
static void on_comment(void *context, const char *text) {
    Junit *junit = context;
    const bool is_pass = starts_with(text, " pass ");
    const bool is_fail = starts_with(text, " fail ");
    if (junit->depth != 1 || (!is_pass && !is_fail))
        return;

    uint64_t count = 0;
    const char *rest = NULL;
    /* Both words have the same length. */
    if (!text_number(text + strlen(" pass "), UINT32_MAX, &count, &rest))
        return;
    if (!same(rest, " "))
        return;

    if (is_pass)
        junit->most_passed = count > junit->scripts ? count - junit->scripts : 0;
    else if (count > junit->open[1].claimed_failures)
        junit->open[1].claimed_failures = count + junit->failed_todos;
}

/* Copies the report with "?" for each character that XML forbids, and disables references to such
 * characters. Node copies a terminal's colour codes into its reports, and bats writes "&#27;". */
static void mend_xml(char *mended, const Buf *bytes) {
    tally_mend(mended, bytes->data, bytes->size);
    for (size_t at = 0; at < bytes->size; at++) {
        const char *text = bytes->data + at;
        if (text[0] != '&' || text[1] != '#')
            continue;
        uint64_t character = 0;
        if (text[2] == 'x')
            character = strtoull(text + 3, NULL, 16);
        else
            character = strtoull(text + 2, NULL, 10);
        if (!tally_allows(character))
            mended[at] = '?';
    }
}

/* XML allows a declaration only at the very start, and ours are all inside the frame. Renamed to
 * "<?_ml", a declaration is a processing instruction, which the parser ignores. */
static void rename_declarations(char *text, size_t size) {
    static const char START[] = "<?xml ";
    const char *const end = text + size;
    char *at = memmem(text, size, START, strlen(START));
    while (at) {
        at[2] = '_';
        at++;
        at = memmem(at, (size_t)(end - at), START, strlen(START));
    }
}

static const char *cause_of(const Junit *junit, const Buf *bytes) {
    const XML_Index at = XML_GetCurrentByteIndex(junit->parser) - (XML_Index)strlen(FRAME_START);
    if (junit->refusal)
        return junit->refusal;
    if (at >= (XML_Index)bytes->size)
        return "it ends before its elements are closed";
    if (junit->depth == 0 && strstr(bytes->data, "<!DOCTYPE"))
        return "it has a DOCTYPE";
    return XML_ErrorString(XML_GetErrorCode(junit->parser));
}

/* The report is parsed in one piece. Given several, older versions of expat read a long token again
 * with every piece. */
static bool parse(Junit *junit, const Buf *bytes, Error *error) {
    XML_Parser parser = junit->parser;
    const size_t size = strlen(FRAME_START) + bytes->size + strlen(FRAME_END);
    char *framed = NULL;
    if (size < PARSER_MEMORY)
        framed = XML_GetBuffer(parser, (int)size);
    if (!framed)
        return FAIL(error, "it is too large");

    char *content = mempcpy(framed, FRAME_START, strlen(FRAME_START));
    mend_xml(content, bytes);
    memcpy(content + bytes->size, FRAME_END, sizeof FRAME_END - 1);
    rename_declarations(framed, size);

    XML_SetUserData(parser, junit);
    XML_SetElementHandler(parser, on_start, on_end);
    XML_SetCharacterDataHandler(parser, on_text);
    XML_SetCommentHandler(parser, on_comment);
    if (XML_ParseBuffer(parser, (int)size, XML_TRUE) != XML_STATUS_OK)
        return FAIL(error, "line %lu: %s", (unsigned long)XML_GetCurrentLineNumber(parser),
                    cause_of(junit, bytes));
    if (junit->documents == 0)
        return FAIL(error, "it has no testsuite");
    return true;
}

static bool read_report(Pool *pool, const Buf *bytes, bool is_first_edition, TestReport *cases,
                        Error *error) {
    static const XML_Memory_Handling_Suite MEMORY = {parser_allocate, parser_resize, free};
    SCOPED_POOL(local);
    Junit junit = {.pool = local,
                   .is_first_edition = is_first_edition,
                   .tally = tally_new(pool, local, cases),
                   .summary = buf_new(local)};
    if (bytes->size == 0)
        return FAIL(error, "it is empty");
    parser_spent = 0;
    junit.parser = XML_ParserCreate_MM("UTF-8", &MEMORY, NULL);
    if (!junit.parser)
        die("out of memory");
    const bool is_whole = parse(&junit, bytes, error);
    XML_ParserFree(junit.parser);

    const size_t idle = subtests_count_idle_parents(&junit.go_tests);
    cases->passed -= idle < cases->passed ? idle : cases->passed;
    return is_whole;
}

bool cases_read_junit(Pool *pool, const Buf *bytes, TestReport *cases, Error *error) {
    return read_report(pool, bytes, false, cases, error);
}

bool cases_read_junit_first_edition(Pool *pool, const Buf *bytes, TestReport *cases, Error *error) {
    return read_report(pool, bytes, true, cases, error);
}
