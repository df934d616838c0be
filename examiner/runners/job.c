#include "examiner/runners/job.h"

#include "base/path.h"
#include "examiner/bridge/versions.h"
#include "examiner/runners/plan.h"
#include "examiner/runners/selection.h"
#include "examiner/sandbox/paths.h"

#include <string.h>
#include <unistd.h>

/* Holds the runner's scripts. It is in the check's folder, beside the files that the check brings.
 */
#define RUNNER_FOLDER ".warrant-runner/"

RUNNER_EMBED(runner_calls_script, "examiner/runners/calls.sh");

Strings runner_command(Pool *pool, const Check *check) {
    const RunnerRow *row = runner_row(check->runner);
    if (!row)
        return check->command;
    Strings words = strings_split(pool, row->command, ' ');
    EACH (argument, check->args)
        VEC_PUSH(pool, &words, *argument);
    return words;
}

static int compare_files(const void *left, const void *right) {
    return strcmp(((const RunnerFile *)left)->path, ((const RunnerFile *)right)->path);
}

static bool load_given(Pool *pool, const View *view, RunnerFiles *given, Error *error) {
    SCOPED_POOL(local);
    Map done = {0};
    EACH_FILE (file, view) {
        const TreeFile *listed = (*file)->file;
        RunnerFile loaded = {.path = listed->path, .text = buf_new(pool), .kind = listed->kind};
        if (!map_add(local, &done, listed->path))
            continue;
        if (listed->kind == FILE_LINK)
            buf_puts(&loaded.text, listed->target);
        else if (!folder_read(*file, sink_into(&loaded.text), error))
            return false;
        VEC_PUSH(pool, given, loaded);
    }
    VEC_SORT(given, compare_files);
    return true;
}

static bool draw_secret(Digest *secret, Error *error) {
    RawDigest random;
    if (getentropy(random.bytes, sizeof random.bytes) != 0)
        return FAIL_ERRNO(error, "cannot draw a name for the tripwire");
    *secret = digest_of(random.bytes, sizeof random.bytes);
    return true;
}

static void add_bridge_lists(Pool *pool, const RunnerOptions *options, RunnerPlan *plan) {
    if (options->imports.count > 0)
        runner_add_file(pool, &plan->tools, "imports", strings_join(pool, &options->imports, "\n"));
    if (options->crossing.count > 0)
        runner_add_file(pool, &plan->tools, "crossing",
                        strings_join(pool, &options->crossing, "\n"));
    if (options->finds_crossing)
        runner_add_file(pool, &plan->tools, "finds_crossing", "");
}

static bool make_plan(Pool *pool, const Check *check, RunnerOptions *options, RunnerPlan *plan,
                      Error *error) {
    const RunnerRow *row = runner_row(check->runner);
    *plan = (RunnerPlan){0};
    if (!row)
        return FAIL(error, "this warrant cannot run %s", RUNNER_NAMES[check->runner]);

    options->args = check->args;
    if (!draw_secret(&options->secret, error))
        return false;
    if (!load_given(pool, check->view, &options->given, error))
        return false;

    /* Narrow before `call`, so that the row can leave out the tests of other promises. */
    if (options->given.count > 0) {
        if (!row->place(pool, options, plan, error))
            return FAIL_WITHIN(error, "the check %s", check->label.id);
        if (!selection_narrow(pool, check, plan, error))
            return FAIL_WITHIN(error, "the check %s", check->label.id);
    }

    add_bridge_lists(pool, options, plan);
    if (!row->call(pool, options, plan, error))
        return false;
    if (options->finds_crossing)
        return versions_alter(pool, options, &plan->suite.files, error);
    return true;
}

static bool write_file(Unpacker *view, const char *path, const RunnerFile *file, Error *error) {
    if (file->kind != FILE_LINK)
        return unpack_file(view, path, file->kind, &file->text, error);
    const TreeFile link = {.path = path, .target = file->text.data, .kind = FILE_LINK};
    if (!unpack_begin(view, &link, 0, error))
        return false;
    return unpack_end(view, error);
}

static bool write_files(Unpacker *view, const char *folder, const RunnerFiles *files,
                        Error *error) {
    SCOPED_POOL(local);
    EACH (file, *files)
        if (!write_file(view, pool_printf(local, "%s%s", folder, file->path), file, error))
            return false;
    return true;
}

/* Writes a call's files, and a script that copies them into the workspace and then goes on with the
 * row's script. Whatever is at a file's path is removed first, since the builder may have put a
 * folder or a link there. */
static bool write_call(Unpacker *view, const char *name, const RunnerCall *call, Error *error) {
    SCOPED_POOL(local);
    Buf script = buf_new(local);
    EACH (path, call->removed)
        buf_printf(&script, "rm -rf -- %s || exit\n", text_shell_quote(local, *path));
    EACH (file, call->files) {
        const char *source = pool_printf(local, "%s/%td", name, file - call->files.items);
        const char *folder = pool_printf(local, "./%s", runner_folder_of(local, file->path));
        const char *target = text_shell_quote(local, pool_printf(local, "./%s", file->path));
        if (!write_file(view, pool_printf(local, RUNNER_FOLDER "%s", source), file, error))
            return false;
        buf_printf(&script, "mkdir -p %s && rm -rf %s && cp -P \"$warrant_files/%s\" %s || exit\n",
                   text_shell_quote(local, folder), target, source, target);
    }
    buf_puts(&script, call->script);
    return unpack_file(view, pool_printf(local, RUNNER_FOLDER "%s.sh", name), FILE_PLAIN, &script,
                       error);
}

static bool write_view(Stage *stage, const RunnerFiles *given, const RunnerPlan *plan,
                       bool has_tripwire, uint64_t *number, Error *error) {
    SCOPED_POOL(local);
    Unpacker *view = NULL;
    RunnerFiles own = {0};
    runner_add_file(local, &own, "calls.sh", runner_calls_script);
    if (!stage_new_view(local, stage, number, &view, error))
        return false;

    if (!write_files(view, "", given, error))
        return false;
    if (!write_files(view, RUNNER_FOLDER, &own, error))
        return false;
    if (!write_files(view, RUNNER_FOLDER "tools/", &plan->tools, error))
        return false;
    if (!write_call(view, "suite", &plan->suite, error))
        return false;
    if (has_tripwire)
        return write_call(view, "tripwire", &plan->tripwire, error);
    return true;
}

static void cross_bridge(Pool *pool, const Check *check, const RunnerBridge *bridge,
                         RunnerOptions *options, Job *job) {
    const Crossing *crossing = bridge->crossing;
    options->imports = check->imports;
    options->finds_crossing = crossing && !crossing->tests;
    if (crossing && crossing->tests)
        options->crossing = *crossing->tests;
    job->settings.isolation = ISOLATION_SPLIT;
    job->settings.tests = bridge->tests->layers;
    VEC_PUSH(pool, &job->env, "WARRANT_BRIDGE=" CELL_BRIDGE);
}

bool runner_job(Pool *pool, Stage *stage, const Check *check, const RunnerBridge *bridge,
                RunnerPlan *plan, Job *job, Error *error) {
    static const char *const START[] = {
        "bash", "-c", ". \"$WARRANT_CHECK_DIR/" RUNNER_FOLDER "calls.sh\"", "tests"};
    const char *folder = check->subfolder ? pool_printf(pool, "%s/", check->subfolder) : "";
    const Tree *tree = bridge ? bridge->tests->tree : stage->unpacked;
    RunnerOptions options = runner_options_new(pool, tree, folder);
    RunnerPlan unjudged;
    RunnerPlan *made = plan ? plan : &unjudged;
    if (bridge)
        cross_bridge(pool, check, bridge, &options, job);
    if (!make_plan(pool, check, &options, made, error))
        return false;

    job->settings.has_report = true;
    job->command = (Strings){0};
    for (size_t i = 0; i < LENGTH(START); i++)
        VEC_PUSH(pool, &job->command, START[i]);
    EACH (argument, check->args)
        VEC_PUSH(pool, &job->command, *argument);
    return write_view(stage, &options.given, made, plan != NULL, &job->settings.view, error);
}
