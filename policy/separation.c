#include "policy/separation.h"

#include "base/path.h"

typedef enum {
    PROTECTED_FILE,
    PROTECTED_FOLDER, /* holds nothing but its own files */
    PROTECTED_HOME,   /* a folder in which other protected places may lie */
} ProtectedKind;

/* A file or folder of the principal's, which no builder may write to. */
typedef struct {
    const char *what;
    const Place *place;
    ProtectedKind kind;
} ProtectedPlace;

typedef VEC(ProtectedPlace) ProtectedPlaces;

static ProtectedPlaces protected_places(Pool *pool, const Project *project) {
    const ProtectedPlace all[] = {
        {"the policy", &project->policy, PROTECTED_FILE},
        /* The intent may be a folder. The builder is shown its files, so nothing may lie in it. */
        {"the intent", &project->intent, PROTECTED_FOLDER},
        {"the contract", &project->contract, PROTECTED_FILE},
        {"the folder of visible checks", &project->public_folder, PROTECTED_FOLDER},
        {"the folder of hidden checks", &project->holdout_folder, PROTECTED_FOLDER},
        {"the ledger", &project->ledger, PROTECTED_FOLDER},
        {"the ledger's remote", &project->remote, PROTECTED_HOME},
        {"the folder of keys", &project->home, PROTECTED_HOME},
        {"the key that WARRANT_MACHINE_KEY names", &project->machine_key, PROTECTED_FILE},
        {"the key that WARRANT_TRUST names", &project->trusted_key, PROTECTED_FILE},
        {"warrant's cache", &project->cache, PROTECTED_FOLDER}};
    ProtectedPlaces places = {0};
    for (size_t i = 0; i < LENGTH(all); i++)
        if (all[i].place->real)
            VEC_PUSH(pool, &places, all[i]);
    return places;
}

static bool check_nothing_inside(const ProtectedPlace *outer, const ProtectedPlaces *places,
                                 Error *error) {
    if (outer->kind != PROTECTED_FOLDER)
        return true;
    EACH (inner, *places)
        if (inner != outer && path_within(inner->place->real, outer->place->real))
            return FAIL(error, "%s (%s) lies inside %s (%s); keep them apart", inner->what,
                        inner->place->real, outer->what, outer->place->real);
    return true;
}

/* The first mount that lies in the protected place or is the project's root; or NULL. */
static const Mount *find_exposing_mount(const Project *project, const Mounts *mounts,
                                        const ProtectedPlace *protected) {
    EACH (mount, *mounts) {
        const bool is_root = project->root && same(mount->place.real, project->root);
        if (is_root || path_within(mount->place.real, protected->place->real))
            return mount;
    }
    return NULL;
}

bool separation_check_layout(const Project *project, Error *error) {
    SCOPED_POOL(local);
    const ProtectedPlaces places = protected_places(local, project);
    EACH (protected, places) {
        if (!check_nothing_inside(protected, &places, error))
            return false;
        const Mount *mount = find_exposing_mount(project, &project->mounts, protected);
        if (mount)
            return FAIL(error, "the sandbox mount %s would show the control side to every cell",
                        mount->place.named);
        mount = find_exposing_mount(project, &project->agent_mounts, protected);
        if (mount)
            return FAIL(error, "the builder's mount %s would show the control side to the agent",
                        mount->place.named);
    }

    EACH (folder, project->agent_folders)
        if (!separation_check(project, folder->place.real, error))
            return FAIL_WITHIN(error, "builder.writable makes %s a part of the workspace",
                               folder->place.named);
    return true;
}

static bool refuse_in_workspace(const char *what, const char *path, const char *workspace,
                                Error *error) {
    error_set(error, "%s (%s) lies in the workspace %s, or is reached through it", what, path,
              workspace);
    error_set_advice(error, "The builder can write there. Keep the control side, the keys and the "
                            "sandbox's mounts outside the workspace.");
    return false;
}

bool separation_check(const Project *project, const char *workspace, Error *error) {
    SCOPED_POOL(local);
    const ProtectedPlaces places = protected_places(local, project);
    EACH (protected, places) {
        if (path_crosses(protected->place->named, workspace))
            return refuse_in_workspace(protected->what, protected->place->named, workspace, error);
        if (protected->kind != PROTECTED_FILE && path_within(workspace, protected->place->real))
            return FAIL(error, "the workspace %s lies inside %s (%s), where no builder may write",
                        workspace, protected->what, protected->place->real);
    }

    /* A manifest can itself be a link that leads into the workspace. */
    const char *const manifests[] = {path_join(local, project->public_folder.real, MANIFEST_FILE),
                                     path_join(local, project->holdout_folder.real, MANIFEST_FILE)};
    for (size_t i = 0; i < LENGTH(manifests); i++)
        if (path_crosses(manifests[i], workspace))
            return refuse_in_workspace("a " MANIFEST_FILE, manifests[i], workspace, error);
    EACH (mount, project->mounts)
        if (path_crosses(mount->place.named, workspace))
            return refuse_in_workspace("a sandbox mount", mount->place.named, workspace, error);

    /* If the path to one of the agent's folders went through the workspace, the builder could put a
     * link there, and have any of the principal's files mounted in its place. */
    const Mounts *const lists[] = {&project->agent_mounts, &project->agent_folders};
    for (size_t i = 0; i < LENGTH(lists); i++)
        EACH (mount, *lists[i])
            if (!same(mount->place.real, workspace) && path_crosses(mount->place.named, workspace))
                return refuse_in_workspace("a folder of the builder's cell", mount->place.named,
                                           workspace, error);
    return true;
}

bool separation_check_output(const Project *project, const char *path, Error *error) {
    SCOPED_POOL(local);
    const ProtectedPlaces places = protected_places(local, project);
    EACH (protected, places)
        if (path_within(path, protected->place->real))
            return FAIL(error, "writing %s would change %s", path, protected->what);
    return true;
}

Strings separation_private_paths(Pool *pool, const Project *project) {
    Strings paths = {0};
    const ProtectedPlaces places = protected_places(pool, project);
    if (project->root)
        VEC_PUSH(pool, &paths, project->root);
    EACH (protected, places)
        VEC_PUSH(pool, &paths, protected->place->real);
    /* A control that is known to be good is a solution that a builder could copy. */
    EACH (control, project->controls)
        VEC_PUSH(pool, &paths, control->real);
    return paths;
}
