#include "policy/separation.h"

#include "base/path.h"

typedef enum {
    PART_FILE,
    PART_FOLDER, /* holds nothing but its own files */
    PART_HOME,   /* likewise, except that the cache may lie in it */
} PartKind;

typedef struct {
    const char *what;
    const Place *place;
    PartKind kind;
} Part;

typedef VEC(Part) Parts;

static Parts parts_of(Pool *pool, const Project *project) {
    const Part all[] = {{"the policy", &project->policy, PART_FILE},
                        {"the intent", &project->intent, PART_FILE},
                        {"the folder of visible checks", &project->public_folder, PART_FOLDER},
                        {"the folder of hidden checks", &project->holdout_folder, PART_FOLDER},
                        {"the ledger", &project->ledger, PART_FOLDER},
                        {"the folder of keys", &project->home, PART_HOME},
                        {"warrant's cache", &project->cache, PART_FOLDER}};
    Parts parts = {0};
    for (size_t i = 0; i < LENGTH(all); i++)
        if (all[i].place->real)
            VEC_PUSH(pool, &parts, all[i]);
    return parts;
}

bool separation_check_layout(const Project *project, Error *error) {
    SCOPED_POOL(local);
    const Parts parts = parts_of(local, project);
    EACH (outer, parts) {
        EACH (inner, parts)
            if (outer != inner && outer->kind == PART_FOLDER &&
                path_within(inner->place->real, outer->place->real))
                return FAIL(error, "%s (%s) lies inside %s (%s); keep them apart", inner->what,
                            inner->place->real, outer->what, outer->place->real);
        EACH (mount, project->mounts)
            if (path_within(mount->place.real, outer->place->real) ||
                same(mount->place.real, project->root))
                return FAIL(error, "the sandbox mount %s would show the control side to every cell",
                            mount->place.named);
    }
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
    const Parts parts = parts_of(local, project);
    EACH (part, parts) {
        if (path_crosses(part->place->named, workspace))
            return refuse(part->what, part->place->named, workspace, error);
        if (part->kind != PART_FILE && path_within(workspace, part->place->real))
            return FAIL(error, "the workspace %s lies inside %s (%s), where no builder may write",
                        workspace, part->what, part->place->real);
    }
    const char *const manifests[] = {path_join(local, project->public_folder.real, MANIFEST_FILE),
                                     path_join(local, project->holdout_folder.real, MANIFEST_FILE)};
    for (size_t i = 0; i < LENGTH(manifests); i++)
        if (path_crosses(manifests[i], workspace))
            return refuse("a manifest of checks", manifests[i], workspace, error);
    EACH (mount, project->mounts)
        if (path_crosses(mount->place.named, workspace))
            return refuse("a sandbox mount", mount->place.named, workspace, error);
    return true;
}

bool separation_check_output(const Project *project, const char *path, Error *error) {
    SCOPED_POOL(local);
    const Parts parts = parts_of(local, project);
    EACH (part, parts)
        if (path_within(path, part->place->real))
            return FAIL(error, "writing %s would change %s", path, part->what);
    return true;
}

Strings separation_private_paths(Pool *pool, const Project *project) {
    Strings paths = {0};
    const Parts parts = parts_of(pool, project);
    if (project->root)
        VEC_PUSH(pool, &paths, project->root);
    EACH (part, parts)
        VEC_PUSH(pool, &paths, part->place->real);
    return paths;
}
