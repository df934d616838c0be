#include "builder/cell/command_files.h"

#include "base/path.h"
#include "examiner/sandbox/staging_root.h"
#include "policy/separation.h"

#include <string.h>
#include <sys/stat.h>

static bool is_plain_file(const char *path) {
    struct stat status;
    return stat(path, &status) == 0 && S_ISREG(status.st_mode);
}

static bool is_in_cell(const SandboxPlan *plan, const char *path) {
    EACH (mount, plan->mounts)
        if (path_within(path, mount->target))
            return true;
    EACH (live, plan->live)
        if (path_within(path, live->mount.target))
            return true;
    return staging_root_has_system_path(path);
}

/* A builder could turn a link on such a path toward any file of the principal's. */
static bool can_builder_redirect(const Stage *stage, const char *path) {
    const Place *usual = &stage->project->workspace;
    EACH (live, stage->plan.live)
        if (path_crosses(path, live->mount.source))
            return true;
    return usual->named && path_crosses(path, usual->real);
}

/* The control folder, keys or cache that hold this resolved path, or NULL. */
static const char *private_place_of(Pool *pool, const Project *project, const char *real) {
    const Strings places = separation_private_paths(pool, project);
    EACH (place, places)
        if (path_within(real, *place))
            return *place;
    return NULL;
}

/* The file that `word` names for the user, or NULL if there is none or the agent finds it as it is.
 * The agent starts in the workspace, but the user may have typed the path from the current folder.
 */
static const char *file_meant(Pool *pool, const Stage *stage, const char *workspace,
                              const char *word) {
    const char *from_workspace = path_normalize(pool, path_join(pool, workspace, word));
    const char *here = NULL;
    Error no_folder;
    if (file_exists(from_workspace) && is_in_cell(&stage->plan, from_workspace))
        return NULL;
    if (path_resolve(pool, ".", &here, &no_folder)) {
        const char *from_here = path_normalize(pool, path_join(pool, here, word));
        if (is_plain_file(from_here))
            return from_here;
    }
    return is_plain_file(from_workspace) ? from_workspace : NULL;
}

static bool show_file(Stage *stage, const char **path, Error *error) {
    Pool *pool = stage->pool;
    const char *real = NULL;
    if (!path_resolve(pool, *path, &real, error))
        return false;
    if (!is_in_cell(&stage->plan, real)) {
        const char *place = private_place_of(pool, stage->project, real);
        if (place) {
            error_set(error, "the program %s lies in %s, which is kept from every agent", real,
                      place);
            return FAIL_ADVISING(error, "Move it out of the control side, the keys and the cache.");
        }
        VEC_PUSH(pool, &stage->plan.mounts, (SandboxMount){real, real, ""});
    }
    *path = real;
    return true;
}

bool command_files_show_program(Stage *stage, const char *workspace, Strings *command,
                                Error *error) {
    Pool *pool = stage->pool;
    Strings words = {0};
    if (!strchr(command->items[0], '/'))
        return true;
    const char *path = file_meant(pool, stage, workspace, command->items[0]);
    if (!path)
        return true;
    const bool is_to_be_shown =
        !is_in_cell(&stage->plan, path) && !can_builder_redirect(stage, path);
    if (is_to_be_shown && !show_file(stage, &path, error))
        return false;
    VEC_PUSH(pool, &words, path);
    for (size_t i = 1; i < command->count; i++)
        VEC_PUSH(pool, &words, command->items[i]);
    *command = words;
    return true;
}

static const char *cure_for(Pool *pool, const Stage *stage, const char *path) {
    const char *real = NULL;
    Error unresolved;
    if (is_in_cell(&stage->plan, path))
        return "The agent starts in the workspace, so give that whole path.";
    const bool is_resolved = path_resolve(pool, path, &real, &unresolved);
    if (is_resolved && private_place_of(pool, stage->project, real))
        return "No agent is shown the control side or the keys, so keep it elsewhere.";
    return "Add that path to builder.mounts in " POLICY_FILE ", and run `warrant approve`.";
}

Strings command_files_lacking(Pool *pool, const Stage *stage, const char *workspace,
                              const Strings *command) {
    Strings sentences = {0};
    for (size_t i = 1; i < command->count; i++) {
        const char *path = file_meant(pool, stage, workspace, command->items[i]);
        if (path)
            VEC_PUSH(pool, &sentences,
                     pool_printf(pool, "An argument names %s, which the agent will not find. %s",
                                 path, cure_for(pool, stage, path)));
    }
    return sentences;
}
