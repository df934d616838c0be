#include "examiner/prepare/staging_folder.h"

#include "base/path.h"
#include "base/temp_folder.h"
#include "examiner/sandbox/paths.h"
#include "policy/separation.h"

#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <unistd.h>

#define FILES "/files"

/* Whether every cell has a folder of its own at this path, which a mount must not replace. */
static bool is_reserved_in_cells(const char *target) {
    if (same(target, "/") || same(target, "/tmp") || same(target, "/etc"))
        return true;
    return path_within(target, "/proc") || path_within(target, "/dev") ||
           path_within(target, CELL_OWN);
}

static bool check_mount(const Policy *policy, const char *section, const char *key,
                        const Mount *mount, Error *error) {
    SCOPED_POOL(local);
    if (mount->on_path)
        key = "path";
    const Node *node = yaml_member(yaml_member(policy->source, section), key);
    const char *target = path_normalize(local, mount->place.named);
    if (access(mount->place.real, F_OK) != 0)
        return FAIL_ERRNO(error, "%s:%zu: %s: %s", policy->file, node->line, key, target);
    if (is_reserved_in_cells(target) || is_reserved_in_cells(mount->place.real))
        return FAIL(error, "%s:%zu: %s: a cell has its own %s; name what the checks need of it",
                    policy->file, node->line, key, target);
    if (mount->on_path && strchr(target, ':'))
        return FAIL(error, "%s:%zu: path: PATH cannot hold %s, because of its colon", policy->file,
                    node->line, target);
    return true;
}

bool stage_check_mounts(const Project *project, Error *error) {
    EACH (mount, project->mounts)
        if (!check_mount(&project->baseline.policy, "sandbox", "mounts", mount, error))
            return false;
    return true;
}

static SandboxMount mount_for(Pool *pool, const Mount *mount) {
    return (SandboxMount){.source = mount->place.real,
                          .target = path_normalize(pool, mount->place.named),
                          .in_home = mount->in_home ? mount->in_home : ""};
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
    /* Sorting puts each parent before its children, the order in which they must be mounted. */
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
    if (is_reserved_in_cells(workspace))
        return FAIL(error, "a cell has its own %s, so that cannot be an agent's workspace",
                    workspace);
    const SandboxMount workspace_mount = {.source = workspace, .target = workspace, .in_home = ""};
    VEC_PUSH(stage->pool, &stage->plan.live,
             (LiveMount){.mount = workspace_mount, .is_writable = true});
    EACH (mount, project->agent_mounts)
        if (!check_mount(&project->baseline.policy, "builder", "mounts", mount, error))
            return false;
    add_mounts(stage->pool, &project->agent_mounts, &stage->plan);

    EACH (mount, project->agent_folders) {
        if (!check_mount(&project->baseline.policy, "builder", "writable", mount, error))
            return false;
        if (path_within(workspace, mount->place.real) || path_within(mount->place.real, workspace))
            return FAIL(error, "builder.writable: %s overlaps the workspace", mount->place.named);
        VEC_PUSH(stage->pool, &stage->plan.live,
                 (LiveMount){.mount = mount_for(stage->pool, mount), .is_writable = true});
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
    stage->plan.settings = (PlanSettings){
        .is_bare = is_bare, .wants_copies = policy->copy, .disk = policy->limits.disk};
    if (!stage_check_mounts(project, error))
        return false;
    if (!temp_folder_make(pool, project->cache.real, &stage->plan.folder, error))
        return FAIL_OPENLY(error);
    return true;
}

static void close_root(void *tree) {
    fd_close(&((Tree *)tree)->root);
}

/* The target of the workspace's .git link, or NULL for no link. git.sh fills that folder. */
static const char *git_link_target(const PlanSettings *settings) {
    if (settings->is_first_edition)
        return NULL;
    /* Without a sandbox, the folders that a cell would have lie side by side in the job's folder.
     */
    return settings->is_bare ? "../git" : CELL_GIT;
}

static bool make_view_folders(Stage *stage, Error *error) {
    Pool *pool = stage->pool;
    Unpacker *views = NULL;
    if (!unpack_start(pool, staged_path(pool, stage, SANDBOX_VIEWS), stage->owner, 0755, &views,
                      error))
        return false;
    return unpack_start(pool, staged_path(pool, stage, FILES), stage->owner, 0700, &stage->files,
                        error);
}

bool stage_snapshot(Stage *stage, const Tree *workspace, Store *store, Snapshot *snapshot,
                    Error *error) {
    Pool *pool = stage->pool;
    const Project *project = stage->project;
    SnapshotCopies copies = {.store = store};
    if (!unpack_cache_open(pool, project->cache.real, project->root ? project->root : "",
                           stage->owner, git_link_target(&stage->plan.settings),
                           &copies.unpack_cache, error))
        return FAIL_OPENLY(error);
    if (!snapshot_take(workspace, copies, snapshot, error))
        return FAIL_OPENLY(error);
    if (!make_view_folders(stage, error))
        return FAIL_OPENLY(error);

    Tree *unpacked = POOL_NEW(pool, Tree);
    *unpacked = (Tree){.path = unpack_cache_path(copies.unpack_cache), .files = workspace->files};
    unpacked->root = open(unpacked->path, O_PATH | O_DIRECTORY | O_CLOEXEC);
    pool_defer(pool, close_root, unpacked);
    stage->unpacked = unpacked;
    stage->workspace = workspace;
    stage->plan.settings.has_snapshot = true;

    /* Cells must see only the snapshot, never the live workspace, even if a mount contains it. */
    if (project->workspace.named)
        VEC_PUSH(pool, &stage->plan.private_paths, project->workspace.real);
    if (!workspace->is_spool)
        VEC_PUSH(pool, &stage->plan.private_paths, workspace->path);

    if (unpacked->root < 0)
        return FAIL_ERRNO(error, "cannot use %s", unpacked->path);
    if (symlink(unpacked->path, staged_path(pool, stage, SANDBOX_SNAPSHOT)) != 0)
        return FAIL_ERRNO(error, "cannot use %s", unpacked->path);
    return true;
}

bool stage_no_sandbox(Error *error) {
    error_add_context(error, "no sandbox");
    error_set_advice(error,
                     "`warrant doctor` tells how to fix that. With --no-sandbox checks run "
                     "unprotected, and gates refuse that evidence unless the policy allows it.");
    return FAIL_OPENLY(error);
}

bool stage_start(Stage *stage, Sandbox **sandbox, Error *error) {
    if (!sandbox_start(stage->pool, &stage->plan, sandbox, error))
        return stage_no_sandbox(error);
    return true;
}

static bool stage_file(Stage *stage, const CheckFile *file, const TreeFile *staged, Error *error) {
    if (!unpack_begin(stage->files, staged, 0, error))
        return false;
    if (!folder_read(file, unpack_sink(stage->files), error))
        return false;
    return unpack_end(stage->files, error);
}

static bool add_to_view(Stage *stage, Unpacker *view, const CheckFile *file, Error *error) {
    SCOPED_POOL(local);
    if (file->file->kind == FILE_LINK) {
        if (!unpack_begin(view, file->file, 0, error))
            return false;
        return unpack_end(view, error);
    }

    /* File systems limit a file's hard links. So the staged copy is named by its path and not by
     * its content, and gets at most one link for each check. */
    const char *identity = pool_printf(local, "%s/%s", file->tree->path, file->file->path);
    const Digest name = digest_of(identity, strlen(identity));
    const TreeFile staged = {.path = digest_hex(&name), .kind = file->file->kind};
    const bool is_new = map_add(stage->pool, &stage->staged_files, staged.path);
    if (is_new && !stage_file(stage, file, &staged, error))
        return false;

    const char *source = pool_printf(local, "%s" FILES "/%s", stage->plan.folder, staged.path);
    return unpack_hard_link(view, source, file->file->path, error);
}

static const char *view_path(Pool *pool, const Stage *stage, uint64_t number) {
    return staged_path(pool, stage, pool_printf(pool, SANDBOX_VIEWS "/%" PRIu64, number));
}

bool stage_new_view(Pool *pool, Stage *stage, uint64_t *number, Unpacker **files, Error *error) {
    *number = stage->view_count;
    stage->view_count++;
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
        EACH_FILE (file, view) {
            const bool is_new = map_add(local, &paths, (*file)->file->path);
            if (is_new && !add_to_view(stage, unpacker, *file, error))
                return false;
        }
        map_put(stage->pool, &stage->views, view->digest.text, known);
    }
    *number = *known;
    return true;
}
