#include "builder/tool_policy.h"

#include "base/path.h"
#include "builder/cell/mount_plan.h"
#include "examiner/sandbox/paths.h"
#include "policy/contract/command.h"
#include "policy/contract/glob.h"
#include "policy/url_patterns.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/openat2.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

const char *const EFFECT_NAMES[] = {"tool", "shell", "read", "write", "fetch", "own", NULL};
enum { LONGEST_NAME = 256, LONGEST_QUOTED = 200 };

/* Claude Code's tools that a contract has a list of their own for. */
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

static bool classify(Pool *pool, const json_t *request, const char *workspace, ToolCall *call,
                     Error *error) {
    const json_t *input = json_object_get(request, "tool_input");
    const char *folder = json_string_value(json_object_get(request, "cwd"));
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
    if (call->effect == EFFECT_READ || call->effect == EFFECT_WRITE)
        call->object = path_join(
            pool,
            call->object[0] == '~' ? CELL_HOME : path_join(pool, workspace, folder ? folder : "."),
            call->object);
    if (starts_with(call->tool, "mcp__warrant__"))
        call->effect = EFFECT_OWN;
    return true;
}

bool tool_policy_read(Pool *pool, const Buf *bytes, const char *workspace, ToolCall *call,
                      Error *error) {
    const json_t *request =
        json_own(pool, json_loadb(bytes->data, bytes->size, JSON_REJECT_DUPLICATES, NULL));
    const char *event = json_string_value(json_object_get(request, "hook_event_name"));
    const char *session = json_string_value(json_object_get(request, "session_id"));
    *call = (ToolCall){.session = session ? session : ""};
    if (!json_get_text(request, "tool_name", &call->tool) || call->tool[0] == '\0' ||
        strlen(call->tool) > LONGEST_NAME || strlen(call->session) > LONGEST_NAME)
        return FAIL(error, "standard input is not a hook's JSON, with a tool_name");
    call->object = call->tool;
    call->digest = digest_of_call(call->tool, json_object_get(request, "tool_input"));
    /* A server's tool is known by its name alone, even if that is Bash. */
    return (event && same(event, "McpToolCall")) || classify(pool, request, workspace, call, error);
}

static int open_within(int root, const char *path, uint64_t flags) {
    const struct open_how how = {.flags = O_PATH | O_CLOEXEC | flags, .resolve = RESOLVE_BENEATH};
    return (int)syscall(SYS_openat2, root, path, &how, sizeof how);
}

/* The path in the workspace, with links followed; NULL if it lies outside, or a link leads nowhere.
 * The walk never leaves the workspace, so it tells nothing of what else there is on this machine.
 */
static const char *locate(Pool *pool, const char *workspace, const char *path) {
    SCOPED_FD int root = open(workspace, O_PATH | O_DIRECTORY | O_CLOEXEC);
    char real[PATH_MAX + 1] = {0};
    if (root < 0 || !path_within(path, workspace) || strlen(path) >= PATH_MAX)
        return NULL;
    const char *below = pool_printf(pool, ".%s", path + strlen(workspace));
    for (size_t end = strlen(below); end > 0; end--) {
        if (below[end] != '/' && below[end] != '\0')
            continue;
        SCOPED_POOL(local);
        const char *known = pool_copy(local, below, end);
        SCOPED_FD int itself = open_within(root, known, O_NOFOLLOW);
        if (itself < 0 && errno == ENOENT)
            continue;
        SCOPED_FD int fd = open_within(root, known, 0);
        if (fd < 0 || readlink(pool_printf(local, "/proc/self/fd/%d", fd), real, PATH_MAX) <= 0)
            return NULL;
        path = path_normalize(pool, pool_printf(local, "%s%s", real, below + end));
        return same(path, workspace)          ? "."
               : path_within(path, workspace) ? path_below(path, workspace)
                                              : NULL;
    }
    return NULL;
}

static bool allows_place(const Contract *contract, const char *path, bool is_in_cell,
                         const ToolCall *call) {
    /* In a cell a search finds only what may be read. */
    if (!path || (is_in_cell && call->is_search))
        return path != NULL;
    return contract_allows_write(contract, path) ||
           (call->effect == EFFECT_READ && contract_allows_read(contract, path)) ||
           (call->is_search &&
            (mount_plan_cover(&contract->read, path) || mount_plan_cover(&contract->write, path)));
}

static bool names_outside(const Strings *patterns, const char *path) {
    EACH (pattern, *patterns)
        if (**pattern == '/' && globs_match(&(Strings){pattern, 1, 1}, path))
            return true;
    return false;
}

/* One tool takes ".." back by the spelling and another after a link, so both must be allowed. */
static bool allows_path(const Contract *contract, const char *workspace, bool is_in_cell,
                        const ToolCall *call) {
    SCOPED_POOL(local);
    const char *plain = path_normalize(local, call->object);
    if (is_in_cell && (path_within(plain, CELL_OWN "/given") || path_within(plain, AGENT_OWN)))
        return true;
    if (!path_within(plain, workspace))
        return names_outside(&contract->write, plain) ||
               (call->effect == EFFECT_READ && names_outside(&contract->read, plain));
    return allows_place(contract, locate(local, workspace, plain), is_in_cell, call) &&
           allows_place(contract, locate(local, workspace, call->object), is_in_cell, call);
}

/* Without a final "2>&1", and without what is inert inside quotes. */
static const char *skeleton_of(Pool *pool, const char *command) {
    Buf rest = buf_new(pool);
    char quote = '\0';
    for (const char *at = command; *at && !(quote == '\0' && same(at, " 2>&1")); at++) {
        if (*at == '\\' && quote != '\'')
            return command;
        if (*at == quote || (quote == '\0' && strchr("'\"", *at)))
            quote = (char)(*at == quote ? '\0' : *at);
        else if (quote == '\0')
            buf_add(&rest, at, 1);
    }
    return quote == '\0' && !strpbrk(command, "$`") ? rest.data : command;
}

/* In a cell, our own program can only ask as the builder. */
static bool allows_command(const Contract *contract, bool is_in_cell, const char *command) {
    SCOPED_POOL(local);
    const char *own = "warrant *";
    const Contract ours = {.limits_effects = true, .commands = {&own, 1, 1}};
    return contract_allows_command(contract, command) ||
           (is_in_cell && starts_with(command, "warrant ") && !strchr(command, '#') &&
            contract_allows_command(&ours, skeleton_of(local, command)));
}

/* Claude Code calls a server's tool "mcp__SERVER__TOOL". */
static bool allows_tool(const Contract *contract, const char *tool) {
    const char *bare = starts_with(tool, "mcp__") ? strstr(tool + strlen("mcp__"), "__") : NULL;
    return contract_allows_tool(contract, tool) ||
           (bare && contract_allows_tool(contract, bare + strlen("__")));
}

Breach tool_policy_judge(Pool *pool, const Baseline *baseline, const char *workspace,
                         bool is_in_cell, const ToolCall *call) {
    static const char *const CLAUSES[] = {[EFFECT_TOOL] = "tools",
                                          [EFFECT_SHELL] = "shell",
                                          [EFFECT_READ] = "filesystem.read",
                                          [EFFECT_WRITE] = "filesystem.write",
                                          [EFFECT_FETCH] = "network"};
    const Contract *contract = baseline->contract;
    const Effect effect = call->effect;
    if (!contract || !contract->limits_effects || effect == EFFECT_OWN ||
        (effect == EFFECT_TOOL    ? allows_tool(contract, call->tool)
         : effect == EFFECT_SHELL ? allows_command(contract, is_in_cell, call->object)
         : effect == EFFECT_FETCH ? hosts_allow_url(&contract->network, call->object)
                                  : allows_path(contract, workspace, is_in_cell, call)))
        return (Breach){0};
    const char *quoted = pool_copy(
        pool, call->object, text_valid_length(call->object, strnlen(call->object, LONGEST_QUOTED)));
    return (Breach){
        CLAUSES[effect],
        text_clean(pool,
                   effect == EFFECT_TOOL
                       ? pool_printf(pool, "the tool %s is not allowed", quoted)
                       : pool_printf(pool, "%s may not be used for: %s%s", call->tool, quoted,
                                     effect == EFFECT_SHELL && command_is_compound(call->object)
                                         ? " (no wildcard covers a command with any of ; & | < > ` "
                                           "$( or a line end)"
                                         : "")),
        true};
}

const char *tool_policy_summary(Pool *pool, const ToolCall *call, const char *workspace) {
    const char *object = call->object;
    size_t length = strlen(object);
    if (call->effect == EFFECT_SHELL)
        length = strspn(object, "abcdefghijklmnopqrstuvwxyz0123456789./_-");
    else if (call->effect == EFFECT_FETCH)
        length = 0;
    else if (call->effect == EFFECT_READ || call->effect == EFFECT_WRITE) {
        object = path_normalize(pool, object);
        object = path_within(object, workspace) && !same(object, workspace)
                     ? path_below(object, workspace)
                     : "";
        length = strlen(object);
    }
    return text_clean(pool, pool_copy(pool, object, length < LONGEST_NAME ? length : 0));
}
