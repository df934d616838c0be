#include "policy/separation.h"

#include "base/path.h"

typedef enum {
    MEMBER_FILE,
    MEMBER_FOLDER, /* holds nothing but its own files */
    MEMBER_HOME,   /* a folder in which others of these may lie */
} MemberKind;

typedef struct {
    const char *what;
    const Place *place;
    MemberKind kind;
} RegisteredKey;

typedef VEC(RegisteredKey) Members;

static Members members_of(Pool *pool, const Project *project) {
    const RegisteredKey all[] = {
        {"the policy", &project->policy, MEMBER_FILE},
        /* It may be a folder, whose files the builder is shown. */
        {"the intent", &project->intent, MEMBER_FOLDER},
        {"the contract", &project->contract, MEMBER_FILE},
        {"the folder of visible checks", &project->public_folder, MEMBER_FOLDER},
        {"the folder of hidden checks", &project->holdout_folder, MEMBER_FOLDER},
        {"the ledger", &project->ledger, MEMBER_FOLDER},
        {"the ledger's remote", &project->remote, MEMBER_HOME},
        {"the folder of keys", &project->home, MEMBER_HOME},
        {"the key that WARRANT_MACHINE_KEY names", &project->machine_key, MEMBER_FILE},
        {"the key that WARRANT_TRUST names", &project->trusted_key, MEMBER_FILE},
        {"warrant's cache", &project->cache, MEMBER_FOLDER}};
    Members members = {0};
    for (size_t i = 0; i < LENGTH(all); i++)
        if (all[i].place->real)
            VEC_PUSH(pool, &members, all[i]);
    return members;
}

bool separation_check_layout(const Project *project, Error *error) {
    SCOPED_POOL(local);
    const Members members = members_of(local, project);
    const Mounts *const lists[] = {&project->mounts, &project->agent_mounts};
    EACH (outer, members) {
        EACH (inner, members)
            if (outer != inner && outer->kind == MEMBER_FOLDER &&
                path_within(inner->place->real, outer->place->real))
                return FAIL(error, "%s (%s) lies inside %s (%s); keep them apart", inner->what,
                            inner->place->real, outer->what, outer->place->real);
        for (size_t i = 0; i < LENGTH(lists); i++)
            EACH (mount, *lists[i])
                if (path_within(mount->place.real, outer->place->real) ||
                    (project->root && same(mount->place.real, project->root)))
                    return FAIL(error, "the %s mount %s would show the control side to %s",
                                i == 0 ? "sandbox" : "builder's", mount->place.named,
                                i == 0 ? "every cell" : "the agent");
    }
    EACH (folder, project->agent_folders)
        if (!separation_check(project, folder->place.real, error))
            return FAIL_WITHIN(error, "builder.writable makes %s a part of the workspace",
                               folder->place.named);
    return true;
}

static bool refuse(const char *what, const char *path, const char *workspace, Error *error) {
    error_set(error, "%s (%s) lies in the workspace %s, or is reached through it", what, path,
              workspace);
    error_set_advice(error, "The builder can write there. Keep the control side, the keys and the "
                            "sandbox's mounts outside the workspace.");
    return false;
}

bool separation_check(const Project *project, const char *workspace, Error *error) {
    SCOPED_POOL(local);
    const Members members = members_of(local, project);
    EACH (member, members) {
        if (path_crosses(member->place->named, workspace))
            return refuse(member->what, member->place->named, workspace, error);
        if (member->kind != MEMBER_FILE && path_within(workspace, member->place->real))
            return FAIL(error, "the workspace %s lies inside %s (%s), where no builder may write",
                        workspace, member->what, member->place->real);
    }
    const char *const manifests[] = {path_join(local, project->public_folder.real, MANIFEST_FILE),
                                     path_join(local, project->holdout_folder.real, MANIFEST_FILE)};
    for (size_t i = 0; i < LENGTH(manifests); i++)
        if (path_crosses(manifests[i], workspace))
            return refuse("a " MANIFEST_FILE, manifests[i], workspace, error);
    EACH (mount, project->mounts)
        if (path_crosses(mount->place.named, workspace))
            return refuse("a sandbox mount", mount->place.named, workspace, error);
    /* A link on the way to one of these could be turned toward anything of the principal's. */
    const Mounts *const lists[] = {&project->agent_mounts, &project->agent_folders};
    for (size_t i = 0; i < LENGTH(lists); i++)
        EACH (mount, *lists[i])
            if (!same(mount->place.real, workspace) && path_crosses(mount->place.named, workspace))
                return refuse("a folder of the builder's cell", mount->place.named, workspace,
                              error);
    return true;
}

bool separation_check_output(const Project *project, const char *path, Error *error) {
    SCOPED_POOL(local);
    const Members members = members_of(local, project);
    EACH (member, members)
        if (path_within(path, member->place->real))
            return FAIL(error, "writing %s would change %s", path, member->what);
    return true;
}

Strings separation_private_paths(Pool *pool, const Project *project) {
    Strings paths = {0};
    const Members members = members_of(pool, project);
    if (project->root)
        VEC_PUSH(pool, &paths, project->root);
    EACH (member, members)
        VEC_PUSH(pool, &paths, member->place->real);
    /* A good one is the answer. */
    EACH (control, project->controls)
        VEC_PUSH(pool, &paths, control->real);
    return paths;
}
