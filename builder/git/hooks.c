#include "builder/git/hooks.h"

#include "base/path.h"

#include <fcntl.h>
#include <string.h>

/* The whole of its top folder, since a hook often runs its neighbours, and since a folder above a
 * mount could be renamed. */
static bool freeze(Stage *stage, const AgentGit *git, const char *named, Error *error) {
    Pool *pool = stage->pool;
    const char *paths[] = {path_normalize(pool, named), NULL};
    if (!path_resolve(pool, named, &paths[1], error))
        return false;
    for (size_t i = 0; i < LENGTH(paths); i++) {
        const char *below =
            path_within(paths[i], git->workspace) ? path_below(paths[i], git->workspace) : ".git";
        const char *top =
            same(paths[i], git->workspace) ? "." : pool_copy(pool, below, strcspn(below, "/"));
        struct stat status;
        if (same(top, ".git"))
            continue;
        if (same(top, ".") || lstat(path_join(pool, git->workspace, top), &status) != 0 ||
            S_ISLNK(status.st_mode))
            return FAIL(error,
                        "git takes hooks or settings from %s, which an agent could write; make it "
                        "a real file or folder of its own, or unset that",
                        paths[i]);
        VEC_PUSH(pool, &stage->plan.showings, pool_printf(pool, "%c%s", SHOW_FROZEN, top));
    }
    return true;
}

/* The user's own settings are asked too, so these two commands get our environment. */
static bool ask_with_settings(Pool *pool, const AgentGit *git, const char *words, Buf *out,
                              Error *error) {
    Launch launch = {.program = "git", .words = strings_split(pool, "git -C . --git-dir .", ' ')};
    const Strings given = strings_split(pool, words, ' ');
    Exit exit;
    launch.words.items[2] = git->workspace;
    launch.words.items[4] = git->real.own;
    EACH (word, given)
        VEC_PUSH(pool, &launch.words, *word);
    if (!process_run(pool, &launch, &exit, error))
        return false;
    *out = exit.out;
    return exit.status <= 1 || FAIL(error, "git, in %s: %s", git->workspace, exit.err.data);
}

bool hooks_freeze(Stage *stage, const AgentGit *git, Error *error) {
    SCOPED_POOL(local);
    Strings names = {0};
    Buf hooks;
    Buf includes;
    if (!ask_with_settings(local, git, "rev-parse --git-path hooks", &hooks, error) ||
        !ask_with_settings(
            local, git,
            "config -z --show-origin --type=path --get-regexp ^include(if\\..*)?\\.path$",
            &includes, error))
        return false;
    const char *folder =
        path_join(local, git->workspace, pool_copy(local, hooks.data, strcspn(hooks.data, "\n")));
    SCOPED_FD int fd = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (!freeze(stage, git, folder, error) ||
        (fd >= 0 && !folder_list(local, fd, TREE_MOST_NAMES, &names) &&
         !FAIL_ERRNO(error, "cannot list %s", folder)))
        return false;
    EACH (name, names)
        if (!freeze(stage, git, path_join(local, folder, *name), error))
            return false;
    /* Each is "file:ORIGIN", then "KEY\nVALUE". */
    for (const char *at = includes.data; at < includes.data + includes.size;) {
        const char *origin =
            path_join(local, git->workspace, at + (starts_with(at, "file:") ? strlen("file:") : 0));
        at += strlen(at) + 1;
        const char *value = at < includes.data + includes.size ? strchr(at, '\n') : NULL;
        if (!value)
            break;
        if (!freeze(stage, git, path_join(local, path_parent(local, origin), value + 1), error))
            return false;
        at += strlen(at) + 1;
    }
    return true;
}
