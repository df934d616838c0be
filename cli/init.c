/* `warrant init`: writes a new project's policy, intent and checks. If the workspace has a test
 * suite, the checks run that suite; otherwise they are samples. */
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

static const char BYTE_ORDER_MARK[] = "\xef\xbb\xbf";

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

static const char SAMPLE_INTENT[] =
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

static const char SAMPLE_VISIBLE[] =
    "# The builder sees these checks. Each passes if its command exits with 0.\n"
    "checks:\n"
    "  - id: V1\n"
    "    covers: [G1]\n"
    "    statement: It greets the world.\n"
    "    strength: tested\n"
    "    run: |\n"
    "      \"$WARRANT_WORKSPACE/greet\" world | diff - <(echo 'Hello, world!')\n";

static const char SAMPLE_HIDDEN[] =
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
    bool is_adopted;       /* a test suite was found */
    const char *unlisted;  /* why the workspace could not be read, or NULL */
    Adoption adoption;
    Tryouts tryouts;
    Strings files; /* those that have been written */
} NewProject;

typedef struct {
    const char *path;
    const char *text;
    bool is_private;
} StarterFile;

/* The builder may have written the file, so its patterns are only proposed, for approval. */
static bool read_ignored(NewProject *init, Error *error) {
    Pool *pool = init->call->pool;
    const char *path = path_join(pool, init->workspace, ".gitignore");
    struct stat status;
    Buf text = buf_new(pool);
    const bool is_file = lstat(path, &status) == 0 && S_ISREG(status.st_mode);
    if (is_file && !file_read(pool, path, MIB, &text, error))
        return false;

    size_t at = starts_with(text.data, BYTE_ORDER_MARK) ? strlen(BYTE_ORDER_MARK) : 0;
    while (at < text.size) {
        const char *line = text.data + at;
        const char *end = memchr(line, '\n', text.size - at);
        const size_t size = end ? (size_t)(end - line) : text.size - at;
        const char *pattern = pool_copy(pool, line, strcspn(line, "\r\n"));
        at += size + 1;
        const bool is_comment = pattern[0] == '#';
        const bool is_blank = pattern[strspn(pattern, " \t")] == '\0';
        const bool has_nul = memchr(line, '\0', size) != NULL;
        if (!is_comment && !is_blank && !has_nul)
            VEC_PUSH(pool, &init->ignored, pattern);
    }
    return true;
}

static bool find_workspace(NewProject *init, Error *error) {
    Pool *pool = init->call->pool;
    Place workspace;
    if (!call_has(init->call, OPTION_WORKSPACE))
        return true;
    if (!place_find(pool, ".", call_option(init->call, OPTION_WORKSPACE, ""), &workspace, error))
        return false;
    if (!file_exists(workspace.real))
        return FAIL(error, "the workspace %s does not exist", workspace.real);
    if (path_within(init->root, workspace.real)) {
        error_set(error, "%s is in the workspace, where the builder can write", init->root);
        return FAIL_ADVISING(error,
                             "Start the project beside it: warrant init ../control --workspace .");
    }

    const char *relative = path_relative(pool, init->root, workspace.real);
    if (!same(text_clean(pool, relative), relative))
        return FAIL(error, "YAML cannot hold the name %s; give it with --workspace each time",
                    relative);
    init->workspace = workspace.real;
    return read_ignored(init, error);
}

static const char *runner_names(Pool *pool) {
    Strings names = {0};
    for (const char *const *name = RUNNER_NAMES + RUNNER_NONE + 1; *name; name++)
        VEC_PUSH(pool, &names, *name);
    return strings_join(pool, &names, ", ");
}

static bool list_workspace(const NewProject *init, const Tree **tree, Error *error) {
    Pool *pool = init->call->pool;
    Project *project = POOL_NEW(pool, Project);
    if (!project_open_none(pool, project, error))
        return false;
    project->baseline.policy = (Policy){.exclude = init->ignored, .keeps_tracked = true};
    return source_list(pool, project, (Source){.workspace = init->workspace}, tree, error);
}

static bool find_suite(NewProject *init, Error *error) {
    static const Tree NO_FILES = {.path = "/nonexistent", .root = -1};
    Pool *pool = init->call->pool;
    const char *named = call_option(init->call, OPTION_TESTS, NULL);
    const int runner = named ? term_find(RUNNER_NAMES, named) : RUNNER_NONE;
    if (named && runner <= RUNNER_NONE)
        return FAIL(error, "--tests takes one of: %s", runner_names(pool));

    Survey survey = {
        .pool = pool, .tree = &NO_FILES, .control = init->root, .runner = (TestRunner)runner};
    Error unlisted = {0};
    if (init->workspace && !list_workspace(init, &survey.tree, &unlisted))
        init->unlisted = pool_printf(pool, "%s", unlisted.text);
    init->is_adopted = adoption_find(survey, &init->adoption);
    return interrupt_check(error);
}

static void add_exclusions(const NewProject *init, Buf *policy) {
    Pool *pool = policy->pool;
    Buf patterns = buf_new(pool);
    /* These come first, so that the user's own can take one back. */
    EACH (pattern, init->adoption.products)
        if (!strings_has(&init->ignored, *pattern))
            buf_printf(&patterns, "    - %s\n", templates_quote(pool, *pattern));
    EACH (pattern, init->ignored)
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

/* The policy, without the part that supplies an adopted suite. */
static const char *policy_text(const NewProject *init) {
    Pool *pool = init->call->pool;
    Buf policy = buf_new(pool);
    buf_printf(&policy, "version: 1\n\nproject:\n  name: %s\n", templates_quote(pool, init->name));
    if (init->workspace)
        buf_printf(&policy, "  workspace: %s\n",
                   templates_quote(pool, path_relative(pool, init->root, init->workspace)));
    else
        buf_puts(&policy, "  # The folder in which the builder works. It must not hold this one.\n"
                          "  # workspace: ../app\n");
    add_exclusions(init, &policy);
    if (!init->is_adopted)
        buf_puts(&policy, NO_SETUP);
    buf_puts(&policy, GATES);
    return policy.data;
}

/* This machine remembers each ledger's head, to notice a ledger that is lost. A user who has
 * deleted a whole project to start again has lost nothing, so the path is freed. */
static bool free_ledger_path(Pool *pool, const Place *root, Error *error) {
    const char *ledger = path_join(pool, root->real, "ledger");
    Project none;
    if (file_exists(ledger))
        return true;
    if (!project_open_none(pool, &none, error))
        return false;
    return known_head_free_path(none.home.real, ledger, error);
}

static bool write_files(NewProject *init, const Place *root, Error *error) {
    Pool *pool = init->call->pool;
    const Adoption *adoption = &init->adoption;
    const char *intent = SAMPLE_INTENT;
    const char *visible = SAMPLE_VISIBLE;
    const char *hidden = SAMPLE_HIDDEN;
    const char *policy = policy_text(init);
    const char *salt = NULL;
    if (init->is_adopted) {
        intent = templates_intent(adoption);
        visible = templates_checks(adoption);
        hidden = NO_HIDDEN;
        policy = pool_printf(pool, "%s%s", policy, templates_recipe(pool, adoption->recipes.items));
    }
    if (!salt_draw(pool, &salt, error))
        return false;

    /* The policy comes last: until it is there, the folder is no project. */
    const StarterFile starters[] = {
        {.path = "intent.md", .text = intent},
        {.path = "checks/public/" MANIFEST_FILE, .text = visible},
        {.path = "checks/holdout/" MANIFEST_FILE, .text = hidden, .is_private = true},
        {.path = "checks/holdout/" SALT_FILE, .text = salt, .is_private = true},
        {.path = POLICY_FILE, .text = policy}};
    /* Backwards, so that in an existing project the error names the policy. */
    for (size_t i = LENGTH(starters); i > 0; i--) {
        const char *path = path_join(pool, init->root, starters[i - 1].path);
        if (file_exists(path))
            return FAIL(error, "%s is in the way; init overwrites nothing", path);
    }

    if (!free_ledger_path(pool, root, error))
        return false;
    for (size_t i = 0; i < LENGTH(starters); i++) {
        const char *path = path_join(pool, init->root, starters[i].path);
        const char *text = starters[i].text;
        if (!folder_make(path_parent(pool, path), starters[i].is_private ? 0700 : 0777, error))
            return false;
        if (!file_create(path, text, strlen(text), 0666, error))
            return false;
        VEC_PUSH(pool, &init->files, starters[i].path);
    }
    return true;
}

/* If the trial run is broken off, the new files are removed, so that init can be run once more. */
static bool try_suite(NewProject *init, Error *error) {
    Pool *pool = init->call->pool;
    if (!init->is_adopted || !init->workspace)
        return true;
    if (tryouts_run(&init->adoption, policy_text(init), terminal_watcher(false), &init->tryouts,
                    error))
        return true;
    EACH (file, init->files)
        (void)unlink(path_join(pool, init->root, *file));
    return false;
}

/* This only warns. Giving up the earlier ledger is left to `log --accept`, which records it. */
static void warn_of_earlier_ledger(Call *call, const char *root) {
    Project project;
    ChainHead known_head;
    Error ignored;
    if (!project_open(call->pool, root, &project, &ignored))
        return;
    if (file_exists(project.ledger.real))
        return;
    if (!known_head_recall(project.home.real, project.ledger.real, &known_head, &ignored))
        return;
    if (known_head.count > 0)
        out_line(&call->out, STYLE_WARNING,
                 "This machine remembers another ledger here. To start afresh, first run: warrant "
                 "log --accept %s",
                 digest_short(call->pool, &DIGEST_ZERO));
}

static void print_steps_for_samples(const NewProject *init) {
    Out *out = &init->call->out;
    if (init->unlisted)
        out_line(out, STYLE_WARNING, "The workspace could not be searched for tests: %s",
                 init->unlisted);
    if (init->workspace) {
        out_line(out, STYLE_WARNING, "No test suite was found, so the checks are samples.");
        out_line(out, STYLE_PLAIN,
                 "Give a check your test command as `run`, or as `tests` one of:");
        out_line(out, STYLE_PLAIN, "  %s", runner_names(init->call->pool));
        out_gap(out);
    }
    out_line(out, STYLE_BOLD, "Next, in that folder:");
    out_line(out, STYLE_PLAIN, "  1. %s in " POLICY_FILE ".",
             init->workspace ? "Check snapshot.exclude, and add any build step under setup,"
                             : "Name the builder's folder under project.workspace");
    out_line(out, STYLE_PLAIN,
             "  2. Write your promises in intent.md, and checks for them in checks/.");
    out_line(out, STYLE_PLAIN, "  3. warrant check       to see what they cover");
    out_line(out, STYLE_PLAIN, "  4. warrant approve     to make them binding");
    out_line(out, STYLE_PLAIN, "  5. warrant brief       to instruct the builder");
    out_line(out, STYLE_PLAIN, "  6. warrant verify      to examine its work");
    out_line(out, STYLE_PLAIN, "  7. warrant gate merge  to decide");
}

static void print_steps_for_suite(const NewProject *init) {
    Out *out = &init->call->out;
    const Tryouts *tryouts = &init->tryouts;
    init_view_print(out, &init->adoption, tryouts);
    out_gap(out);
    if (init->adoption.is_empty || tryout_will_pass(&tryouts->all.items[tryouts->chosen]))
        out_line(out, STYLE_BOLD, "Next, in %s: warrant approve", init->root);
    else
        out_line(out, STYLE_BOLD,
                 "Next, in %s: mend that until warrant verify passes, then warrant approve",
                 init->root);
}

static void print_result(const NewProject *init) {
    Out *out = &init->call->out;
    out_line(out, STYLE_PLAIN, "Started a project in %s:", init->root);
    EACH (file, init->files)
        out_line(out, STYLE_PLAIN, "  %s", *file);
    out_gap(out);
    if (init->tryouts.all.count > 0)
        print_steps_for_suite(init);
    else
        print_steps_for_samples(init);
    warn_of_earlier_ledger(init->call, init->root);
}

static json_t *result_json(const NewProject *init) {
    Pool *pool = init->call->pool;
    json_t *value = json_build("{ss ss so}", "project", text_clean(pool, init->name), "path",
                               text_clean(pool, init->root), "files", json_strings(&init->files));
    if (init->tryouts.all.count > 0)
        json_put(value, "suite", init_view_json(&init->adoption, &init->tryouts));
    return value;
}

bool command_init(Call *call, Error *error) {
    const char *given = call->operands.count > 0 ? call->operands.items[0] : ".";
    Place root;
    if (!place_find(call->pool, ".", given, &root, error))
        return false;
    const char *folder_name = same(root.real, "/") ? "/" : path_name(root.real);
    NewProject init = {
        .call = call, .root = root.real, .name = call_option(call, OPTION_NAME, folder_name)};
    if (!find_workspace(&init, error))
        return false;
    if (!find_suite(&init, error))
        return false;
    if (!write_files(&init, &root, error))
        return false;
    if (!try_suite(&init, error))
        return false;

    if (call->wants_json)
        out_json(&call->out, result_json(&init));
    else
        print_result(&init);
    call->says_yes = true;
    return true;
}
