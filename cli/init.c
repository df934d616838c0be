#include "base/path.h"
#include "cli/session.h"

#include <string.h>

static const char NO_EXCLUSIONS[] = "\n# snapshot:\n#   exclude: [build/, \"*.log\"]\n";

static const char GATES[] = "\n"
                            "# setup:\n"
                            "#   - run: make\n"
                            "\n"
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

/* The policy comes last: until it is there, the folder is no project. */
static const struct {
    const char *path;
    const char *text;
    bool is_private;
} STARTERS[] = {{"intent.md", INTENT, false},
                {"checks/public/" MANIFEST_FILE, VISIBLE, false},
                {"checks/holdout/" MANIFEST_FILE, HIDDEN, true},
                {POLICY_FILE, NULL, false}};

/* A JSON string is a YAML string too. */
static const char *quoted(Pool *pool, const char *text) {
    return json_canonical(pool, json_string(text_clean(pool, text))).data;
}

/* The builder may have written the file, so its patterns are only proposed, for approval. */
static bool add_exclusions(Buf *policy, const char *workspace, Error *error) {
    Pool *pool = policy->pool;
    const char *path = path_join(pool, workspace, ".gitignore");
    struct stat status;
    Buf text = buf_new(pool);
    Buf patterns = buf_new(pool);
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
            buf_printf(&patterns, "    - %s\n", quoted(pool, pattern));
    }
    if (patterns.size > 0)
        buf_printf(policy,
                   "\nsnapshot:\n  # Proposed from the workspace's .gitignore. No check sees what "
                   "is left out, so read it.\n  keep_tracked: true\n  exclude:\n%s",
                   patterns.data);
    else
        buf_puts(policy, NO_EXCLUSIONS);
    return true;
}

static bool write_policy(const Call *call, const char *root, const char *name, Buf *policy,
                         Error *error) {
    Pool *pool = call->pool;
    Place workspace;
    buf_printf(policy, "version: 1\n\nproject:\n  name: %s\n", quoted(pool, name));
    if (!call_has(call, OPTION_WORKSPACE)) {
        buf_printf(policy,
                   "  # The folder in which the builder works. It must not hold this one.\n  # "
                   "workspace: ../app\n%s%s",
                   NO_EXCLUSIONS, GATES);
        return true;
    }
    if (!place_find(pool, ".", call_option(call, OPTION_WORKSPACE, ""), &workspace, error))
        return false;
    if (!file_exists(workspace.real))
        return FAIL(error, "the workspace %s does not exist", workspace.real);
    if (path_within(root, workspace.real)) {
        error_set(error, "%s is in the workspace, where the builder can write", root);
        return FAIL_ADVISING(error,
                             "Start the project beside it: warrant init ../control --workspace .");
    }
    const char *relative = path_relative(pool, root, workspace.real);
    if (!same(text_clean(pool, relative), relative))
        return FAIL(error, "YAML cannot hold the name %s; give it with --workspace each time",
                    relative);
    buf_printf(policy, "  workspace: %s\n", quoted(pool, relative));
    if (!add_exclusions(policy, workspace.real, error))
        return false;
    buf_puts(policy, GATES);
    return true;
}

/* Forgetting the old ledger here would be off the record. */
static void warn_of_earlier_ledger(Call *call, const char *root) {
    Project project;
    Memory memory;
    Error unknown;
    if (project_open(call->pool, root, &project, &unknown) && !file_exists(project.ledger.real) &&
        memory_recall(project.home.real, project.ledger.real, &memory, &unknown) &&
        memory.count > 0)
        out_line(&call->out, STYLE_WARNING,
                 "This machine remembers another ledger here. To start afresh, first run: warrant "
                 "log --accept %s",
                 digest_short(call->pool, &DIGEST_ZERO));
}

static void print_next_steps(Call *call, const char *given, const Strings *files) {
    Out *out = &call->out;
    out_line(out, STYLE_PLAIN, "Started a project in %s:", given);
    EACH (file, *files)
        out_line(out, STYLE_PLAIN, "  %s", *file);
    out_gap(out);
    out_line(out, STYLE_BOLD, "Next, in that folder:");
    out_line(out, STYLE_PLAIN, "  1. %s in " POLICY_FILE ".",
             call_has(call, OPTION_WORKSPACE)
                 ? "Check snapshot.exclude, and add any build step under setup,"
                 : "Name the builder's folder under project.workspace");
    out_line(out, STYLE_PLAIN,
             "  2. Write your promises in intent.md, and checks for them in checks/.");
    out_line(out, STYLE_PLAIN, "  3. warrant check       to see what they cover");
    out_line(out, STYLE_PLAIN, "  4. warrant approve     to make them binding");
    out_line(out, STYLE_PLAIN, "  5. warrant brief       to instruct the builder");
    out_line(out, STYLE_PLAIN, "  6. warrant verify      to examine its work");
    out_line(out, STYLE_PLAIN, "  7. warrant gate merge  to decide");
    warn_of_earlier_ledger(call, given);
}

/* Whoever has deleted a whole project to start again has not lost its ledger. */
static bool start_afresh(Pool *pool, const Place *root, Error *error) {
    const char *ledger = path_join(pool, root->real, "ledger");
    Project none;
    if (file_exists(ledger))
        return true;
    return project_open_none(pool, &none, error) && memory_free_path(none.home.real, ledger, error);
}

bool command_init(Call *call, Error *error) {
    Pool *pool = call->pool;
    const char *given = call->operands.count > 0 ? call->operands.items[0] : ".";
    Place root;
    if (!place_find(pool, ".", given, &root, error))
        return false;
    const char *name =
        call_option(call, OPTION_NAME, same(root.real, "/") ? "/" : path_name(root.real));
    Strings files = {0};
    Buf policy = buf_new(pool);
    if (!write_policy(call, root.real, name, &policy, error))
        return false;
    for (size_t i = LENGTH(STARTERS); i-- > 0;)
        if (file_exists(path_join(pool, root.real, STARTERS[i].path)))
            return FAIL(error, "%s is in the way; init overwrites nothing",
                        path_join(pool, root.real, STARTERS[i].path));
    if (!start_afresh(pool, &root, error))
        return false;
    for (size_t i = 0; i < LENGTH(STARTERS); i++) {
        const char *path = path_join(pool, root.real, STARTERS[i].path);
        const char *text = STARTERS[i].text ? STARTERS[i].text : policy.data;
        if (!folder_make(path_parent(pool, path), STARTERS[i].is_private ? 0700 : 0777, error) ||
            !file_create(path, text, strlen(text), 0666, error))
            return false;
        VEC_PUSH(pool, &files, STARTERS[i].path);
    }
    if (call->wants_json)
        out_json(&call->out,
                 json_build("{ss ss so}", "project", text_clean(pool, name), "path",
                            text_clean(pool, root.real), "files", json_strings(&files)));
    else
        print_next_steps(call, root.real, &files);
    call->says_yes = true;
    return true;
}
