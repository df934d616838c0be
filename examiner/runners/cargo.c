/* The row of cargo. Its work in the cell is done by cargo.sh. */
#include "base/path.h"
#include "base/text.h"
#include "examiner/runners/cargo_report.h"
#include "examiner/runners/logged_report.h"
#include "examiner/runners/plan.h"
#include "examiner/runners/source_tokens.h"

#include <string.h>

#define MANIFEST "Cargo.toml"

RUNNER_EMBED(cargo_script, "examiner/runners/cargo.sh");
RUNNER_EMBED(cargo_assert_script, "examiner/runners/cargo_assert.sh");
RUNNER_EMBED(cargo_binary_script, "examiner/runners/cargo_binary.sh");

static bool detect(const RunnerOptions *options) {
    return runner_has(options, MANIFEST);
}

/* What the attributes before an item say. */
typedef struct {
    bool is_test;
    bool may_skip;
} Attributes;

static void read_attribute(const Token *open, Attributes *attributes) {
    const Token *name = open + 1;
    while (name->kind != TOKEN_EDGE && token_is(name + 1, "::"))
        name += 2;
    /* #[cfg(test)] always holds in a test run, so it skips nothing. */
    const bool is_for_tests = token_is(name, "cfg") && token_is(name + 1, "(") &&
                              token_is(name + 2, "test") && token_is(name + 3, ")");
    attributes->is_test |= token_is(name, "test");
    attributes->may_skip |= token_is(name, "ignore cfg") && !is_for_tests;
    attributes->may_skip |=
        token_is(name, "cfg_attr") && source_has(name, source_group_end(open), "ignore");
}

/* The "[" of the attribute that starts at `at`, as "#[" or "#![", or NULL. */
static const Token *attribute_bracket(const Token *at) {
    if (!token_is(at, "#"))
        return NULL;
    const Token *open = token_is(at + 1, "!") ? at + 2 : at + 1;
    return token_is(open, "[") ? open : NULL;
}

static void add_test(Pool *pool, const Token *name_token, bool may_skip, ListedTests *tests) {
    const char *name = source_text(pool, name_token);
    /* A macro's parameter, such as $name, is not the name of any test. */
    if (*name == '$')
        return;
    const ListedTest test = {
        .name = name, .reported = pool_printf(pool, "*::%s", name), .may_skip = may_skip};
    VEC_PUSH(pool, tests, test);
}

static ListedTests list_tests(Pool *pool, const Buf *text) {
    SCOPED_POOL(local);
    const Tokens tokens = source_tokens(local, "rs", text);
    const Token *optional_until = tokens.items; /* tests before this token may be skipped */
    ListedTests tests = {0};
    Attributes attributes = {0};

    for (const Token *at = tokens.items + 1; at->kind != TOKEN_EDGE;) {
        const Token *open = attribute_bracket(at);
        if (open) {
            read_attribute(open, &attributes);
            /* An inner attribute, "#![cfg(...)]", applies to all that follows. */
            const bool is_inner = open == at + 2;
            if (attributes.may_skip && is_inner)
                optional_until = tokens.items + tokens.count;
            at = source_next(open);
            continue;
        }

        /* A macro's tests exist only where the macro is used. */
        const bool is_optional = attributes.may_skip || token_is(at, "macro_rules");
        if (is_optional && at >= optional_until)
            optional_until = source_item_end(at);
        attributes.may_skip = false;

        if (attributes.is_test && token_is(at, "fn")) {
            add_test(pool, at + 1, at < optional_until, &tests);
            attributes.is_test = false;
        }
        at++;
    }
    return tests;
}

/* The name by which Rust's code knows the package of this manifest, or NULL if it has none. */
static const char *crate_name(Pool *pool, const Buf *manifest) {
    const char *package = strstr(manifest->data, "[package]");
    if (!package)
        return NULL;
    const char *line = strstr(package, "\nname");
    if (!line)
        return NULL;
    const char *quote = strpbrk(line, "\"'");
    if (!quote)
        return NULL;
    char *name = pool_copy(pool, quote + 1, strcspn(quote + 1, "\"'"));
    for (char *at = name; *at; at++)
        if (*at == '-')
            *at = '_';
    return name;
}

static size_t count_uses(const Tokens *tokens, const char *crate) {
    size_t count = 0;
    EACH (token, *tokens)
        count += token_is(token, crate) && !token_is(token - 1, "::");
    return count;
}

/* The folder of the package that the file uses most; the topmost if there is no other sign. */
static bool choose_package(Pool *pool, const RunnerOptions *options, const RunnerFile *file,
                           const char **package, Error *error) {
    SCOPED_POOL(local);
    const Tokens tokens = source_tokens(local, "rs", &file->text);
    const char *best = NULL;
    size_t most = 0;
    EACH (path, options->paths) {
        Buf manifest;
        if (!same(path_name(*path), MANIFEST) || strstr(*path, "vendor/"))
            continue;
        if (!runner_load(local, options, *path, &manifest, error))
            return false;
        const char *crate = crate_name(local, &manifest);
        if (!crate)
            continue;

        const size_t uses = count_uses(&tokens, crate);
        const bool wins_tie = best && uses == most && strlen(*path) < strlen(best);
        if (!best || uses > most || wins_tie) {
            best = *path;
            most = uses;
        }
    }
    *package = runner_folder_of(pool, best ? best : MANIFEST);
    return true;
}

/* What follows the first slash, or NULL. */
static const char *next_component(const char *path) {
    const char *slash = strchr(path, '/');
    return slash ? slash + 1 : NULL;
}

/* The folder of the nearest package that has the path in its `tests` or `src`, or NULL. */
static const char *package_of(Pool *pool, const RunnerOptions *options, const char *path) {
    const char *package = NULL;
    for (const char *at = path; at; at = next_component(at)) {
        const char *folder = pool_copy(pool, path, (size_t)(at - path));
        const bool is_inside = starts_with(at, "tests/") || starts_with(at, "src/");
        if (is_inside &&
            runner_mentions(options, pool_printf(pool, "%s" MANIFEST, folder), "[package]"))
            package = folder;
    }
    return package;
}

/* The name of the test target whose root file is `path`, or NULL. `path` is relative to its
 * package. */
static const char *target_of(Pool *pool, const char *path) {
    const Strings parts = strings_split(pool, path, '/');
    if (!starts_with(path, "tests/") || !source_has_extension(path, "rs"))
        return NULL;
    if (parts.count == 2)
        return source_stem(pool, path);
    if (parts.count == 3 && same(parts.items[2], "main.rs"))
        return parts.items[1];
    return NULL;
}

/* Makes the script select the file's test target, and add a [[test]] table for it unless the
 * manifest has one. Cargo might not find the file otherwise: a manifest can turn off the search for
 * tests. */
static bool declare_target(Pool *pool, const RunnerOptions *options, const char *package,
                           const char *path, Buf *script, Error *error) {
    const char *manifest_path = pool_printf(pool, "%s" MANIFEST, package);
    const char *target = target_of(pool, path);
    Buf manifest;
    if (!runner_load(pool, options, manifest_path, &manifest, error))
        return false;
    logged_add_word(script, "targets", pool_printf(pool, "--test=%s", target));
    const char *declared = strstr(manifest.data, "[[test]]");
    if (declared && strstr(declared, pool_printf(pool, "\"%s\"", target)))
        return true;
    const char *table =
        pool_printf(pool, "\n[[test]]\nname = \"%s\"\npath = \"%s\"\n", target, path);
    buf_printf(script, "printf %%s %s >>./%s\n", text_shell_quote(pool, table),
               text_shell_quote(pool, manifest_path));
    return true;
}

/* A file keeps its path if that is in a package. Any other goes under `tests`, in `home`. */
static const char *destination_of(Pool *pool, const RunnerOptions *options, const char *path,
                                  const char *home) {
    if (package_of(pool, options, path))
        return path;
    return pool_printf(pool, "%s%s%s", home, starts_with(path, "tests/") ? "" : "tests/", path);
}

static bool may_have_tests(const RunnerFile *file) {
    return source_has_extension(file->path, "rs") && strstr(file->text.data, "test");
}

static bool place(Pool *pool, RunnerOptions *options, RunnerPlan *plan, Error *error) {
    Buf script = buf_new(pool);
    const char *home = NULL;
    bool has_module = false;

    /* The first file with tests decides the package for all files that are in none. */
    EACH (file, options->given) {
        if (!may_have_tests(file))
            continue;
        if (!choose_package(pool, options, file, &home, error))
            return false;
        break;
    }

    EACH (file, options->given) {
        const char *path = destination_of(pool, options, file->path, home ? home : "");
        const char *package = package_of(pool, options, path);
        ListedTests tests = {0};
        if (may_have_tests(file))
            tests = list_tests(pool, &file->text);
        const char *inner = path + strlen(package ? package : "");
        VEC_PUSH(pool, &plan->suite.files, (RunnerFile){path, file->text, file->kind});
        logged_add_word(&script, "placed", path);
        EACH (test, tests)
            VEC_PUSH(pool, &plan->listed, *test);

        const bool is_target = package && may_have_tests(file) && target_of(pool, inner);
        if (!is_target) {
            has_module |= tests.count > 0;
            continue;
        }
        if (!declare_target(pool, options, package, inner, &script, error))
            return false;
        /* Macros make all of the file's tests, or it has a harness of its own. The whole file is
         * then listed as one test. */
        if (tests.count == 0)
            VEC_PUSH(pool, &plan->listed,
                     (ListedTest){path_name(path),
                                  pool_printf(pool, "%s*", runner_literal(pool, path)), false});
    }
    /* Only cargo knows which crate a module is part of, so all test targets are built and the tests
     * are selected by name. */
    if (has_module) {
        logged_add_word(&script, "targets", "--tests");
        EACH (test, plan->listed)
            logged_add_word(&script, "filters", test->name);
    }
    plan->suite.script = script.data;
    if (plan->listed.count == 0)
        return FAIL(error, "none of its files has a test in Rust");
    return true;
}

/* Cargo trusts the products in its target folder, so a target folder that came with the snapshot
 * must not be used. */
static bool has_build_products(const RunnerOptions *options) {
    EACH (file, options->tree->files)
        if (strstr(file->path, "/.fingerprint/"))
            return true;
    return false;
}

static bool call(Pool *pool, RunnerOptions *options, RunnerPlan *plan, Error *error) {
    (void)error;
    const char *name = runner_fresh_name(pool, options);
    const char *placing = plan->suite.script ? plan->suite.script : "";
    Buf start = buf_new(pool);
    buf_printf(&start, "%s%s%s", logged_script(), cargo_assert_script, cargo_script);
    if (options->given.count > 0)
        buf_puts(&start, "is_given=yes\n");
    if (has_build_products(options))
        buf_puts(&start, "export CARGO_TARGET_DIR=$scratch/target\n");

    runner_add_file(pool, &plan->tools, "cargo_binary.sh", cargo_binary_script);
    VEC_PUSH(pool, &plan->tripwires, pool_printf(pool, "%s_a", name));
    VEC_PUSH(pool, &plan->tripwires, pool_printf(pool, "%s_b", name));
    plan->suite.script = pool_printf(pool, "%s%ssuite \"$@\"\n", start.data, placing);
    plan->tripwire.script = pool_printf(pool, "%stripwire %s \"$@\"\n", start.data, name);
    return true;
}

const RunnerRow CARGO_ROW = {
    .program = "cargo",
    .command = "cargo test",
    .sources = "*.rs",
    .detect = detect,
    .place = place,
    .call = call,
    .read = cargo_read_report,
    .ecosystem = ECOSYSTEM_CARGO,
};
