#include "policy/runner_keys.h"

#include "base/text.h"

#include <ctype.h>
#include <string.h>

enum { SUITE_TIMEOUT = 1800 };

bool read_runner(const Reader *reader, const char *key, const Node *node, void *slot) {
    const int found = term_find(RUNNER_NAMES, node->text);
    if (found > RUNNER_NONE) {
        *(TestRunner *)slot = (TestRunner)found;
        return true;
    }
    Strings names = {0};
    for (size_t i = RUNNER_NONE + 1; RUNNER_NAMES[i]; i++)
        VEC_PUSH(reader->pool, &names, RUNNER_NAMES[i]);
    return REFUSE(reader, node, "%s must be one of %s; arguments go under \"args\"", key,
                  strings_join(reader->pool, &names, ", "));
}

/* Gives what follows the word, or NULL if a quote is not closed. */
static const char *take_word(const char *at, Buf *word) {
    while (*at && !isspace((unsigned char)*at)) {
        if (*at != '\'' && *at != '"') {
            if (at[0] == '\\' && at[1] != '\0')
                at++;
            buf_add(word, at, 1);
            at++;
            continue;
        }
        const char *end = strchr(at + 1, *at);
        if (!end)
            return NULL;
        buf_add(word, at + 1, (size_t)(end - at - 1));
        at = end + 1;
    }
    return at;
}

bool read_arguments(const Reader *reader, const char *key, const Node *node, void *slot) {
    static const char BLANKS[] = " \t\n\v\f\r";
    if (node->kind != NODE_TEXT)
        return read_texts(reader, key, node, slot);
    Strings words = {0};
    for (const char *at = node->text + strspn(node->text, BLANKS); *at; at += strspn(at, BLANKS)) {
        Buf word = buf_new(reader->pool);
        at = take_word(at, &word);
        if (!at)
            return REFUSE(reader, node, "%s: a quote is not closed", key);
        VEC_PUSH(reader->pool, &words, word.data);
    }
    *(Strings *)slot = words;
    return true;
}

static bool refuse_suite_keys(const Reader *reader, const Node *node) {
    static const char *const KEYS[] = {"args", "cases", "imports"};
    for (size_t i = 0; i < LENGTH(KEYS); i++)
        if (yaml_member(node, KEYS[i]))
            return REFUSE(reader, yaml_member(node, KEYS[i]),
                          "%s needs a runner in the place of \"run\", such as \"tests: pytest\"",
                          KEYS[i]);
    return true;
}

static bool has_own_tests(const Node *node, const Check *check) {
    return (yaml_member(node, "files") && check->files.count > 0) || yaml_member(node, "folder");
}

/* Only a check with its own test files can be split. The repository's suite is also run in a shared
 * cell, since some of its tests may be unable to cross the bridge. */
static Isolation isolation_of(const Node *node, const Check *check) {
    const bool only_crosses = check->imports.count > 0 && has_own_tests(node, check);
    return only_crosses ? ISOLATION_SPLIT : ISOLATION_SHARED;
}

bool suite_can_cross(TestRunner runner) {
    return runner_bridge_language(runner) != BRIDGE_NONE;
}

bool suite_is_import(TestRunner runner, const char *name) {
    const bool is_python = runner_bridge_language(runner) == BRIDGE_PYTHON;
    const char *signs = is_python ? "_" : "_-.@/";
    for (const char *at = name; *at; at++)
        if (!isalnum((unsigned char)*at) && !strchr(signs, *at))
            return false;
    return *name != '\0' && !strchr("./", *name);
}

static bool check_imports(const Reader *reader, const Node *node, const Check *check) {
    const Node *imports = yaml_member(node, "imports");
    if (!imports)
        return true;
    if (!suite_can_cross(check->runner))
        return REFUSE(reader, imports, "imports: the tests of %s cannot cross the bridge",
                      RUNNER_NAMES[check->runner]);
    if (check->imports.count == 0)
        return REFUSE(reader, imports, "imports names no package");
    EACH (name, check->imports) {
        if (!suite_is_import(check->runner, *name))
            return REFUSE(reader, imports, "imports: %s is not the name of a top-level package",
                          *name);
        /* An imported package runs in the builder's cell, from the builder's files. If it held the
         * tests' assertions, the builder would control them. */
        if (same(*name, "test") || same(*name, "tests") || same(*name, "conftest"))
            return REFUSE(reader, imports,
                          "imports names the code under test, and %s is part of the tests", *name);
    }
    if (check->label.hidden && !has_own_tests(node, check))
        return REFUSE(reader, imports, "a hidden check with imports needs \"files\" of its own");
    return true;
}

static bool refuse_command_keys(const Reader *reader, const Node *node, const Check *check) {
    const Node *run = yaml_member(node, "run");
    const Node *report = yaml_member(node, "report");
    const Node *isolation = yaml_member(node, "isolation");
    const Node *cwd = yaml_member(node, "cwd");
    if (run)
        return REFUSE(reader, run, "a check has either \"run\" or \"tests\"");
    if (report)
        return REFUSE(reader, report, "leave out \"report\": with \"tests\", the runner's is read");
    if (isolation && check->isolation != isolation_of(node, check))
        return REFUSE(reader, isolation,
                      "\"tests\" load the code, so their isolation is shared, or split with both "
                      "\"imports\" and \"files\"");
    if (cwd && !check->in_workspace)
        return REFUSE(reader, cwd, "\"tests\" run in the workspace");
    return true;
}

static bool is_given(const Node *node, const Node *defaults, const char *key) {
    return yaml_member(node, key) || yaml_member(defaults, key);
}

bool suite_complete(const Reader *reader, const Node *node, const Node *defaults, Check *check) {
    if (check->runner == RUNNER_NONE)
        return refuse_suite_keys(reader, node);
    if (!check_imports(reader, node, check))
        return false;
    if (!refuse_command_keys(reader, node, check))
        return false;
    /* If a principal forgot to name the hidden tests, the repository's own suite would run and pass
     * in their place. */
    if (check->label.hidden && !yaml_member(node, "files") && !yaml_member(node, "folder"))
        return REFUSE(reader, node,
                      "a hidden check with \"tests\" needs \"files\" of its own; for the "
                      "repository's suite, write \"files: []\"");

    /* The manifest's defaults for these keys are meant for checks with `run`, so override them. */
    check->report = CASES_NONE;
    check->isolation = isolation_of(node, check);
    check->in_workspace = true;
    check->has_imports = check->imports.count > 0;
    strings_sort(&check->imports);
    check->lists_files = true;
    if (!yaml_member(node, "files"))
        check->files = (Strings){0};
    if (!is_given(node, defaults, "strength"))
        check->label.strength = STRENGTH_TESTED;
    if (!is_given(node, defaults, "timeout"))
        check->limits.timeout = SUITE_TIMEOUT;
    return true;
}

static bool check_groups(const Reader *reader, const Node *cases, const Check *check) {
    if (cases->kind != NODE_MAP || cases->children.count == 0)
        return REFUSE(reader, cases, "cases must give tests by promise, as in {G2: test_zone}");
    EACH (group, cases->children) {
        if (!strings_has(&check->label.covers, group->key->text))
            return REFUSE(reader, group->key, "cases: %s is not among what the check covers",
                          group->key->text);
        if (schema_item_count(group->value) == 0)
            return REFUSE(reader, group->key, "cases: %s names no test", group->key->text);
    }
    return true;
}

/* Makes `part`, a copy of the check, into the check of one promise's cases. */
static bool narrow_to_promise(const Reader *reader, const Node *cases, const char *promise,
                              Check *part) {
    Pool *pool = reader->pool;
    part->label.id = pool_printf(pool, "%s.%s", part->label.id, promise);
    if (!is_identifier(part->label.id))
        return REFUSE(reader, cases, "cases: the ID %s must be " IDENTIFIER_RULE, part->label.id);
    part->label.covers = (Strings){0};
    VEC_PUSH(pool, &part->label.covers, promise);
    EACH (group, cases->children) {
        Strings *into = same(group->key->text, promise) ? &part->own_cases : &part->other_cases;
        Strings patterns;
        if (!read_texts(reader, "cases", group->value, &patterns))
            return false;
        EACH (pattern, patterns)
            VEC_PUSH(pool, into, *pattern);
    }
    strings_sort(&part->own_cases);
    strings_sort(&part->other_cases);
    return true;
}

bool suite_divide(const Reader *reader, const Node *node, const Check *check, Checks *parts) {
    const Node *cases = yaml_member(node, "cases");
    if (!cases) {
        VEC_PUSH(reader->pool, parts, *check);
        return true;
    }
    if (!check_groups(reader, cases, check))
        return false;
    if (parts->count + check->promises.count > CHECKS_MOST)
        return REFUSE(reader, cases, "past the limit of 10,000 checks");
    for (size_t i = 0; i < check->promises.count; i++) {
        Check part = *check;
        memset(&part.promises, 0, sizeof part.promises);
        VEC_PUSH(reader->pool, &part.promises, check->promises.items[i]);
        if (!narrow_to_promise(reader, cases, check->label.covers.items[i], &part))
            return false;
        VEC_PUSH(reader->pool, parts, part);
    }
    return true;
}
