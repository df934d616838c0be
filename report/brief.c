#include "report/brief.h"

#include "base/path.h"
#include "examiner/runners/job.h"

#include <inttypes.h>
#include <string.h>

enum { LARGEST_FILE_SHOWN = 32 * 1024, MOST_BYTES_SHOWN = 128 * 1024, MOST_FILES_NAMED = 200 };

static const char RULES[] =
    "Change the code in your workspace so that it keeps every promise of the intent below.\n\n"
    "- An examiner runs checks on a snapshot of the workspace, in a sandbox. "
    "A gate lets your change through only on that evidence.\n"
    "- You are shown the visible checks. Hidden ones may test any promise, with other inputs. Of "
    "those you learn only which promises they found unmet, so write for the promises, not for "
    "the checks.\n"
    "- The repository's tests, their fixtures and the runner's settings are pinned. Your code is "
    "also tested with those put back as they were, so deleting, skipping or weakening a test earns "
    "nothing.\n"
    "- You need nobody to add tests, fixtures (with a `conftest.py`), source files or "
    "dependencies, to rename a test, or to rename what no pinned test uses.\n"
    "- If an existing test must change with the code, or go with no other in its place, do that, "
    "and ask the principal to run `warrant pin`. Until then the gate denies, and names the test.\n"
    "- A failure stands for the snapshot on which it happened. Running the checks again earns "
    "nothing: change the code.\n"
    "- If a promise is unclear, ask the principal with `warrant ask`. Do not guess, and do not "
    "look for the hidden checks.\n\n"
    "To be examined, and to see what a gate would say (outside `warrant build`, add -C and the "
    "project's folder):\n\n"
    "    warrant verify --audience builder\n";

static bool add_file(Pool *pool, const CheckFile *file, const char *name, uint64_t *shown,
                     Brief *brief, Error *error) {
    const TreeFile *listed = file->file;
    BriefFile added = {.name = text_clean(pool, name)};
    const bool fits =
        listed->size <= LARGEST_FILE_SHOWN && *shown + listed->size <= MOST_BYTES_SHOWN;
    if (listed->kind != FILE_LINK && fits) {
        Buf bytes = buf_new(pool);
        if (!folder_read(file, sink_into(&bytes), error))
            return false;
        if (text_valid_length(bytes.data, bytes.size) == bytes.size) {
            added.text = bytes.data;
            *shown += bytes.size;
        }
    }
    VEC_PUSH(pool, &brief->files, added);
    return true;
}

typedef struct {
    Map files;
    Map paths;
} Seen;

/* Checks with folders of their own may have different files at one path. */
static const char *name_if_unseen(Pool *pool, Seen *seen, const Check *check,
                                  const CheckFile *file) {
    SCOPED_POOL(local);
    const char *path = file->file->path;
    if (map_get(&seen->files, path_join(local, file->tree->path, path)))
        return NULL;
    (void)map_add(pool, &seen->files, path_join(pool, file->tree->path, path));
    if (map_add(pool, &seen->paths, path))
        return path;
    return pool_printf(pool, "%s, as %s has it", path, check->label.id);
}

bool brief_make(Pool *pool, const char *name, const Baseline *baseline, const Facts *facts,
                Brief *brief, Error *error) {
    const bool *pending = pending_promises(pool, baseline, facts, &(Strings){0});
    Seen seen = {0};
    uint64_t shown = 0;
    *brief = (Brief){.name = name,
                     .intent = &baseline->intent,
                     .pending = promises_marked(pool, &baseline->intent, pending),
                     .exclude = baseline->policy.exclude,
                     .has_risk = baseline->policy.risk.count > 0,
                     .contract = baseline->contract ? baseline->contract->text.data : NULL,
                     .max_attempts = policy_max_attempts(&baseline->policy)};
    EACH (step, baseline->policy.sandbox.setup) {
        VEC_PUSH(pool, &brief->setup, command_text(pool, &step->command));
        brief->can_download |= step->network;
    }
    EACH (gate, baseline->policy.gates)
        VEC_PUSH(pool, &brief->gates, gate->name);
    EACH (check, baseline->checks) {
        if (check->label.hidden)
            continue;
        VEC_PUSH(pool, &brief->visible, *check);
        EACH_FILE (file, check->view) {
            const char *title = name_if_unseen(pool, &seen, check, *file);
            const bool has_room = brief->files.count < MOST_FILES_NAMED;
            if (!title || !has_room)
                continue;
            if (!add_file(pool, *file, title, &shown, brief, error))
                return false;
        }
    }
    return true;
}

/* The fence is longer than any run of backticks inside, so that the text cannot end it. */
static void add_fenced(Buf *out, const char *language, const char *text) {
    size_t length = 3;
    for (const char *at = strchr(text, '`'); at;) {
        const size_t run = strspn(at, "`");
        if (run >= length)
            length = run + 1;
        at = strchr(at + run, '`');
    }
    char *fence = pool_alloc(out->pool, length + 1, 1);
    memset(fence, '`', length);
    buf_printf(out, "\n%s%s\n", fence, language);
    text_add_clean(out, text, strlen(text), TEXT_LINES);
    if (out->data[out->size - 1] != '\n')
        buf_puts(out, "\n");
    buf_printf(out, "%s\n", fence);
}

static void add_report_demand(Buf *text, const Check *check) {
    buf_puts(text, "\nIts report must also show that no case failed, and that at least ");
    if (check->min_tests == CHECK_ANY_TESTS)
        buf_puts(text, "1 ran.\n");
    else if (check->min_tests == 1)
        buf_puts(text, "half of the cases ran.\n");
    else
        buf_printf(text, "%" PRIu64 " ran.\n", check->min_tests);
}

static const char *place_of(Pool *pool, const Check *check) {
    if (check->subfolder)
        return pool_printf(pool, "the workspace's folder %s", text_clean(pool, check->subfolder));
    return check->in_workspace ? "the workspace" : "the checks' folder";
}

static void add_suite_demand(Buf *text, const Check *check) {
    Strings paths = {0};
    buf_puts(text, "\nWarrant calls the runner itself, with one more test that must fail.\n");
    EACH_FILE (file, check->view)
        VEC_PUSH(text->pool, &paths, text_clean(text->pool, (*file)->file->path));
    if (paths.count > 0)
        buf_printf(text,
                   "It adds %s to your files and runs only those tests. None may be skipped.\n",
                   strings_join(text->pool, &paths, ", "));
}

static void add_check(Buf *text, const Check *check) {
    Pool *pool = text->pool;
    buf_printf(text, "\n### %s, for %s\n\n%s It runs in %s:\n", check->label.id,
               strings_join(pool, &check->label.covers, ", "),
               text_clean(pool, text_flatten(pool, check->statement)), place_of(pool, check));
    const Strings command = runner_command(pool, check);
    add_fenced(text, "sh", command_text(pool, &command));

    if (check->runner != RUNNER_NONE)
        add_suite_demand(text, check);
    if (check->label.strength == STRENGTH_JUDGED)
        buf_puts(text, "\nIt is judged: its result is an opinion, such as a model's.\n");
    if (check->report != CASES_NONE)
        add_report_demand(text, check);
    if (check->trials > 1)
        buf_printf(text, "\nIt must pass %" PRIu64 " of %" PRIu64 " trials.\n",
                   check->pass_at_least, check->trials);
}

static void add_checks(Buf *text, const Brief *brief) {
    buf_puts(text, "\n## Visible checks\n\n");
    if (brief->visible.count == 0)
        buf_puts(text, "There are none.\n");
    else
        buf_puts(text, "Each passes if its command exits with 0. It finds your code at "
                       "`$WARRANT_WORKSPACE`.\n");
    EACH (check, brief->visible)
        add_check(text, check);
}

static void add_check_files(Buf *text, const Brief *brief) {
    if (brief->files.count > 0)
        buf_puts(text, "\n## Files in the checks' folder\n");
    EACH (file, brief->files) {
        buf_printf(text, "\n### %s\n", file->name);
        if (file->text)
            add_fenced(text, "", file->text);
        else
            buf_puts(text, "\nNot shown: it is large, a link, or not text.\n");
    }
    if (brief->files.count == MOST_FILES_NAMED)
        buf_puts(text, "\nThe folder may hold more files than these.\n");
}

const char *brief_text(Pool *pool, const Brief *brief) {
    Buf text = buf_new(pool);
    buf_printf(&text, "# Brief: %s\n\n%s", text_clean(pool, brief->name), RULES);
    EACH (gate, brief->gates)
        buf_printf(&text, "    warrant gate %s --audience builder --dry-run\n", *gate);
    if (!brief->can_download)
        buf_puts(&text, "\nNothing is downloaded for the checks. If you need a package that is not "
                        "installed yet, ask the principal.\n");
    if (brief->has_risk)
        buf_puts(&text, "\nA change to some paths may need more: `warrant quote ACTION --audience "
                        "builder` tells which checks, sign-off and bond.\n");
    if (brief->pending.count > 0) {
        const Strings ids = promises_ids(pool, &brief->pending);
        buf_printf(&text,
                   "\nPending, and demanded only of a change that delivers them, or builds on one "
                   "that did: %s.\n",
                   strings_join(pool, &ids, ", "));
    }
    buf_puts(&text, "\nA snapshot leaves out version control, caches, virtual environments and "
                    "`node_modules`");
    if (brief->exclude.count > 0) {
        buf_puts(&text, ", and follows these patterns:\n");
        add_fenced(&text, "gitignore", strings_join(pool, &brief->exclude, "\n"));
    } else {
        buf_puts(&text, ".\n");
    }
    if (brief->setup.count > 0) {
        buf_puts(&text, "\nBefore the checks, these run in the workspace:\n");
        add_fenced(&text, "sh", strings_join(pool, &brief->setup, "\n"));
    }
    if (brief->max_attempts > 0)
        buf_printf(&text,
                   "\nOnce more than %s failed hidden checks, the gate denies and you are told no "
                   "more of them. `warrant verify --select public` costs no attempt.\n",
                   text_count(pool, brief->max_attempts, "snapshot"));
    if (brief->contract) {
        buf_puts(&text,
                 "\n## Contract\n\nWhat it does not allow is denied, and trying it makes "
                 "the gate deny too. Write your result as JSON to `$WARRANT_OUTPUT`, and what you "
                 "have used, as `{\"tokens\": N, \"cost_usd\": X}`, to `$WARRANT_USAGE`.\n");
        add_fenced(&text, "yaml", brief->contract);
    }
    buf_puts(&text, "\n## Intent\n");
    add_fenced(&text, "markdown", brief->intent->text.data);
    add_checks(&text, brief);
    add_check_files(&text, brief);
    return text.data;
}

json_t *brief_json(const Brief *brief) {
    SCOPED_POOL(local);
    json_t *promises = json_build("[]");
    json_t *checks = json_build("[]");
    EACH (promise, brief->intent->promises) {
        json_t *item = json_build("{}");
        json_put(item, "id", json_string(promise->id));
        json_put(item, "text", json_string(promise->text));
        json_put(item, "section", json_string(promise->section));
        json_push(promises, item);
    }
    EACH (check, brief->visible) {
        const Strings command = runner_command(local, check);

        json_t *item = json_build("{}");
        json_put(item, "id", json_string(check->label.id));
        json_put(item, "strength", json_string(STRENGTH_NAMES[check->label.strength]));
        json_put(item, "covers", json_strings(&check->label.covers));
        json_put(item, "statement", json_string(check->statement));
        json_put(item, "run", json_strings(&command));
        json_push(checks, item);
    }

    json_t *object = json_build("{}");
    json_put(object, "project", json_string(brief->name));
    json_put(object, "promises", promises);
    json_put(object, "pending", promises_json(&brief->pending));
    json_put(object, "checks", checks);
    json_put(object, "gates", json_strings(&brief->gates));
    json_put(object, "text", json_string(brief_text(local, brief)));
    return object;
}
