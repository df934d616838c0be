#include "report/init.h"
#include "base/interrupt.h"
#include "base/path.h"
#include "cli/shared/session.h"
#include "cli/terminal.h"
#include "examiner/adopt/templates.h"
#include "examiner/source/source.h"
#include "policy/salt.h"

#include <string.h>
#include <unistd.h>

static const char NO_EXCLUSIONS[] = "\n# snapshot:\n#   exclude: [build/, \"*.log\"]\n";

static const char NO_SETUP[] = "\n# setup:\n#   - run: make\n";

static const char GATES[] = "\n"
                            "gates:\n"
                            "  merge:\n"
                            "    checks: [all]\n"
                            "    cover_all_intent: true\n"
                            "  release:\n"
                            "    after: [merge]\n"
                            "    require_regressions: true\n";

static const char INTENT[] =
    "# Intent\n"
    "\n"
    "Each list item that starts with an ID is a promise. Replace these with your own.\n"
    "\n"
    "## Goals\n"
    "\n"
    "- G1: The program `greet`, given a name, prints `Hello, NAME!`.\n"
    "\n"
    "## Out of scope\n"
    "\n"
    "- Other languages.\n";

static const char VISIBLE[] =
    "# The builder sees these checks. Each passes if its command exits with 0.\n"
    "checks:\n"
    "  - id: V1\n"
    "    covers: [G1]\n"
    "    statement: It greets the world.\n"
    "    strength: tested\n"
    "    run: |\n"
    "      \"$WARRANT_WORKSPACE/greet\" world | diff - <(echo 'Hello, world!')\n";

static const char HIDDEN[] =
    "# The builder never sees these checks, only which promises they found unmet.\n"
    "defaults:\n"
    "  # Under split a check can run the builder's programs, and they cannot read the check.\n"
    "  isolation: split\n"
    "checks:\n"
    "  - id: H1\n"
    "    covers: [G1]\n"
    "    statement: It greets a name that the builder has not seen.\n"
    "    strength: tested\n"
    "    run: |\n"
    "      \"$WARRANT_WORKSPACE/greet\" 'dear moon' | diff - <(echo 'Hello, dear moon!')\n";

static const char NO_HIDDEN[] =
    "# The builder never sees these checks. `warrant promise` adds them.\n"
    "checks: []\n";

typedef struct {
    Call *call;
    const char *root;
    const char *name;
    const char *workspace; /* its real path, or NULL */
    Strings ignored;       /* the patterns of its .gitignore */
    bool is_adopted;
    const char *unlisted; /* why the workspace could not be read, or NULL */
    Adoption adoption;
    Tryouts tryouts;
    Strings files; /* those that have been written */
} Start;

typedef struct {
    const char *path;
    const char *text;
    bool is_private;
} Starter;

/* The builder may have written the file, so its patterns are only proposed, for approval. */
static bool read_ignored(Start *start, Error *error) {
    Pool *pool = start->call->pool;
    const char *path = path_join(pool, start->workspace, ".gitignore");
    struct stat status;
    Buf text = buf_new(pool);
    if (lstat(path, &status) == 0 && S_ISREG(status.st_mode) &&
        !file_read(pool, path, MIB, &text, error))
        return false;
    for (size_t at = starts_with(text.data, "\xef\xbb\xbf") ? 3 : 0; at < text.size;) {
        const char *line = text.data + at;
        const char *end = memchr(line, '\n', text.size - at);
        const size_t size = end ? (size_t)(end - line) : text.size - at;
        const char *pattern = pool_copy(pool, line, strcspn(line, "\r\n"));
        at += size + 1;
        if (pattern[0] != '#' && pattern[strspn(pattern, " \t")] != '\0' &&
            !memchr(line, '\0', size))
            VEC_PUSH(pool, &start->ignored, pattern);
    }
    return true;
}

static bool find_workspace(Start *start, Error *error) {
    Pool *pool = start->call->pool;
    Place workspace;
    if (!call_has(start->call, OPTION_WORKSPACE))
        return true;
    if (!place_find(pool, ".", call_option(start->call, OPTION_WORKSPACE, ""), &workspace, error))
        return false;
    if (!file_exists(workspace.real))
        return FAIL(error, "the workspace %s does not exist", workspace.real);
    if (path_within(start->root, workspace.real)) {
        error_set(error, "%s is in the workspace, where the builder can write", start->root);
        return FAIL_ADVISING(error,
                             "Start the project beside it: warrant init ../control --workspace .");
    }
    const char *relative = path_relative(pool, start->root, workspace.real);
    if (!same(text_clean(pool, relative), relative))
        return FAIL(error, "YAML cannot hold the name %s; give it with --workspace each time",
                    relative);
    start->workspace = workspace.real;
    return read_ignored(start, error);
}

static const char *runner_names(Pool *pool) {
    Strings names = {0};
    for (const char *const *name = RUNNER_NAMES + RUNNER_NONE + 1; *name; name++)
        VEC_PUSH(pool, &names, *name);
    return strings_join(pool, &names, ", ");
}

static bool list_workspace(const Start *start, const Tree **tree, Error *error) {
    Pool *pool = start->call->pool;
    Project *project = POOL_NEW(pool, Project);
    if (!project_open_none(pool, project, error))
        return false;
    project->baseline.policy = (Policy){.exclude = start->ignored, .keeps_tracked = true};
    return source_list(pool, project, (Source){.workspace = start->workspace}, tree, error);
}

static bool find_suite(Start *start, Error *error) {
    static const Tree NO_FILES = {.path = "/nonexistent", .root = -1};
    Pool *pool = start->call->pool;
    const char *named = call_option(start->call, OPTION_TESTS, NULL);
    const int runner = named ? term_find(RUNNER_NAMES, named) : RUNNER_NONE;
    if (named && runner <= RUNNER_NONE)
        return FAIL(error, "--tests takes one of: %s", runner_names(pool));
    Survey survey = {pool, &NO_FILES, start->root, (TestRunner)runner};
    Error unlisted = {0};
    if (start->workspace && !list_workspace(start, &survey.tree, &unlisted))
        start->unlisted = pool_printf(pool, "%s", unlisted.text);
    start->is_adopted = adoption_find(survey, &start->adoption);
    return interrupt_check(error);
}

static void add_exclusions(const Start *start, Buf *policy) {
    Pool *pool = policy->pool;
    Buf patterns = buf_new(pool);
    /* These come first, so that the user's own can take one back. */
    EACH (pattern, start->adoption.products)
        if (!strings_has(&start->ignored, *pattern))
            buf_printf(&patterns, "    - %s\n", templates_quote(pool, *pattern));
    EACH (pattern, start->ignored)
        buf_printf(&patterns, "    - %s\n", templates_quote(pool, *pattern));
    if (patterns.size == 0) {
        buf_puts(policy, NO_EXCLUSIONS);
        return;
    }
    buf_printf(policy,
               "\nsnapshot:\n  # Proposed from the workspace's .gitignore and its tools. No check "
               "sees what is left out, so read it.\n  keep_tracked: true\n  exclude:\n%s",
               patterns.data);
}

/* Without what an adopted suite needs. */
static const char *policy_text(const Start *start) {
    Pool *pool = start->call->pool;
    Buf policy = buf_new(pool);
    buf_printf(&policy, "version: 1\n\nproject:\n  name: %s\n", templates_quote(pool, start->name));
    if (start->workspace)
        buf_printf(&policy, "  workspace: %s\n",
                   templates_quote(pool, path_relative(pool, start->root, start->workspace)));
    else
        buf_puts(&policy, "  # The folder in which the builder works. It must not hold this one.\n"
                          "  # workspace: ../app\n");
    add_exclusions(start, &policy);
    if (!start->is_adopted)
        buf_puts(&policy, NO_SETUP);
    buf_puts(&policy, GATES);
    return policy.data;
}

/* Whoever has deleted a whole project to start again has not lost its ledger. */
static bool start_afresh(Pool *pool, const Place *root, Error *error) {
    const char *ledger = path_join(pool, root->real, "ledger");
    Project none;
    if (file_exists(ledger))
        return true;
    return project_open_none(pool, &none, error) &&
           known_head_free_path(none.home.real, ledger, error);
}

static bool write_files(Start *start, const Place *root, Error *error) {
    Pool *pool = start->call->pool;
    const Adoption *adoption = &start->adoption;
    const char *intent = INTENT;
    const char *visible = VISIBLE;
    const char *hidden = HIDDEN;
    const char *policy = policy_text(start);
    const char *salt = NULL;
    if (start->is_adopted) {
        intent = templates_intent(adoption);
        visible = templates_checks(adoption);
        hidden = NO_HIDDEN;
        policy = pool_printf(pool, "%s%s", policy, templates_recipe(pool, adoption->recipes.items));
    }
    if (!salt_draw(pool, &salt, error))
        return false;
    /* The policy comes last: until it is there, the folder is no project. */
    const Starter starters[] = {{"intent.md", intent, false},
                                {"checks/public/" MANIFEST_FILE, visible, false},
                                {"checks/holdout/" MANIFEST_FILE, hidden, true},
                                {"checks/holdout/" SALT_FILE, salt, true},
                                {POLICY_FILE, policy, false}};
    for (size_t i = LENGTH(starters); i-- > 0;)
        if (file_exists(path_join(pool, start->root, starters[i].path)))
            return FAIL(error, "%s is in the way; init overwrites nothing",
                        path_join(pool, start->root, starters[i].path));
    if (!start_afresh(pool, root, error))
        return false;
    for (size_t i = 0; i < LENGTH(starters); i++) {
        const char *path = path_join(pool, start->root, starters[i].path);
        const char *text = starters[i].text;
        if (!folder_make(path_parent(pool, path), starters[i].is_private ? 0700 : 0777, error) ||
            !file_create(path, text, strlen(text), 0666, error))
            return false;
        VEC_PUSH(pool, &start->files, starters[i].path);
    }
    return true;
}

/* If that is broken off, the files go again, so that init can be run once more. */
static bool try_suite(Start *start, Error *error) {
    Pool *pool = start->call->pool;
    if (!start->is_adopted || !start->workspace)
        return true;
    if (tryouts_run(&start->adoption, policy_text(start), terminal_watcher(false), &start->tryouts,
                    error))
        return true;
    EACH (file, start->files)
        (void)unlink(path_join(pool, start->root, *file));
    return false;
}

/* Forgetting the old ledger here would be off the record. */
static void warn_of_earlier_ledger(Call *call, const char *root) {
    Project project;
    ChainHead memory;
    Error unknown;
    if (project_open(call->pool, root, &project, &unknown) && !file_exists(project.ledger.real) &&
        known_head_recall(project.home.real, project.ledger.real, &memory, &unknown) &&
        memory.count > 0)
        out_line(&call->out, STYLE_WARNING,
                 "This machine remembers another ledger here. To start afresh, first run: warrant "
                 "log --accept %s",
                 digest_short(call->pool, &DIGEST_ZERO));
}

static void print_steps_for_samples(const Start *start) {
    Out *out = &start->call->out;
    if (start->unlisted)
        out_line(out, STYLE_WARNING, "The workspace could not be searched for tests: %s",
                 start->unlisted);
    if (start->workspace) {
        out_line(out, STYLE_WARNING, "No test suite was found, so the checks are samples.");
        out_line(out, STYLE_PLAIN,
                 "Give a check your test command as `run`, or as `tests` one of:");
        out_line(out, STYLE_PLAIN, "  %s", runner_names(start->call->pool));
        out_gap(out);
    }
    out_line(out, STYLE_BOLD, "Next, in that folder:");
    out_line(out, STYLE_PLAIN, "  1. %s in " POLICY_FILE ".",
             start->workspace ? "Check snapshot.exclude, and add any build step under setup,"
                              : "Name the builder's folder under project.workspace");
    out_line(out, STYLE_PLAIN,
             "  2. Write your promises in intent.md, and checks for them in checks/.");
    out_line(out, STYLE_PLAIN, "  3. warrant check       to see what they cover");
    out_line(out, STYLE_PLAIN, "  4. warrant approve     to make them binding");
    out_line(out, STYLE_PLAIN, "  5. warrant brief       to instruct the builder");
    out_line(out, STYLE_PLAIN, "  6. warrant verify      to examine its work");
    out_line(out, STYLE_PLAIN, "  7. warrant gate merge  to decide");
}

static void print_steps_for_suite(const Start *start) {
    Out *out = &start->call->out;
    const Tryouts *tryouts = &start->tryouts;
    init_view_print(out, &start->adoption, tryouts);
    out_gap(out);
    if (start->adoption.is_empty || tryout_will_pass(&tryouts->all.items[tryouts->chosen]))
        out_line(out, STYLE_BOLD, "Next, in %s: warrant approve", start->root);
    else
        out_line(out, STYLE_BOLD,
                 "Next, in %s: mend that until warrant verify passes, then warrant approve",
                 start->root);
}

static void print_start(const Start *start) {
    Out *out = &start->call->out;
    out_line(out, STYLE_PLAIN, "Started a project in %s:", start->root);
    EACH (file, start->files)
        out_line(out, STYLE_PLAIN, "  %s", *file);
    out_gap(out);
    if (start->tryouts.all.count > 0)
        print_steps_for_suite(start);
    else
        print_steps_for_samples(start);
    warn_of_earlier_ledger(start->call, start->root);
}

static json_t *start_json(const Start *start) {
    Pool *pool = start->call->pool;
    json_t *value = json_build("{ss ss so}", "project", text_clean(pool, start->name), "path",
                               text_clean(pool, start->root), "files", json_strings(&start->files));
    if (start->tryouts.all.count > 0)
        json_put(value, "suite", init_view_json(&start->adoption, &start->tryouts));
    return value;
}

bool command_init(Call *call, Error *error) {
    const char *given = call->operands.count > 0 ? call->operands.items[0] : ".";
    Place root;
    if (!place_find(call->pool, ".", given, &root, error))
        return false;
    const char *folder_name = same(root.real, "/") ? "/" : path_name(root.real);
    Start start = {call, root.real, .name = call_option(call, OPTION_NAME, folder_name)};
    if (!find_workspace(&start, error) || !find_suite(&start, error))
        return false;
    if (!write_files(&start, &root, error) || !try_suite(&start, error))
        return false;
    if (call->wants_json)
        out_json(&call->out, start_json(&start));
    else
        print_start(&start);
    call->says_yes = true;
    return true;
}
