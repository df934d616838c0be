/* Lists the tests of a Python file from its statements and their indentation. What only a run can
 * tell, such as a test under an `if` or one that is inherited, is left out. */
#include "base/map.h"
#include "examiner/runners/plan.h"
#include "examiner/runners/python.h"
#include "examiner/test_report/tally.h"

#include <ctype.h>
#include <string.h>

/* A statement, joined with its continuation lines, and without its comments and the text of its
 * strings. */
typedef struct {
    size_t indent;
    const char *text;
} Statement;

typedef VEC(Statement) Statements;

typedef struct {
    Pool *pool;
    const char *path;
    bool is_pytest;
    Statements statements;
    Map test_cases; /* the classes that derive from unittest's */
    bool all_may_skip;
    ListedTests *tests;
} Listing;

static const char *after_string(const char *at) {
    const bool is_triple = at[1] == at[0] && at[2] == at[0];
    const size_t length = is_triple ? 3 : 1;
    const char *end = at + length;
    while (*end && strncmp(end, at, length) != 0) {
        const bool is_escape = *end == '\\' && end[1];
        end += is_escape ? 2 : 1;
    }
    return *end ? end + length : end;
}

static const char *take_statement(const char *at, Buf *text) {
    size_t depth = 0;
    while (*at && (depth > 0 || !strchr("\r\n", *at))) {
        if (*at == '#') {
            at += strcspn(at, "\r\n");
        } else if (*at == '"' || *at == '\'') {
            at = after_string(at);
            buf_puts(text, "''");
        } else if (*at == '\\' && at[1]) {
            at += starts_with(at + 1, "\r\n") ? 3 : 2;
        } else {
            if (strchr("([{", *at))
                depth++;
            else if (depth > 0 && strchr(")]}", *at))
                depth--;
            buf_add(text, at, 1);
            at++;
        }
    }
    return at;
}

static Statements read_statements(Pool *pool, const char *at) {
    Statements statements = {0};
    if (starts_with(at, BYTE_ORDER_MARK))
        at += strlen(BYTE_ORDER_MARK);
    while (*at) {
        const size_t indent = strspn(at, " \t");
        Buf text = buf_new(pool);
        at = take_statement(at + indent, &text);
        at += strspn(at, "\r\n\f");
        if (text.size > 0)
            VEC_PUSH(pool, &statements, (Statement){.indent = indent, .text = text.data});
    }
    return statements;
}

static size_t name_length(const char *text) {
    size_t length = 0;
    while (isalnum((unsigned char)text[length]) || text[length] == '_' || text[length] & 0x80)
        length++;
    return length;
}

/* The name that the statement defines with `keyword`, or NULL. */
static const char *defined_name(Pool *pool, const char *text, const char *keyword) {
    if (starts_with(text, "async "))
        text += strlen("async ");
    if (!starts_with(text, keyword))
        return NULL;
    text += strlen(keyword);
    text += strspn(text, " \t");
    return pool_copy(pool, text, name_length(text));
}

static bool may_cause_skip(const char *text) {
    static const char *const SIGNS[] = {"mark.skip",     "mark.xfail",   "pytest.skip(",
                                        "pytest.xfail(", "importorskip", "unittest.skip",
                                        "skipTest(",     "SkipTest"};
    for (size_t i = 0; i < LENGTH(SIGNS); i++)
        if (strstr(text, SIGNS[i]))
            return true;
    /* Projects give names of their own to such decorators: @needs_network, @skip_on_windows. */
    const bool is_known = starts_with(text, "@pytest.mark.") || strstr(text, "patch");
    return *text == '@' && !is_known;
}

/* A definition, from its first decorator to the end of its body. */
typedef struct {
    size_t start;
    size_t head; /* the first statement after the decorators */
    size_t end;
} Block;

static Block block_at(const Listing *listing, size_t start, size_t limit) {
    const Statement *all = listing->statements.items;
    Block block = {.start = start, .head = start};
    while (block.head + 1 < limit && *all[block.head].text == '@')
        block.head++;
    block.end = block.head + 1;
    while (block.end < limit && all[block.end].indent > all[block.head].indent)
        block.end++;
    return block;
}

static bool any_skips(const Listing *listing, size_t start, size_t end) {
    for (size_t i = start; i < end; i++)
        if (may_cause_skip(listing->statements.items[i].text))
            return true;
    return false;
}

/* Whether a block that is not a test may skip tests. Its decorators are ignored: they are such as
 * @classmethod, and skip nothing. */
static bool helper_skips(const Listing *listing, Block block) {
    for (size_t i = block.head; i < block.end; i++) {
        const char *text = listing->statements.items[i].text;
        if (*text != '@' && may_cause_skip(text))
            return true;
    }
    return false;
}

static bool any_has(const Listing *listing, size_t start, size_t end, const char *word) {
    for (size_t i = start; i < end; i++)
        if (strstr(listing->statements.items[i].text, word))
            return true;
    return false;
}

/* NULL unless the block defines a test. */
static const char *test_name(const Listing *listing, Block block) {
    const char *name =
        defined_name(listing->pool, listing->statements.items[block.head].text, "def ");
    if (!name || !starts_with(name, "test") || any_has(listing, block.start, block.head, "fixture"))
        return NULL;
    return name;
}

static void add_test(Listing *listing, const char *name, bool may_skip) {
    Pool *pool = listing->pool;
    const char *reported = runner_literal(pool, pool_printf(pool, "%s::%s", listing->path, name));
    VEC_PUSH(pool, listing->tests,
             (ListedTest){.name = name, .reported = reported, .may_skip = may_skip});
}

static bool derives_from_test_case(const Listing *listing, const char *head) {
    SCOPED_POOL(local);
    for (const char *at = strchrnul(head, '('); *at && *at != ')';) {
        const size_t length = name_length(at);
        const char *base = pool_copy(local, at, length);
        if (strstr(base, "TestCase") || map_get(&listing->test_cases, base))
            return true;
        at += length > 0 ? length : 1;
    }
    return false;
}

/* Also remembers a class that derives from TestCase, since later classes may derive from it. */
static bool is_test_class(Listing *listing, Block class, const char *name) {
    const bool is_test_case =
        derives_from_test_case(listing, listing->statements.items[class.head].text);
    if (is_test_case)
        map_put(listing->pool, &listing->test_cases, name, listing);
    if (any_has(listing, class.head, class.end, "__test__"))
        return false;
    return is_test_case || (listing->is_pytest && starts_with(name, "Test"));
}

static void list_class(Listing *listing, Block class, const char *name) {
    bool may_skip = any_skips(listing, class.start, class.head);
    const size_t first = listing->tests->count;
    for (size_t at = class.head + 1; at < class.end;) {
        const Block block = block_at(listing, at, class.end);
        const char *method = test_name(listing, block);
        if (method)
            add_test(listing, pool_printf(listing->pool, "%s::%s", name, method),
                     any_skips(listing, block.start, block.end));
        else
            may_skip |= helper_skips(listing, block);
        at = block.end;
    }
    for (size_t i = first; i < listing->tests->count; i++)
        listing->tests->items[i].may_skip |= may_skip;
}

static void list_block(Listing *listing, Block block) {
    const char *class =
        defined_name(listing->pool, listing->statements.items[block.head].text, "class ");
    const char *function = test_name(listing, block);
    if (class && is_test_class(listing, block, class))
        list_class(listing, block, class);
    else if (function && listing->is_pytest)
        add_test(listing, function, any_skips(listing, block.start, block.end));
    else if (!class && !function) /* A mark, a fixture or a table of cases may serve any test. */
        listing->all_may_skip |= helper_skips(listing, block);
}

void python_list(Pool *pool, const RunnerFile *file, bool is_pytest, ListedTests *tests) {
    SCOPED_POOL(local);
    Listing listing = {.pool = pool,
                       .path = file->path,
                       .is_pytest = is_pytest,
                       .statements = read_statements(local, file->text.data),
                       .tests = tests};
    const size_t first = tests->count;
    for (size_t at = 0; at < listing.statements.count;) {
        const Block block = block_at(&listing, at, listing.statements.count);
        list_block(&listing, block);
        at = block.end;
    }
    for (size_t i = first; i < tests->count; i++)
        tests->items[i].may_skip |= listing.all_may_skip;
}
