#include "builder/tool_call.h"

#include "base/path.h"
#include "base/text.h"
#include "examiner/sandbox/paths.h"

#include <stdlib.h>
#include <string.h>

const char *const EFFECT_NAMES[] = {"tool", "shell", "read", "write", "fetch", "own", NULL};

enum { LONGEST_NAME = 256 };

/* Claude Code's tools whose effect is known, with the member of their input that names its object.
 */
static const struct {
    const char *tool;
    const char *member;
    Effect effect;
    bool is_search;
} TOOLS[] = {{"Bash", "command", EFFECT_SHELL, false},
             {"Read", "file_path", EFFECT_READ, false},
             {"Glob", "path", EFFECT_READ, true},
             {"Grep", "path", EFFECT_READ, true},
             {"LS", "path", EFFECT_READ, true},
             {"Write", "file_path", EFFECT_WRITE, false},
             {"Edit", "file_path", EFFECT_WRITE, false},
             {"MultiEdit", "file_path", EFFECT_WRITE, false},
             {"NotebookEdit", "notebook_path", EFFECT_WRITE, false},
             {"WebFetch", "url", EFFECT_FETCH, false}};

static Digest digest_of_call(const char *tool, const json_t *input) {
    SCOPED_POOL(local);
    char *text = input ? json_dumps(input, JSON_COMPACT | JSON_SORT_KEYS | JSON_ENCODE_ANY) : NULL;
    pool_defer(local, free, text);
    const char *whole = pool_printf(local, "%s\n%s", tool, text ? text : "null");
    return digest_of(whole, strlen(whole));
}

static bool names_path(const ToolCall *call) {
    return call->effect == EFFECT_READ || call->effect == EFFECT_WRITE;
}

static const char *absolute_path(Pool *pool, const json_t *request, const char *workspace,
                                 const char *path) {
    if (path[0] == '~')
        return path_join(pool, CELL_HOME, path);
    const char *folder = json_string_value(json_object_get(request, "cwd"));
    return path_join(pool, path_join(pool, workspace, folder ? folder : "."), path);
}

static bool classify(Pool *pool, const json_t *request, const char *workspace, ToolCall *call,
                     Error *error) {
    const json_t *input = json_object_get(request, "tool_input");
    for (size_t i = 0; i < LENGTH(TOOLS); i++) {
        if (!same(call->tool, TOOLS[i].tool))
            continue;
        const char *object = json_string_value(json_object_get(input, TOOLS[i].member));
        if (!object && !TOOLS[i].is_search)
            return FAIL(error, "the input of %s has no %s", call->tool, TOOLS[i].member);
        call->effect = TOOLS[i].effect;
        call->is_search = TOOLS[i].is_search;
        call->object = object ? object : ".";
    }
    if (names_path(call))
        call->object = absolute_path(pool, request, workspace, call->object);
    if (starts_with(call->tool, "mcp__warrant__"))
        call->effect = EFFECT_OWN;
    return true;
}

static bool has_sound_names(const ToolCall *call) {
    if (!call->tool || call->tool[0] == '\0')
        return false;
    return strlen(call->tool) <= LONGEST_NAME && strlen(call->session) <= LONGEST_NAME;
}

bool tool_call_read(Pool *pool, const Buf *bytes, const char *workspace, ToolCall *call,
                    Error *error) {
    const json_t *request =
        json_own(pool, json_loadb(bytes->data, bytes->size, JSON_REJECT_DUPLICATES, NULL));
    const char *event = json_string_value(json_object_get(request, "hook_event_name"));
    const char *session = json_string_value(json_object_get(request, "session_id"));
    *call = (ToolCall){.session = session ? session : ""};
    const bool has_name = json_get_text(request, "tool_name", &call->tool);
    if (!has_name || !has_sound_names(call))
        return FAIL(error, "standard input is not a hook's JSON, with a tool_name");
    call->object = call->tool;
    call->digest = digest_of_call(call->tool, json_object_get(request, "tool_input"));

    /* A server's tool is known by its name alone, even if that is Bash. */
    if (event && same(event, "McpToolCall"))
        return true;
    return classify(pool, request, workspace, call, error);
}

/* Empty for the workspace itself, and for a path outside it. */
static const char *path_in_workspace(Pool *pool, const char *path, const char *workspace) {
    const char *plain = path_normalize(pool, path);
    if (!path_within(plain, workspace) || same(plain, workspace))
        return "";
    return path_below(plain, workspace);
}

const char *tool_call_summary(Pool *pool, const ToolCall *call, const char *workspace) {
    const char *object = call->object;
    if (names_path(call))
        object = path_in_workspace(pool, object, workspace);

    /* Of a command only the program is kept, and of a URL nothing. */
    size_t length = strlen(object);
    if (call->effect == EFFECT_SHELL)
        length = strspn(object, "abcdefghijklmnopqrstuvwxyz0123456789./_-");
    if (call->effect == EFFECT_FETCH || length >= LONGEST_NAME)
        length = 0;
    return text_clean(pool, pool_copy(pool, object, length));
}
