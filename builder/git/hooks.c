#include "builder/git/hooks.h"

#include "base/path.h"

#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <unistd.h>

enum { MOST_LINKS = 40 }; /* as many as the kernel follows */

/* The way to one hook or file of settings, walked as the kernel would. */
typedef struct {
    Stage *stage;
    const char *workspace;
    const AgentGit *git;
    const char *at;
    const char *frozen; /* the last path that was, or NULL */
    int links;
    bool has_entered; /* the workspace */
} Way;

/* The workspace's own `.git` has a mount over it anyway. */
void hooks_freeze_path(Stage *stage, const char *workspace, const char *path) {
    if (!path_within(path, workspace) || path_within(path_below(path, workspace), ".git"))
        return;
    const char *showing =
        pool_printf(stage->pool, "%c%s", SHOW_FROZEN, path_below(path, workspace));
    if (!strings_has(&stage->plan.mount_plan, showing))
        VEC_PUSH(stage->pool, &stage->plan.mount_plan, showing);
}

static bool is_within_reach(const Way *way) {
    return path_within(way->at, way->workspace) && !path_within(way->at, way->git->real.common) &&
           !(way->frozen && path_within(way->at, way->frozen));
}

static bool refuse(const Way *way, Error *error) {
    error_set(error, "git in %s takes hooks or settings from %s, which an agent could write",
              way->git->work_tree, way->at);
    return FAIL_ADVISING(error, "Make it a real file or folder of its own, or unset that.");
}

/* The first name off the way to the repository is frozen whole: a hook often runs its neighbours.
 */
static bool guard(Way *way, Error *error) {
    struct stat status;
    way->has_entered |= path_within(way->at, way->workspace);
    if (!is_within_reach(way) || same(way->at, way->workspace) ||
        path_within(way->git->work_tree, way->at) || path_within(way->git->real.common, way->at))
        return true;
    if (lstat(way->at, &status) != 0 || S_ISLNK(status.st_mode))
        return refuse(way, error);
    way->frozen = way->at;
    hooks_freeze_path(way->stage, way->workspace, way->at);
    return true;
}

static bool walk(Pool *pool, Way *way, const char *path, Error *error) {
    const Strings names = strings_split(pool, path, '/');
    way->at = path[0] == '/' ? "/" : way->at;
    EACH (name, names) {
        char *target = pool_alloc(pool, PATH_MAX + 1, 1);
        way->at = path_normalize(pool, path_join(pool, way->at, *name));
        if (!guard(way, error))
            return false;
        if (readlink(way->at, target, PATH_MAX) < 0 || ++way->links > MOST_LINKS)
            continue;
        way->at = path_parent(pool, way->at);
        if (!walk(pool, way, target, error))
            return false;
    }
    return true;
}

static bool freeze(Stage *stage, const char *workspace, const AgentGit *git, const char *path,
                   Error *error) {
    SCOPED_POOL(local);
    Way way = {.stage = stage, .workspace = workspace, .git = git, .at = "/"};
    if (!walk(local, &way, path, error))
        return false;
    /* If the repository were moved, a way that leaves it would lead somewhere else. */
    if (way.has_entered && (way.frozen || way.links > 0 || !path_within(way.at, git->real.common)))
        hooks_freeze_path(stage, workspace, path_join(local, git->work_tree, ".git"));
    return !is_within_reach(&way) || refuse(&way, error);
}

static bool freeze_hooks(Stage *stage, const char *workspace, const AgentGit *git, Error *error) {
    SCOPED_POOL(local);
    Strings names = {0};
    Buf out;
    if (!plumbing_run(local, git, (GitCall){.words = "rev-parse --git-path hooks", .as_user = true},
                      &out, error))
        return false;
    const char *folder =
        path_join(local, git->work_tree, pool_copy(local, out.data, out.size - (out.size > 0)));
    SCOPED_FD int fd = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (fd >= 0 && !folder_list(local, fd, TREE_MOST_NAMES, &names))
        return FAIL_ERRNO(error, "cannot list %s", folder);
    VEC_PUSH(local, &names, ".");
    EACH (name, names)
        if (!freeze(stage, workspace, git, path_join(local, folder, *name), error))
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
    /* Each is "file:ORIGIN", then "KEY\nVALUE". */
    const Strings fields = plumbing_fields(local, &out);
    for (size_t i = 0; i + 1 < fields.count; i += 2) {
        const char *kind = strchr(fields.items[i], ':');
        const char *value = strchr(fields.items[i + 1], '\n');
        const char *origin = path_join(local, git->work_tree, kind ? kind + 1 : "");
        if (value && !freeze(stage, workspace, git,
                             path_join(local, path_parent(local, origin), value + 1), error))
            return false;
    }
    /* It may be a link. */
    return freeze(stage, workspace, git, path_join(local, git->real.common, "config"), error);
}

bool hooks_freeze(Stage *stage, const char *workspace, const AgentGit *git, Error *error) {
    return freeze_hooks(stage, workspace, git, error) &&
           freeze_settings(stage, workspace, git, error);
}
