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
    const bool is_for_tests = token_is(name, "cfg") && token_is(name + 1, "(") &&
                              token_is(name + 2, "test") && token_is(name + 3, ")");
    attributes->is_test |= token_is(name, "test");
    attributes->may_skip |= token_is(name, "ignore cfg") && !is_for_tests;
    attributes->may_skip |=
        token_is(name, "cfg_attr") && source_has(name, source_group_end(open), "ignore");
}

static const Token *item_end(const Token *at) {
    while (at->kind != TOKEN_EDGE && !token_is(at, "{ ;"))
        at = source_next(at);
    return source_group_end(at);
}

static ListedTests list_tests(Pool *pool, const Buf *text) {
    SCOPED_POOL(local);
    const Tokens tokens = source_tokens(local, "rs", text);
    const Token *optional_until = tokens.items;
    ListedTests tests = {0};
    Attributes attributes = {0};
    for (const Token *at = tokens.items + 1; at->kind != TOKEN_EDGE;) {
        const Token *open = token_is(at, "#") ? at + 1 + token_is(at + 1, "!") : at;
        if (open != at && token_is(open, "[")) {
            read_attribute(open, &attributes);
            /* "#![cfg(...)]" is about all that follows. */
            if (attributes.may_skip && open == at + 2)
                optional_until = tokens.items + tokens.count;
            at = source_next(open);
            continue;
        }
        /* A macro's tests exist only where it is used. */
        const bool is_optional = attributes.may_skip || token_is(at, "macro_rules");
        if (is_optional && at >= optional_until)
            optional_until = item_end(at);
        attributes.may_skip = false;
        if (attributes.is_test && token_is(at, "fn")) {
            const char *name = source_text(pool, at + 1);
            if (*name != '$')
                VEC_PUSH(pool, &tests,
                         (ListedTest){name, pool_printf(pool, "*::%s", name), at < optional_until});
            attributes.is_test = false;
        }
        at++;
    }
    return tests;
}

/* The name by which Rust's code knows the package of this manifest, or NULL if it has none. */
static const char *crate_name(Pool *pool, const Buf *manifest) {
    const char *package = strstr(manifest->data, "[package]");
    const char *line = package ? strstr(package, "\nname") : NULL;
    const char *quote = line ? strpbrk(line, "\"'") : NULL;
    if (!quote)
        return NULL;
    char *name = pool_copy(pool, quote + 1, strcspn(quote + 1, "\"'"));
    for (char *dash = name; (dash = strchr(dash, '-'));)
        *dash = '_';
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
        const size_t uses = crate ? count_uses(&tokens, crate) : 0;
        if (crate && (!best || uses > most || (uses == most && strlen(*path) < strlen(best)))) {
            best = *path;
            most = uses;
        }
    }
    *package = runner_folder_of(pool, best ? best : MANIFEST);
    return true;
}

/* The folder of the nearest package that has the path in its `tests` or `src`, or NULL. */
static const char *package_of(Pool *pool, const RunnerOptions *options, const char *path) {
    const char *package = NULL;
    for (const char *at = path; at; at = strchr(at, '/') ? strchr(at, '/') + 1 : NULL) {
        const char *folder = pool_copy(pool, path, (size_t)(at - path));
        const bool is_inside = starts_with(at, "tests/") || starts_with(at, "src/");
        if (is_inside &&
            runner_mentions(options, pool_printf(pool, "%s" MANIFEST, folder), "[package]"))
            package = folder;
    }
    return package;
}

/* The name of the test target whose root it is, or NULL. `path` is within its package. */
static const char *target_of(Pool *pool, const char *path) {
    const Strings parts = strings_split(pool, path, '/');
    if (!starts_with(path, "tests/") || !source_has_extension(path, "rs"))
        return NULL;
    if (parts.count == 2)
        return source_stem(pool, path);
    return parts.count == 3 && same(parts.items[2], "main.rs") ? parts.items[1] : NULL;
}

/* A manifest may turn off the search for tests, or have another test by this name. */
static bool declare(Pool *pool, const RunnerOptions *options, const char *package, const char *path,
                    Buf *script, Error *error) {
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
static const char *path_for(Pool *pool, const RunnerOptions *options, const char *path,
                            const char *home) {
    if (package_of(pool, options, path))
        return path;
    return pool_printf(pool, "%s%s%s", home, starts_with(path, "tests/") ? "" : "tests/", path);
}

static bool has_tests(const RunnerFile *file) {
    return source_has_extension(file->path, "rs") && strstr(file->text.data, "test");
}

static bool place(Pool *pool, RunnerOptions *options, RunnerPlan *plan, Error *error) {
    Buf script = buf_new(pool);
    const char *home = NULL;
    bool has_module = false;
    EACH (file, options->given)
        if (!home && has_tests(file) && !choose_package(pool, options, file, &home, error))
            return false;
    EACH (file, options->given) {
        const char *path = path_for(pool, options, file->path, home ? home : "");
        const char *package = package_of(pool, options, path);
        const ListedTests tests =
            has_tests(file) ? list_tests(pool, &file->text) : (ListedTests){0};
        const char *inner = path + strlen(package ? package : "");
        VEC_PUSH(pool, &plan->suite.files, (RunnerFile){path, file->text, file->kind});
        logged_add_word(&script, "placed", path);
        EACH (test, tests)
            VEC_PUSH(pool, &plan->listed, *test);
        if (!package || !has_tests(file) || !target_of(pool, inner)) {
            has_module |= tests.count > 0;
            continue;
        }
        if (!declare(pool, options, package, inner, &script, error))
            return false;
        /* Macros make all of its tests, or it has a harness of its own. */
        if (tests.count == 0)
            VEC_PUSH(pool, &plan->listed,
                     (ListedTest){path_name(path),
                                  pool_printf(pool, "%s*", runner_literal(pool, path)), false});
    }
    /* Only cargo knows which crate a module is part of. */
    if (has_module) {
        logged_add_word(&script, "targets", "--tests");
        EACH (test, plan->listed)
            logged_add_word(&script, "filters", test->name);
    }
    plan->suite.script = script.data;
    return plan->listed.count > 0 || FAIL(error, "none of its files has a test in Rust");
}

/* Cargo trusts what it finds there, so a folder that came with the snapshot is not used. */
static bool ships_products(const RunnerOptions *options) {
    EACH (file, options->tree->files)
        if (strstr(file->path, "/.fingerprint/"))
            return true;
    return false;
}

static bool call(Pool *pool, RunnerOptions *options, RunnerPlan *plan, Error *error) {
    (void)error;
    const char *name = runner_fresh_name(pool, options);
    const char *placing = plan->suite.script ? plan->suite.script : "";
    const char *start =
        pool_printf(pool, "%s%s%s%s%s", logged_script(), cargo_assert_script, cargo_script,
                    options->given.count > 0 ? "is_given=yes\n" : "",
                    ships_products(options) ? "export CARGO_TARGET_DIR=$scratch/target\n" : "");
    runner_add_file(pool, &plan->tools, "cargo_binary.sh", cargo_binary_script);
    VEC_PUSH(pool, &plan->tripwires, pool_printf(pool, "%s_a", name));
    VEC_PUSH(pool, &plan->tripwires, pool_printf(pool, "%s_b", name));
    plan->suite.script = pool_printf(pool, "%s%ssuite \"$@\"\n", start, placing);
    plan->tripwire.script = pool_printf(pool, "%stripwire %s \"$@\"\n", start, name);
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
