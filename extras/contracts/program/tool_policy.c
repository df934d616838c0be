#include "extras/contracts/program/tool_policy.h"

#include "base/path.h"
#include "base/text.h"
#include "examiner/sandbox/paths.h"
#include "extras/contracts/lib/format/command.h"
#include "extras/contracts/lib/format/glob.h"
#include "extras/contracts/lib/format/glob_reach.h"
#include "policy/url_patterns.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/openat2.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { LONGEST_QUOTED = 200 };

static int open_within(int root, const char *path, uint64_t flags) {
    const struct open_how how = {.flags = O_PATH | O_CLOEXEC | flags, .resolve = RESOLVE_BENEATH};
    return (int)syscall(SYS_openat2, root, path, &how, sizeof how);
}

/* NULL if the path lies outside the workspace. */
static const char *relative_to(const char *workspace, const char *path) {
    if (same(path, workspace))
        return ".";
    if (!path_within(path, workspace))
        return NULL;
    return path_below(path, workspace);
}

/* The path in the workspace, with links followed; NULL if it lies outside, or a link leads nowhere.
 * The walk never leaves the workspace, so it tells nothing of what else there is on this machine.
 */
static const char *locate(Pool *pool, const char *workspace, const char *path) {
    SCOPED_FD int root = open(workspace, O_PATH | O_DIRECTORY | O_CLOEXEC);
    char real[PATH_MAX + 1] = {0};
    if (root < 0 || !path_within(path, workspace) || strlen(path) >= PATH_MAX)
        return NULL;

    /* A file that is to be written may not exist yet, so we resolve the longest part that does. */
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
        if (fd < 0)
            return NULL;
        if (readlink(pool_printf(local, "/proc/self/fd/%d", fd), real, PATH_MAX) <= 0)
            return NULL;
        path = path_normalize(pool, pool_printf(local, "%s%s", real, below + end));
        return relative_to(workspace, path);
    }
    return NULL;
}

static bool allows_place(const Contract *contract, const char *path, bool is_in_cell,
                         const ToolCall *call) {
    if (!path)
        return false;
    /* In a cell the mounts let a search find only what may be read. */
    if (is_in_cell && call->is_search)
        return true;
    if (contract_allows_write(contract, path))
        return true;
    if (call->effect == EFFECT_READ && contract_allows_read(contract, path))
        return true;
    if (!call->is_search)
        return false;
    return glob_reach(&contract->read, path).all || glob_reach(&contract->write, path).all;
}

static bool names_outside(const Strings *patterns, const char *path) {
    EACH (pattern, *patterns)
        if (**pattern == '/' && globs_match(&(Strings){pattern, 1, 1}, path))
            return true;
    return false;
}

static bool allows_path(const Contract *contract, const char *workspace, bool is_in_cell,
                        const ToolCall *call) {
    SCOPED_POOL(local);
    const char *plain = path_normalize(local, call->object);
    if (is_in_cell && (path_within(plain, CELL_OWN "/given") || path_within(plain, AGENT_OWN)))
        return true;
    if (!path_within(plain, workspace))
        return names_outside(&contract->write, plain) ||
               (call->effect == EFFECT_READ && names_outside(&contract->read, plain));

    /* Some tools resolve ".." in the path's text, and others after they have followed its links.
     * The two can lead to different files, so both must be allowed. */
    return allows_place(contract, locate(local, workspace, plain), is_in_cell, call) &&
           allows_place(contract, locate(local, workspace, call->object), is_in_cell, call);
}

/* The command without its quoted parts and without a final "2>&1". If a quoted part might not be
 * inert, as with "$", "`" or a backslash, it is the whole command. */
static const char *without_quoted(Pool *pool, const char *command) {
    Buf rest = buf_new(pool);
    char quote = '\0';
    for (const char *at = command; *at; at++) {
        if (quote == '\0' && same(at, " 2>&1"))
            break;
        if (*at == '\\' && quote != '\'')
            return command;
        if (*at == quote)
            quote = '\0';
        else if (quote == '\0' && strchr("'\"", *at))
            quote = *at;
        else if (quote == '\0')
            buf_add(&rest, at, 1);
    }
    if (quote != '\0' || strpbrk(command, "$`"))
        return command;
    return rest.data;
}

/* In a cell one plain `warrant` command is always allowed, since it can only ask as the builder. */
static bool allows_command(const Contract *contract, bool is_in_cell, const char *command) {
    SCOPED_POOL(local);
    if (contract_allows_command(contract, command))
        return true;
    if (!is_in_cell || !starts_with(command, "warrant ") || strchr(command, '#'))
        return false;
    const char *own = "warrant *";
    const Contract ours = {.limits_effects = true, .commands = {&own, 1, 1}};
    return contract_allows_command(&ours, without_quoted(local, command));
}

/* Claude Code calls a server's tool "mcp__SERVER__TOOL". */
static bool allows_tool(const Contract *contract, const char *tool) {
    if (contract_allows_tool(contract, tool))
        return true;
    if (!starts_with(tool, "mcp__"))
        return false;
    const char *separator = strstr(tool + strlen("mcp__"), "__");
    return separator && contract_allows_tool(contract, separator + strlen("__"));
}

static bool allows_call(const Contract *contract, const char *workspace, bool is_in_cell,
                        const ToolCall *call) {
    switch (call->effect) {
    case EFFECT_OWN:
        return true;
    case EFFECT_TOOL:
        return allows_tool(contract, call->tool);
    case EFFECT_SHELL:
        return allows_command(contract, is_in_cell, call->object);
    case EFFECT_FETCH:
        return hosts_allow_url(&contract->network, call->object);
    default:
        return allows_path(contract, workspace, is_in_cell, call);
    }
}

static const char *denial_text(Pool *pool, const ToolCall *call) {
    const size_t length = text_valid_length(call->object, strnlen(call->object, LONGEST_QUOTED));
    const char *quoted = pool_copy(pool, call->object, length);
    if (call->effect == EFFECT_TOOL)
        return pool_printf(pool, "the tool %s is not allowed", quoted);
    const char *hint = "";
    if (call->effect == EFFECT_SHELL && command_is_compound(call->object))
        hint = " (no wildcard covers a command with any of ; & | < > ` $( or a line end)";
    return pool_printf(pool, "%s may not be used for: %s%s", call->tool, quoted, hint);
}

Breach tool_policy_judge(Pool *pool, const Contract *contract, const char *workspace,
                         bool is_in_cell, const ToolCall *call) {
    static const char *const CLAUSES[] = {[EFFECT_TOOL] = "tools",
                                          [EFFECT_SHELL] = "shell",
                                          [EFFECT_READ] = "filesystem.read",
                                          [EFFECT_WRITE] = "filesystem.write",
                                          [EFFECT_FETCH] = "network"};
    if (!contract->limits_effects || allows_call(contract, workspace, is_in_cell, call))
        return (Breach){0};
    return (Breach){.clause = CLAUSES[call->effect],
                    .message = text_clean(pool, denial_text(pool, call)),
                    .is_blocking = true};
}
