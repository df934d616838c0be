#include "examiner/source/submodules.h"

#include "base/path.h"

#include <fcntl.h>

enum { MOST_PLACES = 10000 };

static int open_folder(const char *real) {
    SCOPED_FD int root = open("/", O_PATH | O_CLOEXEC);
    return fd_open_beneath(root, real + 1, O_RDONLY | O_DIRECTORY);
}

static bool is_git_folder(const char *real) {
    SCOPED_POOL(local);
    SCOPED_FD int objects = open_folder(path_join(local, real, "objects"));
    return objects >= 0 && file_exists(path_join(local, real, "HEAD"));
}

static void add_children(Pool *pool, const char *real, Strings *places) {
    SCOPED_POOL(local);
    SCOPED_FD int folder = open_folder(real);
    Strings names = {0};
    if (folder < 0 || !folder_list(local, folder, MOST_PLACES, &names))
        return;
    EACH (name, names)
        if (places->count < MOST_PLACES)
            VEC_PUSH(pool, places, path_join(pool, real, *name));
}

Submodules submodules_find(Pool *pool, const Repository *repository, const Strings *paths) {
    Submodules modules = {0};
    Strings places = {0};
    VEC_PUSH(pool, &places, repository->common);
    EACH (path, *paths) {
        const char *dot_git = pool_printf(pool, "%s/%s/.git", repository->top, *path);
        if (!is_git_folder(dot_git))
            continue;
        VEC_PUSH(pool, &places, dot_git);
        VEC_PUSH(pool, &modules.embedded, dot_git);
    }
    /* A linked work tree keeps its submodules in its own git folder. */
    if (!same(repository->own, repository->common))
        add_children(pool, path_join(pool, repository->own, "modules"), &places);

    /* A submodule's name can contain slashes, so we descend through plain folders until we reach a
     * repository. That can have submodules of its own. */
    for (size_t i = 0; i < places.count; i++) {
        const char *place = places.items[i];
        const bool is_repository = i == 0 || is_git_folder(place);
        if (is_repository) {
            VEC_PUSH(pool, &modules.folders, place);
            add_children(pool, path_join(pool, place, "modules"), &places);
        } else {
            add_children(pool, place, &places);
        }
    }
    return modules;
}
