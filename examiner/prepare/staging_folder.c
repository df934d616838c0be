#include "examiner/prepare/staging_folder.h"

#include "base/path.h"
#include "base/temp_folder.h"
#include "examiner/prepare/tool_wrappers.h"
#include "examiner/sandbox/paths.h"
#include "policy/separation.h"

#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <unistd.h>

#define FILES "/files"

static bool is_the_cells_own(const char *target) {
    return same(target, "/") || same(target, "/tmp") || same(target, "/etc") ||
           path_within(target, "/proc") || path_within(target, "/dev") ||
           path_within(target, CELL_OWN);
}

static bool check_mount(const Policy *policy, const char *section, const char *key,
                        const Mount *mount, Error *error) {
    SCOPED_POOL(local);
    key = mount->on_path ? "path" : key;
    const Node *node = yaml_member(yaml_member(policy->source, section), key);
    const char *target = path_normalize(local, mount->place.named);
    if (access(mount->place.real, F_OK) != 0)
        return FAIL_ERRNO(error, "%s:%zu: %s: %s", policy->file, node->line, key, target);
    if (is_the_cells_own(target) || is_the_cells_own(mount->place.real))
        return FAIL(error, "%s:%zu: %s: a cell has its own %s; name what the checks need of it",
                    policy->file, node->line, key, target);
    return !mount->on_path || !strchr(target, ':') ||
           FAIL(error, "%s:%zu: path: PATH cannot hold %s, because of its colon", policy->file,
                node->line, target);
}

bool stage_check_mounts(const Project *project, Error *error) {
    EACH (mount, project->mounts)
        if (!check_mount(&project->baseline.policy, "sandbox", "mounts", mount, error))
            return false;
    return true;
}

static SandboxMount mount_for(Pool *pool, const Mount *mount) {
    return (SandboxMount){mount->place.real, path_normalize(pool, mount->place.named),
                          mount->in_home ? mount->in_home : ""};
}

static int compare_targets(const void *left, const void *right) {
    return strcmp(((const SandboxMount *)left)->target, ((const SandboxMount *)right)->target);
}

static void add_mounts(Pool *pool, const Mounts *mounts, SandboxPlan *plan) {
    EACH (mount, *mounts) {
        const SandboxMount added = mount_for(pool, mount);
        VEC_PUSH(pool, &plan->mounts, added);
        if (mount->on_path)
            VEC_PUSH(pool, &plan->path, added.target);
    }
    VEC_SORT(&plan->mounts, compare_targets);
}

static SandboxPlan plan_for(Pool *pool, const Project *project) {
    SandboxPlan plan = {.env = project->baseline.policy.sandbox.env,
                        .private_paths = separation_private_paths(pool, project)};
    add_mounts(pool, &project->mounts, &plan);
    return plan;
}

bool stage_for_agent(Stage *stage, const char *workspace, Error *error) {
    const Project *project = stage->project;
    if (is_the_cells_own(workspace))
        return FAIL(error, "a cell has its own %s, so that cannot be an agent's workspace",
                    workspace);
    VEC_PUSH(stage->pool, &stage->plan.live, (LiveMount){{workspace, workspace, ""}, true});
    EACH (mount, project->agent_mounts)
        if (!check_mount(&project->baseline.policy, "builder", "mounts", mount, error))
            return false;
    add_mounts(stage->pool, &project->agent_mounts, &stage->plan);
    EACH (mount, project->agent_folders) {
        if (!check_mount(&project->baseline.policy, "builder", "writable", mount, error))
            return false;
        if (path_within(workspace, mount->place.real) || path_within(mount->place.real, workspace))
            return FAIL(error, "builder.writable: %s overlaps the workspace", mount->place.named);
        VEC_PUSH(stage->pool, &stage->plan.live, (LiveMount){mount_for(stage->pool, mount), true});
    }
    return true;
}

static const char *staged_path(Pool *pool, const Stage *stage, const char *name) {
    return pool_printf(pool, "%s%s", stage->plan.folder, name);
}

bool stage_open(Pool *pool, const Project *project, bool is_bare, Stage *stage, Error *error) {
    const SandboxPolicy *policy = &project->baseline.policy.sandbox;
    *stage = (Stage){.pool = pool,
                     .project = project,
                     .plan = plan_for(pool, project),
                     .owner = sandbox_tree_owner(is_bare)};
    stage->plan.terms = (PlanSettings){
        .is_bare = is_bare, .wants_copies = policy->copy, .disk = policy->limits.disk};
    return stage_check_mounts(project, error) &&
           (temp_folder_make(pool, project->cache.real, &stage->plan.folder, error) ||
            FAIL_OPENLY(error));
}

static void close_root(void *tree) {
    fd_close(&((Tree *)tree)->root);
}

bool stage_snapshot(Stage *stage, const Tree *workspace, Store *store, Snapshot *snapshot,
                    Error *error) {
    Pool *pool = stage->pool;
    const Project *project = stage->project;
    SnapshotCopies copies = {.store = store};
    Unpacker *views = NULL;
    const PlanSettings *terms = &stage->plan.terms;
    const char *git_folder = terms->is_first_edition ? NULL : wrappers_git_folder(terms->is_bare);
    if (!unpack_cache_open(pool, project->cache.real, project->root ? project->root : "",
                           stage->owner, git_folder, &copies.unpack_cache, error) ||
        !snapshot_take(workspace, copies, snapshot, error) ||
        !unpack_start(pool, staged_path(pool, stage, SANDBOX_VIEWS), stage->owner, 0755, &views,
                      error) ||
        !unpack_start(pool, staged_path(pool, stage, FILES), stage->owner, 0700, &stage->files,
                      error))
        return FAIL_OPENLY(error);
    Tree *unpacked = POOL_NEW(pool, Tree);
    *unpacked = (Tree){.path = unpack_cache_path(copies.unpack_cache), .files = workspace->files};
    unpacked->root = open(unpacked->path, O_PATH | O_DIRECTORY | O_CLOEXEC);
    pool_defer(pool, close_root, unpacked);
    stage->unpacked = unpacked;
    stage->workspace = workspace;
    stage->plan.terms.has_snapshot = true;
    if (project->workspace.named)
        VEC_PUSH(pool, &stage->plan.private_paths, project->workspace.real);
    if (!workspace->is_spool)
        VEC_PUSH(pool, &stage->plan.private_paths, workspace->path);
    return (unpacked->root >= 0 &&
            symlink(unpacked->path, staged_path(pool, stage, SANDBOX_SNAPSHOT)) == 0) ||
           FAIL_ERRNO(error, "cannot use %s", unpacked->path);
}

bool stage_no_sandbox(Error *error) {
    error_add_context(error, "no sandbox");
    error_set_advice(error,
                     "`warrant doctor` tells how to fix that. With --no-sandbox checks run "
                     "unprotected, and gates refuse that evidence unless the policy allows it.");
    return FAIL_OPENLY(error);
}

bool stage_start(Stage *stage, Sandbox **sandbox, Error *error) {
    return sandbox_start(stage->pool, &stage->plan, sandbox, error) || stage_no_sandbox(error);
}

static bool add_to_view(Stage *stage, Unpacker *view, const CheckFile *file, Error *error) {
    SCOPED_POOL(local);
    if (file->file->kind == FILE_LINK)
        return unpack_begin(view, file->file, 0, error) && unpack_end(view, error);
    /* Named by its path, not its content: no file then has more links than there are checks. */
    const char *identity = pool_printf(local, "%s/%s", file->tree->path, file->file->path);
    const Digest name = digest_of(identity, strlen(identity));
    const TreeFile staged = {.path = digest_hex(&name), .kind = file->file->kind};
    if (map_add(stage->pool, &stage->staged_files, staged.path) &&
        !(unpack_begin(stage->files, &staged, 0, error) &&
          folder_read(file, unpack_sink(stage->files), error) && unpack_end(stage->files, error)))
        return false;
    return unpack_hard_link(view,
                            pool_printf(local, "%s" FILES "/%s", stage->plan.folder, staged.path),
                            file->file->path, error);
}

static const char *view_path(Pool *pool, const Stage *stage, uint64_t number) {
    return staged_path(pool, stage, pool_printf(pool, SANDBOX_VIEWS "/%" PRIu64, number));
}

bool stage_new_view(Pool *pool, Stage *stage, uint64_t *number, Unpacker **files, Error *error) {
    *number = stage->view_count++;
    return unpack_start(pool, view_path(pool, stage, *number), stage->owner, 0755, files, error);
}

void stage_drop_view(const Stage *stage, uint64_t number) {
    SCOPED_POOL(local);
    temp_folder_discard(view_path(local, stage, number));
}

bool stage_view(Stage *stage, const View *view, uint64_t *number, Error *error) {
    SCOPED_POOL(local);
    uint64_t *known = map_get(&stage->views, view->digest.text);
    if (!known) {
        Unpacker *unpacker = NULL;
        Map paths = {0};
        known = POOL_NEW(stage->pool, uint64_t);
        if (!stage_new_view(local, stage, known, &unpacker, error))
            return false;
        EACH_FILE (file, view)
            if (map_add(local, &paths, (*file)->file->path) &&
                !add_to_view(stage, unpacker, *file, error))
                return false;
        map_put(stage->pool, &stage->views, view->digest.text, known);
    }
    *number = *known;
    return true;
}
