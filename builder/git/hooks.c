#include "builder/git/hooks.h"

#include "base/path.h"

#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <unistd.h>

enum { MOST_LINKS = 40 }; /* as many as the kernel follows */

/* Follows the path of one hook or file of settings name by name, as the kernel would. Every name on
 * the path matters, since an agent that could replace one could make the path lead elsewhere. */
typedef struct {
    Stage *stage;
    const char *workspace;
    const AgentGit *git;
    const char *at;     /* how far the walk has come */
    const char *frozen; /* the path that this walk last made read-only, or NULL */
    int links;          /* how many it has followed */
    bool has_entered_workspace;
} PathWalk;

void hooks_freeze_path(Stage *stage, const char *workspace, const char *path) {
    if (!path_within(path, workspace))
        return;
    /* The workspace's own `.git` has a mount over it anyway. */
    if (path_within(path_below(path, workspace), ".git"))
        return;

    const char *mount = pool_printf(stage->pool, "%c%s", SHOW_FROZEN, path_below(path, workspace));
    if (!strings_has(&stage->plan.mount_plan, mount))
        VEC_PUSH(stage->pool, &stage->plan.mount_plan, mount);
}

static bool is_writable_by_agent(const PathWalk *walk) {
    const bool is_frozen = walk->frozen && path_within(walk->at, walk->frozen);
    const bool is_in_repository = path_within(walk->at, walk->git->real.common);
    return path_within(walk->at, walk->workspace) && !is_in_repository && !is_frozen;
}

static bool refuse(const PathWalk *walk, Error *error) {
    error_set(error, "git in %s takes hooks or settings from %s, which an agent could write",
              walk->git->work_tree, walk->at);
    return FAIL_ADVISING(error, "Make it a real file or folder of its own, or unset that.");
}

/* Whether the walk is at the workspace, or at a folder on the path to the repository. The agent
 * must be able to write in those. */
static bool is_above_repository(const PathWalk *walk) {
    return same(walk->at, walk->workspace) || path_within(walk->git->work_tree, walk->at) ||
           path_within(walk->git->real.common, walk->at);
}

/* The first name that branches off the path to the repository is frozen with all that lies under
 * it, because a hook often runs the files beside it. */
static bool protect_step(PathWalk *walk, Error *error) {
    struct stat status;
    if (path_within(walk->at, walk->workspace))
        walk->has_entered_workspace = true;
    if (!is_writable_by_agent(walk) || is_above_repository(walk))
        return true;

    if (lstat(walk->at, &status) != 0 || S_ISLNK(status.st_mode))
        return refuse(walk, error);
    walk->frozen = walk->at;
    hooks_freeze_path(walk->stage, walk->workspace, walk->at);
    return true;
}

static bool follow(Pool *pool, PathWalk *walk, const char *path, Error *error) {
    const Strings names = strings_split(pool, path, '/');
    if (path[0] == '/')
        walk->at = "/";
    EACH (name, names) {
        char *target = pool_alloc(pool, PATH_MAX + 1, 1);
        walk->at = path_normalize(pool, path_join(pool, walk->at, *name));
        if (!protect_step(walk, error))
            return false;
        const bool is_link = readlink(walk->at, target, PATH_MAX) >= 0;
        if (!is_link)
            continue;

        walk->links++;
        if (walk->links > MOST_LINKS)
            continue;
        walk->at = path_parent(pool, walk->at);
        if (!follow(pool, walk, target, error))
            return false;
    }
    return true;
}

static bool freeze_target(Stage *stage, const char *workspace, const AgentGit *git,
                          const char *path, Error *error) {
    SCOPED_POOL(local);
    PathWalk walk = {.stage = stage, .workspace = workspace, .git = git, .at = "/"};
    if (!follow(local, &walk, path, error))
        return false;

    /* If the agent moved the repository, a path that leaves its git folder would lead somewhere
     * else. Freezing `.git` keeps the repository in its place. */
    const bool may_leave_git_folder =
        walk.frozen || walk.links > 0 || !path_within(walk.at, git->real.common);
    if (walk.has_entered_workspace && may_leave_git_folder)
        hooks_freeze_path(stage, workspace, path_join(local, git->work_tree, ".git"));
    if (is_writable_by_agent(&walk))
        return refuse(&walk, error);
    return true;
}

static bool freeze_hooks(Stage *stage, const char *workspace, const AgentGit *git, Error *error) {
    SCOPED_POOL(local);
    const GitCall call = {.words = "rev-parse --git-path hooks", .as_user = true};
    Buf out;
    if (!plumbing_run(local, git, call, &out, error))
        return false;
    if (out.size > 0)
        buf_set_size(&out, out.size - 1); /* the newline */
    const char *folder = path_join(local, git->work_tree, out.data);

    /* Each hook is followed as well as the folder, since a hook may be a link. */
    Strings names = {0};
    SCOPED_FD int fd = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (fd >= 0 && !folder_list(local, fd, TREE_MOST_NAMES, &names))
        return FAIL_ERRNO(error, "cannot list %s", folder);
    VEC_PUSH(local, &names, ".");
    EACH (name, names)
        if (!freeze_target(stage, workspace, git, path_join(local, folder, *name), error))
            return false;
    return true;
}

static bool freeze_settings(Stage *stage, const char *workspace, const AgentGit *git,
                            Error *error) {
    SCOPED_POOL(local);
    const GitCall call = {
        .words = "config -z --show-origin --type=path --get-regexp ^include(if\\..*)?\\.path$",
        .as_user = true,
        .may_find_none = true};
    Buf out;
    if (!plumbing_run(local, git, call, &out, error))
        return false;

    /* The fields come in pairs: "file:ORIGIN" and "KEY\nVALUE". */
    const Strings fields = plumbing_fields(local, &out);
    for (size_t i = 0; i + 1 < fields.count; i += 2) {
        const char *colon = strchr(fields.items[i], ':');
        const char *newline = strchr(fields.items[i + 1], '\n');
        if (!newline)
            continue;
        /* A relative include starts from the folder of the file that has it. */
        const char *origin = path_join(local, git->work_tree, colon ? colon + 1 : "");
        const char *included = path_join(local, path_parent(local, origin), newline + 1);
        if (!freeze_target(stage, workspace, git, included, error))
            return false;
    }
    /* The repository's own file of settings may be a link into the work tree. */
    return freeze_target(stage, workspace, git, path_join(local, git->real.common, "config"),
                         error);
}

bool hooks_freeze(Stage *stage, const char *workspace, const AgentGit *git, Error *error) {
    if (!freeze_hooks(stage, workspace, git, error))
        return false;
    return freeze_settings(stage, workspace, git, error);
}
