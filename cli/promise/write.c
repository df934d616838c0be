/* The edits of the control side that make a promise. Nothing here is written to the disk yet. */
#include "base/path.h"
#include "cli/promise/task.h"
#include "policy/edit/intent_edit.h"
#include "policy/edit/yaml_edit.h"
#include "policy/salt.h"

enum { OPEN_MODE = 0666, PRIVATE_MODE = 0600 };

static bool write_intent(Task *task, Error *error) {
    Pool *pool = task->session->call->pool;
    const char *path = task->session->project.intent.real;
    FileEdit *edit = NULL;
    struct stat status;
    if (stat(path, &status) == 0 && S_ISDIR(status.st_mode))
        path = path_join(pool, path, INTENT_OWN_FILE);
    if (!edits_open(pool, &task->edits, path, OPEN_MODE, &edit, error))
        return false;
    return intent_append(pool, path, &edit->before, task->id, task->text, &edit->after, error);
}

/* A name for the new check and for its folder that neither a check nor a file has yet. */
static const char *unused_name(const Task *task, const TaskTests *tests, const char *folder) {
    Pool *pool = task->session->call->pool;
    const Checks *checks = &task->session->project.baseline.checks;
    const char *stem =
        pool_printf(pool, "%.48s-%s", task->id, tests->is_hidden ? "hidden" : "visible");
    const char *name = stem;
    size_t number = 1;
    while (checks_find(checks, name) || file_exists(path_join(pool, folder, name))) {
        number++;
        name = pool_printf(pool, "%s-%zu", stem, number);
    }
    return name;
}

/* The item of a manifest that defines `check`, or NULL. */
static const Node *find_check_node(const Node *manifest, const Check *check) {
    const Node *list = yaml_member(manifest, "checks");
    const Node *found = NULL;
    for (size_t i = 0; list && i < schema_item_count(list); i++) {
        const Node *item = schema_item(list, i);
        const Node *id = yaml_member(item, "id");
        const bool is_named = id && id->text && starts_with(check->label.id, id->text);
        if (is_named && item->line == check->line)
            found = item;
    }
    return found;
}

/* What the suite needs in order to run, the new tests need too. */
static bool add_settings(const Task *task, Strings *lines, Error *error) {
    static const char *const KEYS[] = {"args",    "cwd",    "env",     "services",
                                       "network", "limits", "timeout", "tags"};
    Pool *pool = task->session->call->pool;
    const Node *root = NULL;
    if (!task->suite)
        return true;
    if (!yaml_load(pool, task->suite->manifest, &root, error))
        return false;
    const Node *suite = find_check_node(root, task->suite);

    for (size_t i = 0; i < LENGTH(KEYS); i++) {
        const Node *value = yaml_member(suite, KEYS[i]);
        const Node *default_value = yaml_member(yaml_member(root, "defaults"), KEYS[i]);
        if (same(KEYS[i], "cwd") && !task->suite->subfolder)
            continue;
        if (!value)
            value = default_value;
        else if (default_value && value->kind == NODE_MAP && default_value->kind == NODE_MAP)
            value = yaml_overlay(pool, default_value, value);
        if (value)
            VEC_PUSH(pool, lines,
                     pool_printf(pool, "%s: %s", KEYS[i], yaml_spell_node(pool, value)));
    }
    return true;
}

/* `defaults` are those of the manifest that the item will join, or NULL. */
static bool make_item(const Task *task, const TaskTests *tests, const Node *defaults,
                      YamlItem *item, Error *error) {
    Pool *pool = task->session->call->pool;
    Strings lines = {0};
    Strings paths = {0};
    EACH (file, tests->files)
        VEC_PUSH(pool, &paths, file->path);

    const char *const own[][2] = {{"id", yaml_spell(pool, tests->check)},
                                  {"covers", pool_printf(pool, "[%s]", yaml_spell(pool, task->id))},
                                  {"statement", yaml_spell(pool, task->text)},
                                  {"tests", RUNNER_NAMES[task->runner]},
                                  {"folder", yaml_spell(pool, tests->check)},
                                  {"files", yaml_spell_list(pool, &paths)}};
    for (size_t i = 0; i < LENGTH(own); i++)
        VEC_PUSH(pool, &lines, pool_printf(pool, "%s: %s", own[i][0], own[i][1]));

    if (yaml_member(defaults, "strength"))
        VEC_PUSH(pool, &lines, pool_printf(pool, "strength: %s", STRENGTH_NAMES[STRENGTH_TESTED]));
    if (tests->imports.count > 0)
        VEC_PUSH(pool, &lines,
                 pool_printf(pool, "imports: %s", yaml_spell_list(pool, &tests->imports)));
    if (task->args.count > 0)
        VEC_PUSH(pool, &lines, pool_printf(pool, "args: %s", yaml_spell_list(pool, &task->args)));
    if (!add_settings(task, &lines, error))
        return false;
    *item = (YamlItem){.flow = pool_printf(pool, "{%s}", strings_join(pool, &lines, ", ")),
                       .lines = lines};
    return true;
}

/* A salt changes the digest of every hidden check, so only the first of them brings one. */
static bool write_salt(Task *task, const char *folder, Error *error) {
    Pool *pool = task->session->call->pool;
    const char *path = path_join(pool, folder, SALT_FILE);
    const char *salt = NULL;
    FileEdit *edit = NULL;
    EACH (check, task->session->project.baseline.checks)
        if (check->label.hidden)
            return true;
    if (file_exists(path))
        return true;
    if (!salt_draw(pool, &salt, error))
        return false;
    if (!edits_open(pool, &task->edits, path, PRIVATE_MODE, &edit, error))
        return false;
    edit->after = buf_new(pool);
    buf_puts(&edit->after, salt);
    return true;
}

static bool write_manifest(Task *task, const TaskTests *tests, const char *folder, mode_t mode,
                           Error *error) {
    Pool *pool = task->session->call->pool;
    FileEdit *edit = NULL;
    const Node *root = NULL;
    YamlItem item;
    Place manifest;
    if (!place_find(pool, folder, MANIFEST_FILE, &manifest, error))
        return false;
    if (!edits_open(pool, &task->edits, manifest.real, mode, &edit, error))
        return false;

    Buf empty = buf_new(pool);
    buf_puts(&empty, "checks: []\n");
    const Buf *before = edit->is_new ? &empty : &edit->before;
    if (!yaml_parse(pool, manifest.real, before, &root, error))
        return false;
    if (!make_item(task, tests, yaml_member(root, "defaults"), &item, error))
        return false;
    return yaml_append(pool, manifest.real, before, "checks", &item, &edit->after, error);
}

static bool write_check(Task *task, TaskTests *tests, Error *error) {
    Pool *pool = task->session->call->pool;
    const Project *project = &task->session->project;
    const char *folder =
        tests->is_hidden ? project->holdout_folder.real : project->public_folder.real;
    const mode_t mode = tests->is_hidden ? PRIVATE_MODE : OPEN_MODE;
    tests->check = unused_name(task, tests, folder);
    EACH (file, tests->files) {
        const char *path = pool_printf(pool, "%s/%s/%s", folder, tests->check, file->path);
        const mode_t own_mode = file->kind == FILE_EXECUTABLE ? mode | S_IXUSR : mode;
        FileEdit *edit = NULL;
        if (!edits_open(pool, &task->edits, path, own_mode, &edit, error))
            return false;
        edit->after = file->text;
    }
    if (tests->is_hidden && !write_salt(task, folder, error))
        return false;
    return write_manifest(task, tests, folder, mode, error);
}

bool task_write(Task *task, Error *error) {
    if (task->is_new && !write_intent(task, error))
        return false;
    for (size_t kind = 0; kind < TASK_KINDS; kind++)
        if (task->tests[kind].files.count > 0 && !write_check(task, &task->tests[kind], error))
            return false;
    return true;
}

bool task_write_pending(Task *task, Error *error) {
    Pool *pool = task->session->call->pool;
    const char *path = task->session->project.policy.real;
    const YamlItem item = {.flow = yaml_spell(pool, task->id)};
    FileEdit *edit = NULL;
    if (!edits_open(pool, &task->edits, path, OPEN_MODE, &edit, error))
        return false;
    return yaml_append(pool, path, &edit->before, "pending", &item, &edit->after, error);
}
