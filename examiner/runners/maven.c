/* The row of Maven, with Surefire. Its work in the cell is done by maven.sh. */
#include "base/map.h"
#include "base/path.h"
#include "examiner/runners/logged_report.h"
#include "examiner/runners/plan.h"
#include "examiner/runners/source_tokens.h"

#include <string.h>

#define TESTS "src/test/java/"
#define RESOURCES "src/test/resources/"

RUNNER_EMBED(maven_script, "examiner/runners/maven.sh");

static bool detect(const RunnerOptions *options) {
    return runner_has(options, "pom.xml");
}

/* The names that follow `keyword`, as a path: "a/b/C". */
static const char *read_dotted(Pool *pool, const Token *keyword) {
    Buf path = buf_new(pool);
    for (const Token *at = keyword + 1; at->kind != TOKEN_EDGE && !token_is(at, ";"); at++) {
        if (token_is(at, "."))
            buf_puts(&path, "/");
        else if (!token_is(at, "static"))
            buf_add(&path, at->at, at->length);
    }
    return path.data;
}

/* "a/b/", or "" for the default package. */
static const char *package_of(Pool *pool, const Tokens *tokens) {
    EACH (token, *tokens)
        if (token_is(token, "package")) {
            const char *path = read_dotted(pool, token);
            return path_is_plain(path) ? pool_printf(pool, "%s/", path) : "";
        }
    return "";
}

static bool may_skip(const Token *annotation) {
    static const char *const STARTS[] = {"Disabled", "Enabled", "Ignore"};
    for (size_t i = 0; i < LENGTH(STARTS); i++)
        if (starts_with(annotation->at, STARTS[i]))
            return true;
    return token_is(annotation + 1, "(") &&
           source_has(annotation, source_group_end(annotation + 1), "enabled");
}

/* An assumption may be in a method that runs before each test, so one anywhere in a file can skip
 * any of its tests. */
static bool has_assumptions(const Tokens *tokens) {
    EACH (token, *tokens)
        if (token->kind == TOKEN_NAME && starts_with(token->at, "assum"))
            return true;
    return false;
}

/* JUnit 3 has no annotations. Its tests are the methods "public void testXxx()". */
static bool is_junit3_test(const Token *name) {
    if (!starts_with(name->at, "test"))
        return false;
    return token_is(name - 1, "void") && token_is(name - 2, "public") && token_is(name + 2, ")");
}

/* The last part of a name such as org.junit.Test, which starts at `name`. */
static const Token *last_of_dotted(const Token *name) {
    while (token_is(name + 1, ".") && name[2].kind == TOKEN_NAME)
        name += 2;
    return name;
}

static ListedTests list_tests(Pool *pool, const Tokens *tokens, const Buf *text) {
    const bool is_junit3 = strstr(text->data, "TestCase") && !strstr(text->data, "@Test");
    const Token *optional_until = tokens->items; /* tests before this token may be skipped */
    if (has_assumptions(tokens))
        optional_until += tokens->count;

    ListedTests tests = {0};
    bool is_test = false;
    for (const Token *at = tokens->items + 1; at->kind != TOKEN_EDGE; at++) {
        if (token_is(at, "@") && at[1].kind == TOKEN_NAME) {
            at = last_of_dotted(at + 1);
            is_test |= token_is(at, "Test ParameterizedTest RepeatedTest TestFactory TestTemplate");
            if (may_skip(at) && at >= optional_until)
                optional_until = source_item_end(at);
            if (token_is(at + 1, "("))
                at = source_next(at + 1) - 1;
        } else if (token_is(at, "class")) {
            is_test = false;
        } else if (token_is(at + 1, "(") && (is_test || (is_junit3 && is_junit3_test(at)))) {
            const char *name = source_text(pool, at);
            VEC_PUSH(pool, &tests,
                     (ListedTest){.name = name,
                                  .reported = pool_printf(pool, "*.%s", name),
                                  .may_skip = at < optional_until});
            is_test = false;
        }
    }
    return tests;
}

/* How well a module's source suits a test: by its package, then by what it imports. */
static size_t suitability(const char *inner, const char *package, const Strings *imports) {
    SCOPED_POOL(local);
    const char *folder = runner_folder_of(local, inner);
    const char *class = pool_printf(local, "%s%s", folder, source_stem(local, inner));
    size_t score = 0;
    if (same(folder, package))
        score += 2;
    if (strings_has(imports, class))
        score += 1;
    return score;
}

/* The folder of the Maven module whose sources best suit a test. */
static const char *choose_module(Pool *pool, const RunnerOptions *options, const Tokens *tokens) {
    SCOPED_POOL(local);
    const char *package = package_of(local, tokens);
    Strings imports = {0};
    Map names = {0};
    EACH (token, *tokens) {
        (void)map_add(local, &names, source_text(local, token));
        if (token_is(token, "import"))
            VEC_PUSH(local, &imports, read_dotted(local, token));
    }

    const char *best = NULL;
    size_t most = 0;
    EACH (path, options->paths) {
        const char *test = strstr(*path, TESTS);
        const char *sources = test ? test : strstr(*path, "src/main/java/");
        if (!sources)
            continue;
        /* "src/main/java/" is as long as TESTS. */
        size_t score = 2 * suitability(sources + strlen(TESTS), package, &imports);
        /* Modules may share a package. Prefer the one with a class that the test names. */
        if (score > 0 && map_get(&names, source_stem(local, *path)))
            score++;
        if (!best || score > most) {
            best = pool_copy(local, *path, (size_t)(sources - *path));
            most = score;
        }
    }
    return pool_printf(pool, "%s", best ? best : "");
}

/* Whether the tree has a class at `path` that its other tests mention. A given class must not
 * replace such a class, and is renamed instead. */
static bool is_used_by_other_tests(const RunnerOptions *options, const char *path) {
    SCOPED_POOL(local);
    const char *class = source_stem(local, path);
    if (!runner_has(options, path))
        return false;
    EACH (other, options->paths)
        if (strstr(*other, TESTS) && !same(*other, path) && runner_mentions(options, *other, class))
            return true;
    return false;
}

static Buf rename_class(Pool *pool, const Buf *text, const Tokens *tokens, const char *old,
                        const char *new) {
    Buf renamed = buf_new(pool);
    const char *copied = text->data;
    EACH (token, *tokens) {
        if (token->kind != TOKEN_NAME || !token_is(token, old))
            continue;
        buf_add(&renamed, copied, (size_t)(token->at - copied));
        buf_puts(&renamed, new);
        copied = token->at + token->length;
    }
    buf_add(&renamed, copied, (size_t)(text->data + text->size - copied));
    return renamed;
}

static void place_class(Pool *pool, const RunnerOptions *options, const RunnerFile *file,
                        const char *module, Buf *script, RunnerPlan *plan) {
    SCOPED_POOL(local);
    const Tokens tokens = source_tokens(local, "java", &file->text);
    const ListedTests tests = list_tests(pool, &tokens, &file->text);
    const char *package = package_of(local, &tokens);
    const char *class = source_stem(local, file->path);
    RunnerFile placed = *file;
    if (!strstr(file->path, "src/test/"))
        placed.path = pool_printf(pool, "%s" TESTS "%s%s.java", module, package, class);

    const bool is_abstract =
        strstr(file->text.data, pool_printf(local, "abstract class %s", class));
    if (tests.count > 0 && !is_abstract && is_used_by_other_tests(options, placed.path)) {
        const char *renamed = pool_printf(local, "Given%s", class);
        placed.text = rename_class(pool, &file->text, &tokens, class, renamed);
        placed.path = pool_printf(pool, "%s%s.java", runner_folder_of(local, placed.path), renamed);
        class = renamed;
    }

    VEC_PUSH(pool, &plan->suite.files, placed);
    EACH (test, tests)
        VEC_PUSH(pool, &plan->listed, *test);
    /* A class with no test of its own may inherit some. */
    logged_add_word(script, "classes", pool_printf(local, "%s%s.java", package, class));
    logged_add_word(script, "classes", pool_printf(local, "%s%s$*.java", package, class));
}

static bool place(Pool *pool, RunnerOptions *options, RunnerPlan *plan, Error *error) {
    Buf script = buf_new(pool);
    const char *module = NULL;
    EACH (file, options->given) {
        SCOPED_POOL(local);
        if (!source_has_extension(file->path, "java"))
            continue;
        const Tokens tokens = source_tokens(local, "java", &file->text);
        if (!module || list_tests(local, &tokens, &file->text).count > 0)
            module = choose_module(pool, options, &tokens);
    }
    EACH (file, options->given) {
        RunnerFile resource = *file;
        if (source_has_extension(file->path, "java")) {
            place_class(pool, options, file, module, &script, plan);
            continue;
        }
        if (!strstr(file->path, "src/test/"))
            resource.path =
                pool_printf(pool, "%s" RESOURCES "%s", module ? module : "", file->path);
        VEC_PUSH(pool, &plan->suite.files, resource);
    }
    plan->suite.script = script.data;
    if (plan->listed.count == 0)
        return FAIL(error, "none of its files has a test in Java");
    return true;
}

static bool call(Pool *pool, RunnerOptions *options, RunnerPlan *plan, Error *error) {
    (void)error;
    const char *name = runner_fresh_name(pool, options);
    const char *placing = plan->suite.script ? plan->suite.script : "";
    VEC_PUSH(pool, &plan->tripwires, name);
    plan->suite.script = pool_printf(pool, "%s%ssuite \"$@\"\n", maven_script, placing);
    plan->tripwire.script = pool_printf(pool, "%stripwire %s \"$@\"\n", maven_script, name);
    return true;
}

/* Failed tests leave Maven's status at 0, since it is told to go on after them. */
static bool read_report(Pool *pool, const RunnerEnd *end, RunnerReport *report, Error *error) {
    *report = (RunnerReport){0};
    if (!cases_read_junit(pool, end->report, &report->cases, error))
        return false;
    EACH (named, report->cases.named)
        report->did_not_build |= same(named->name, "mvn compile");
    report->has_other_fault = end->status != 0 && !report->did_not_build;
    return true;
}

const RunnerRow MAVEN_ROW = {
    .program = "mvn",
    .command = "mvn test",
    .sources = "*.@(java|kt|groovy|scala)",
    .detect = detect,
    .place = place,
    .call = call,
    .read = read_report,
    .ecosystem = ECOSYSTEM_MAVEN,
};
