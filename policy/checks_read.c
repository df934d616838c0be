#include "policy/checks_read.h"

#include "base/path.h"
#include "policy/check_json.h"
#include "policy/cwd.h"
#include "policy/runner_keys.h"
#include "policy/salt.h"
#include "policy/script/lint.h"
#include "policy/script/lint_files.h"

#include <inttypes.h>
#include <string.h>

enum { DEFAULT_TIMEOUT = 120, SERVICE_TIMEOUT = 30 };

typedef struct {
    Reader reader;
    const Policy *policy;
    const Intent *intent;
    Folder *folder;
    Map own_folders;    /* Folder, by the name that checks give under `folder` */
    const Digest *salt; /* or NULL */
    const Node *defaults;
    Check template;
    Map ids;
    Map scripts; /* the files that have been checked as such */
} Manifest;

static bool read_services(const Reader *reader, const char *key, const Node *node, void *slot) {
    static const Field FIELDS[] = {{"run", read_command, offsetof(Service, run)},
                                   {"ready", read_command, offsetof(Service, ready)},
                                   {"timeout", read_seconds, offsetof(Service, timeout)},
                                   {0}};
    Services services = {0};
    for (size_t i = 0; i < schema_item_count(node); i++) {
        const Node *item = schema_item(node, i);
        Service service = {.timeout = SERVICE_TIMEOUT};
        if (!schema_read(reader, "a service", item, FIELDS, &service))
            return false;
        if (service.run.count == 0 || service.ready.count == 0)
            return REFUSE(
                reader, item,
                "%s: each needs \"run\", and a \"ready\" command that exits with 0 once it is up",
                key);
        VEC_PUSH(reader->pool, &services, service);
    }
    *(Services *)slot = services;
    return true;
}

static bool read_cwd(const Reader *reader, const char *key, const Node *node, void *slot) {
    Check *check = slot;
    check->subfolder = NULL;
    check->in_workspace = cwd_parse(reader->pool, node->text, &check->subfolder);
    const bool is_check_folder = node->text && same(node->text, "check");
    if (!check->in_workspace && !is_check_folder)
        return REFUSE(reader, node,
                      "%s must be check or workspace, or a folder such as workspace/web", key);
    return true;
}

static bool read_check_isolation(const Reader *reader, const char *key, const Node *node,
                                 void *isolation) {
    if (!read_isolation(reader, key, node, isolation))
        return false;
    if (*(const Isolation *)isolation == ISOLATION_NONE)
        return REFUSE(reader, node, "%s must be shared or split; only --no-sandbox gives none",
                      key);
    return true;
}

static bool read_report(const Reader *reader, const char *key, const Node *node, void *format) {
    const int found = term_find(CASES_FORMAT_NAMES, node->text);
    if (found < 0)
        return REFUSE(reader, node, "%s must be junit, tap or none", key);
    *(CasesFormat *)format = (CasesFormat)found;
    return true;
}

static bool read_trials(const Reader *reader, const char *key, const Node *node, void *trials) {
    if (!read_count(reader, key, node, trials) || *(const uint64_t *)trials > CHECK_MOST_TRIALS)
        return REFUSE(reader, node, "%s must be a whole number from 1 to %d", key,
                      CHECK_MOST_TRIALS);
    return true;
}

static bool read_min_tests(const Reader *reader, const char *key, const Node *node, void *least) {
    if (node->kind == NODE_TEXT && same(node->text, "any")) {
        *(uint64_t *)least = CHECK_ANY_TESTS;
        return true;
    }
    if (!read_count(reader, key, node, least))
        return REFUSE(reader, node, "%s must be a whole number from 1 to 1000000, or any", key);
    return true;
}

static bool has_variable(const Strings *variables, const char *assignment) {
    const size_t length = strcspn(assignment, "=") + 1;
    EACH (variable, *variables)
        if (strncmp(*variable, assignment, length) == 0)
            return true;
    return false;
}

/* A check's variables add to those of the defaults, as its limits do. */
static bool read_check_env(const Reader *reader, const char *key, const Node *node, void *slot) {
    Strings *env = slot;
    const Strings inherited = *env;
    if (!read_environment(reader, key, node, env))
        return false;
    const Strings own = *env;
    Strings all = {0};
    EACH (variable, own)
        VEC_PUSH(reader->pool, &all, *variable);
    EACH (variable, inherited)
        if (!has_variable(&own, *variable))
            VEC_PUSH(reader->pool, &all, *variable);
    strings_sort(&all);
    *env = all;
    return true;
}

/* For a key that is read once the others are known. */
static bool read_later(const Reader *reader, const char *key, const Node *node, void *slot) {
    (void)reader;
    (void)key;
    (void)node;
    (void)slot;
    return true;
}

/* The first OWN_FIELDS keys belong to a single check. The rest may stand under `defaults` too. */
enum { OWN_FIELDS = 9 };
static const Field CHECK_FIELDS[] = {
    {"id", read_identifier, offsetof(Check, label.id)},
    {"covers", read_identifiers, offsetof(Check, label.covers)},
    {"statement", read_text, offsetof(Check, statement)},
    {"run", read_command, offsetof(Check, command)},
    {"tests", read_runner, offsetof(Check, runner)},
    {"args", read_arguments, offsetof(Check, args)},
    {"imports", read_texts, offsetof(Check, imports)},
    {"cases", read_later, 0},
    {"folder", read_later, 0},
    {"strength", read_strength, offsetof(Check, label.strength)},
    {"isolation", read_check_isolation, offsetof(Check, isolation)},
    {"files", read_paths, offsetof(Check, files)},
    {"cwd", read_cwd, 0},
    {"timeout", read_seconds, offsetof(Check, limits.timeout)},
    {"network", read_flag, offsetof(Check, label.network)},
    {"tags", read_identifiers, offsetof(Check, label.tags)},
    {"regression_for", read_identifiers, offsetof(Check, regression_for)},
    {"limits", read_limits, offsetof(Check, limits)},
    {"env", read_check_env, offsetof(Check, env)},
    {"services", read_services, offsetof(Check, services)},
    {"secrets", read_variables, offsetof(Check, secrets)},
    {"report", read_report, offsetof(Check, report)},
    {"min_tests", read_min_tests, offsetof(Check, min_tests)},
    {"trials", read_trials, offsetof(Check, trials)},
    {"pass_at_least", read_trials, offsetof(Check, pass_at_least)},
    {"passes_on_empty", read_flag, offsetof(Check, passes_on_empty)},
    {0}};

/* Where a check's key was given: in the check, in the defaults, or (NULL) nowhere. */
static const Node *find_key(const Manifest *manifest, const Node *check, const char *key) {
    const Node *own = yaml_member(check, key);
    return own ? own : yaml_member(manifest->defaults, key);
}

static bool read_fields(const Manifest *manifest, const Node *node, Check *check) {
    const Reader *reader = &manifest->reader;
    if (!schema_read(reader, "a check", node, CHECK_FIELDS, check))
        return false;
    if (!suite_complete(reader, node, manifest->defaults, check))
        return false;

    if (check->trials == 0)
        check->trials = 1;
    if (check->min_tests == 0)
        check->min_tests = 1;
    if (check->pass_at_least == 0)
        check->pass_at_least = check->trials;
    if (check->pass_at_least > check->trials)
        return REFUSE(reader, find_key(manifest, node, "pass_at_least"),
                      "pass_at_least is more than the check's trials, which are %" PRIu64,
                      check->trials);

    /* Under `defaults`, `min_tests` may be meant for only some of the checks. So a check that says
     * "report: none" may inherit it. */
    const Node *least = yaml_member(node, "min_tests");
    if (!find_key(manifest, node, "report"))
        least = find_key(manifest, node, "min_tests");
    if (least && !check_has_cases(check))
        return REFUSE(reader, least, "min_tests needs \"report: junit\" or \"report: tap\"");
    return true;
}

static bool check_complete(const Manifest *manifest, const Node *node, const Check *check) {
    static const char *const REQUIRED[] = {"id", "covers", "statement", "run", "strength"};

    /* A check with a runner needs only the first three. */
    enum { REQUIRED_OF_ALL = 3 };
    const Reader *reader = &manifest->reader;
    const char *id = check->label.id ? check->label.id : "here";
    const bool has_runner = check->runner != RUNNER_NONE;
    const size_t required = has_runner ? REQUIRED_OF_ALL : LENGTH(REQUIRED);
    for (size_t i = 0; i < required; i++)
        if (!find_key(manifest, node, REQUIRED[i]))
            return REFUSE(reader, node, "the check %s lacks the key \"%s\"", id, REQUIRED[i]);

    if (check->label.hidden && !has_runner && !find_key(manifest, node, "isolation")) {
        schema_refuse(reader, node, "the hidden check %s must say its isolation", id);
        return FAIL_ADVISING(reader->error,
                             "Write \"isolation: split\" if it only runs the builder's programs, "
                             "or \"isolation: shared\" if it must load or read the code, which "
                             "can then read the check.");
    }

    if (check->secrets.count > 0 && check->isolation != ISOLATION_SPLIT)
        return REFUSE(
            reader, find_key(manifest, node, "secrets"),
            "%s: secrets need \"isolation: split\", or the builder's code could read them", id);
    if (check->in_workspace && check->isolation == ISOLATION_SPLIT && check->imports.count == 0)
        return REFUSE(reader, find_key(manifest, node, "cwd"),
                      "%s: \"cwd: workspace\" needs \"isolation: shared\"; under split, "
                      "warrant-run runs a command in the workspace",
                      id);
    return true;
}

static bool resolve_promises(const Manifest *manifest, const Node *node, Check *check) {
    const Reader *reader = &manifest->reader;
    const Node *place = yaml_member(node, "covers");
    EACH (id, check->label.covers) {
        const Promise *promise = intent_find(manifest->intent, *id);
        if (!promise)
            return REFUSE(reader, place, "covers: %s",
                          intent_explain_unknown(reader->pool, manifest->intent, *id));
        VEC_PUSH(reader->pool, &check->promises,
                 (size_t)(promise - manifest->intent->promises.items));
    }
    if (check->promises.count == 0)
        return REFUSE(reader, place, "covers names no promise");
    return true;
}

static bool check_scripts(Manifest *manifest, const Node *node, const Check *check) {
    const Reader *reader = &manifest->reader;
    const Node *services = find_key(manifest, node, "services");
    const ScriptRole role = check->report == CASES_NONE ? SCRIPT_DECIDES : SCRIPT_REPORTS;
    if (check->runner == RUNNER_NONE) {
        if (!script_check(reader, node, "run", role))
            return false;
        if (!script_check_files(reader, manifest->folder, check, &manifest->scripts))
            return false;
    }
    if (!script_check_each(reader, services, "run", SCRIPT_SERVES))
        return false;
    return script_check_each(reader, services, "ready", SCRIPT_DECIDES);
}

/* A hidden check's own salt is made from its digest without one, so the digest is taken twice. */
static void set_digest(const Manifest *manifest, Check *check) {
    const SandboxPolicy *sandbox = &manifest->policy->sandbox;
    check->label.digest = json_digest(check_definition_json(check, sandbox));
    if (!manifest->salt)
        return;
    check->salt = salt_for_check(manifest->reader.pool, manifest->salt, &check->label.digest);
    check->label.digest = json_digest(check_definition_json(check, sandbox));
}

static bool find_view(const Manifest *manifest, const Node *node, Check *check) {
    const Reader *reader = &manifest->reader;
    const Node *own = yaml_member(node, "folder");
    Folder *folder = manifest->folder;
    bool sees_all = !check->lists_files;
    if (own) {
        folder = map_get(&manifest->own_folders, own->text);
        sees_all = check->files.count == 0;
    }

    const Strings *names = sees_all ? NULL : &check->files;
    if (!folder_view(reader->pool, folder, names, &check->view, reader->error))
        return FAIL_WITHIN(reader->error, "%s:%zu: files", reader->file,
                           find_key(manifest, node, "files")->line);
    return true;
}

static bool read_check(Manifest *manifest, const Node *node, Check *check) {
    *check = manifest->template;
    check->line = node->line;
    check->lists_files = find_key(manifest, node, "files") != NULL;
    if (!read_fields(manifest, node, check))
        return false;
    if (!check_complete(manifest, node, check))
        return false;
    if (!resolve_promises(manifest, node, check))
        return false;
    if (!check_scripts(manifest, node, check))
        return false;
    return find_view(manifest, node, check);
}

/* Takes the subfolder that a check names under `folder` out of the main folder. This is done before
 * any check is read, so that checks which see the whole main folder do not see it. Adding a check
 * with its own folder then changes no other check's digest. */
static bool detach_folder(Manifest *manifest, const Node *node) {
    const Reader *reader = &manifest->reader;
    const Node *name = yaml_member(node, "folder");
    Folder *folder = NULL;
    if (!name)
        return true;
    if (!yaml_member(node, "tests"))
        return REFUSE(reader, name, "folder needs a runner, such as \"tests: pytest\"");
    if (name->kind != NODE_TEXT || !path_is_plain(name->text))
        return REFUSE(reader, name, "folder must name one beside this file, as in \"folder: G2\"");
    if (map_get(&manifest->own_folders, name->text))
        return true;
    if (!folder_detach(reader->pool, manifest->folder, name->text, &folder, reader->error))
        return FAIL_WITHIN(reader->error, "%s:%zu: folder", reader->file, name->line);
    map_put(reader->pool, &manifest->own_folders, name->text, folder);
    return true;
}

static bool add_checks(Manifest *manifest, const Node *node, Checks *checks) {
    const Reader *reader = &manifest->reader;
    const size_t first = checks->count;
    Check written;
    if (!read_check(manifest, node, &written))
        return false;
    if (!suite_divide(reader, node, &written, checks))
        return false;
    for (Check *check = checks->items + first; check < checks->items + checks->count; check++) {
        if (!map_add(reader->pool, &manifest->ids, check->label.id))
            return REFUSE(reader, node, "another check already has the ID %s", check->label.id);
        set_digest(manifest, check);
    }
    return true;
}

/* The builder's code can read every file that a shared check sees, which by default is the whole
 * folder. That must not include the files of split checks, which are meant to stay hidden. */
static bool check_split_files_stay_hidden(const Checks *checks, Error *error) {
    bool any_split = false;
    EACH (check, *checks)
        any_split |= check->label.hidden && check->isolation == ISOLATION_SPLIT;
    if (!any_split)
        return true;

    EACH (check, *checks)
        if (check->label.hidden && check->isolation == ISOLATION_SHARED && !check->lists_files)
            return FAIL(error,
                        "%s:%zu: the shared check %s must list its files, or it would show the "
                        "split checks' answers to the builder's code",
                        check->manifest, check->line, check->label.id);
    return true;
}

static bool keep_node(const Reader *reader, const char *key, const Node *node, void *slot) {
    (void)reader;
    (void)key;
    *(const Node **)slot = node;
    return true;
}

static bool read_manifest(Manifest *manifest, const Node *root, Checks *checks) {
    typedef struct {
        const Node *checks;
        const Node *defaults;
    } Parts;
    static const Field FIELDS[] = {{"checks", keep_node, offsetof(Parts, checks)},
                                   {"defaults", keep_node, offsetof(Parts, defaults)},
                                   {0}};
    const Reader *reader = &manifest->reader;
    Parts parts = {0};
    if (!schema_read(reader, MANIFEST_FILE, root, FIELDS, &parts))
        return false;
    manifest->defaults = parts.defaults;
    if (parts.defaults && !schema_read(reader, "defaults", parts.defaults,
                                       CHECK_FIELDS + OWN_FIELDS, &manifest->template))
        return false;

    /* An emptied file must not pass for a folder that has no checks on purpose. */
    if (!parts.checks)
        return REFUSE(reader, root, "the key \"checks\" is missing; write \"checks: []\" for none");
    if (parts.checks->kind != NODE_LIST && parts.checks->kind != NODE_NULL)
        return REFUSE(reader, parts.checks, "checks must be a list: start each with \"- id:\"");
    if (checks->count + parts.checks->children.count > CHECKS_MOST)
        return REFUSE(reader, parts.checks, "past the limit of 10,000 checks");

    /* Two passes: see detach_folder. */
    EACH (item, parts.checks->children)
        if (!detach_folder(manifest, item->value))
            return false;
    EACH (item, parts.checks->children)
        if (!add_checks(manifest, item->value, checks))
            return false;
    return check_split_files_stay_hidden(checks, reader->error);
}

bool checks_load(Pool *pool, const char *path, bool hidden, const Policy *policy,
                 const Intent *intent, Checks *checks, Error *error) {
    const char *file = path_join(pool, path, MANIFEST_FILE);
    Manifest manifest = {
        .reader = {.pool = pool, .file = file, .error = error},
        .policy = policy,
        .intent = intent,
        .template = {.label.hidden = hidden,
                     .isolation = ISOLATION_SHARED,
                     .limits = policy->sandbox.limits,
                     .manifest = file},
    };
    manifest.template.limits.timeout = DEFAULT_TIMEOUT;

    /* IDs must be distinct across the visible and the hidden folder. */
    EACH (earlier, *checks)
        (void)map_add(pool, &manifest.ids, earlier->label.id);
    if (hidden && !salt_load(pool, path, &manifest.salt, error))
        return false;
    const Node *root = NULL;
    if (!yaml_load(pool, file, &root, error))
        return false;
    if (!folder_open(pool, path, &manifest.folder, error))
        return false;
    return read_manifest(&manifest, root, checks);
}
