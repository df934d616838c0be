/* The runner for a promise's tests in a project whose own suite has none that we know. */
#include "base/path.h"
#include "base/text.h"
#include "cli/promise/task.h"
#include "policy/edit/yaml_edit.h"

#include <fnmatch.h>
#include <string.h>

/* The words of the test script in package.json; none if it cannot be read. */
static Strings test_script(Pool *pool, const Tree *tree) {
    const TreeFile *file = tree_find(tree, "package.json");
    Buf text;
    Error unread;
    if (!file)
        return (Strings){0};
    if (!tree_load(pool, tree, file, &text, &unread))
        return (Strings){0};
    json_t *package = json_loadb(text.data, text.size, 0, NULL);
    if (!package)
        return (Strings){0};
    const json_t *scripts = json_object_get(json_own(pool, package), "scripts");
    const char *script = json_string_value(json_object_get(scripts, "test"));
    return strings_split(pool, script ? script : "", ' ');
}

/* The framework in the script whose tests run only under its own program, or NULL. */
static const char *own_program(const Strings *script) {
    static const char *const PROGRAMS[] = {"mocha", "_mocha", "ava", "jasmine",    "karma",
                                           "qunit", "lab",    "bun", "playwright", NULL};
    EACH (word, *script)
        if (term_find(PROGRAMS, *word) >= 0)
            return *word;
    return NULL;
}

/* Tests may be written for a loader that the script names, as in "uvu -r esm". */
static Strings preloads(Pool *pool, const Strings *script) {
    Strings args = {0};
    for (size_t i = 0; i + 1 < script->count; i++) {
        const char *word = script->items[i];
        if (!same(word, "-r") && !same(word, "--require") && !same(word, "--import"))
            continue;
        /* rm and cp have an option -r too. */
        if (i > 0 && (same(script->items[i - 1], "rm") || same(script->items[i - 1], "cp")))
            continue;
        VEC_PUSH(pool, &args, word);
        VEC_PUSH(pool, &args, script->items[i + 1]);
    }
    return args;
}

static TestRunner runner_for(const RunnerFile *file, const Strings *script) {
    const char *text = file->text.data;
    if (fnmatch("*.?([cm])js", file->path, FNM_EXTMATCH) == 0)
        return strstr(text, "node:test") || !own_program(script) ? RUNNER_NODE : RUNNER_NONE;
    if (fnmatch("*.py", file->path, 0) != 0)
        return RUNNER_NONE;
    if (starts_with(text, "def test") || strstr(text, "\ndef test") || strstr(text, "pytest"))
        return RUNNER_PYTEST;
    if (strstr(text, "TestCase"))
        return RUNNER_UNITTEST;
    return strstr(text, "def test") ? RUNNER_PYTEST : RUNNER_NONE;
}

static bool advise_by_hand(const Task *task, const Strings *script, Error *error) {
    Pool *pool = task->session->call->pool;
    const Project *project = &task->session->project;
    const bool is_hidden = task->tests[TASK_HIDDEN].files.count > 0;
    const RunnerFile *file = task->tests[is_hidden ? TASK_HIDDEN : TASK_VISIBLE].files.items;
    const Place *folder = is_hidden ? &project->holdout_folder : &project->public_folder;
    const char *name = path_name(file->path);
    const char *program = own_program(script);
    const char *command = program ? pool_printf(pool, "npx %s", program) : "COMMAND";
    const char *quoted = text_shell_quote(pool, name);
    const char *run =
        pool_printf(pool, "cp \"$WARRANT_CHECK_DIR\"/%s . && %s %s", quoted, command, quoted);
    error_set(error, "none of the test runners that Warrant knows can run %s", name);
    return FAIL_ADVISING(error,
                         "Make the promise with no tests, copy the file to %s, add this to the "
                         "list in " MANIFEST_FILE " there, and approve: {id: %s-tests, covers: "
                         "[%s], statement: Its tests pass., strength: tested, cwd: workspace, "
                         "isolation: shared, run: %s}",
                         folder->real, task->id, task->id, yaml_spell(pool, run));
}

bool task_guess_runner(Task *task, Error *error) {
    Pool *pool = task->session->call->pool;
    const Strings script = test_script(pool, task->reference);
    for (size_t kind = 0; kind < TASK_KINDS; kind++)
        EACH (file, task->tests[kind].files) {
            const TestRunner runner = runner_for(file, &script);
            /* pytest runs the tests of unittest too. */
            if (task->runner == RUNNER_NONE || runner == RUNNER_PYTEST)
                task->runner = runner;
        }
    if (task->runner == RUNNER_NODE)
        task->args = preloads(pool, &script);
    if (task->runner == RUNNER_NONE)
        return advise_by_hand(task, &script, error);
    return true;
}
