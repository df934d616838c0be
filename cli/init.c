#include "base/path.h"
#include "cli/session.h"

#include <string.h>

static const char POLICY[] =
    "  # The folder in which the builder works. It must not hold this one.\n"
    "  # workspace: ../app\n"
    "\n"
    "# snapshot:\n"
    "#   exclude: [build/, \"*.log\"]\n"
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
    "    run: diff <(echo 'Hello, world!') <(\"$WARRANT_WORKSPACE/greet\" world)\n";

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
    "    run: diff <(echo 'Hello, dear moon!') <(\"$WARRANT_WORKSPACE/greet\" 'dear moon')\n";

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
static const char *policy_text(Pool *pool, const char *name) {
    const Buf quoted = json_canonical(pool, json_string(text_clean(pool, name)));
    return pool_printf(pool, "version: 1\n\nproject:\n  name: %s\n%s", quoted.data, POLICY);
}

static void print_next_steps(Call *call, const char *given, const Strings *files) {
    Out *out = &call->out;
    out_line(out, STYLE_PLAIN, "Started a project in %s:", given);
    EACH (file, *files)
        out_line(out, STYLE_PLAIN, "  %s", *file);
    out_gap(out);
    out_line(out, STYLE_BOLD, "Next, in that folder:");
    out_line(out, STYLE_PLAIN,
             "  1. Name the builder's folder under project.workspace in " POLICY_FILE ".");
    out_line(out, STYLE_PLAIN,
             "  2. Write your promises in intent.md, and checks for them in checks/.");
    out_line(out, STYLE_PLAIN, "  3. warrant check       to see what they cover");
    out_line(out, STYLE_PLAIN, "  4. warrant approve     to make them binding");
    out_line(out, STYLE_PLAIN, "  5. warrant brief       to instruct the builder");
    out_line(out, STYLE_PLAIN, "  6. warrant verify      to examine its work");
    out_line(out, STYLE_PLAIN, "  7. warrant gate merge  to decide");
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
    for (size_t i = LENGTH(STARTERS); i-- > 0;)
        if (file_exists(path_join(pool, root.real, STARTERS[i].path)))
            return FAIL(error, "%s is in the way; init overwrites nothing",
                        path_join(pool, root.real, STARTERS[i].path));
    for (size_t i = 0; i < LENGTH(STARTERS); i++) {
        const char *path = path_join(pool, root.real, STARTERS[i].path);
        const char *text = STARTERS[i].text ? STARTERS[i].text : policy_text(pool, name);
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
