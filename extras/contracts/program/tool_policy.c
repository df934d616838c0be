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
            (glob_reach(&contract->read, path).all || glob_reach(&contract->write, path).all));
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

Breach tool_policy_judge(Pool *pool, const Contract *contract, const char *workspace,
                         bool is_in_cell, const ToolCall *call) {
    static const char *const CLAUSES[] = {[EFFECT_TOOL] = "tools",
                                          [EFFECT_SHELL] = "shell",
                                          [EFFECT_READ] = "filesystem.read",
                                          [EFFECT_WRITE] = "filesystem.write",
                                          [EFFECT_FETCH] = "network"};
    const Effect effect = call->effect;
    if (!contract->limits_effects || effect == EFFECT_OWN ||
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
