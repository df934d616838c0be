#include "examiner/sandbox/split/standin_tree.h"

#include "examiner/sandbox/layers.h"
#include "examiner/sandbox/mounts.h"
#include "examiner/sandbox/paths.h"
#include "examiner/sandbox/split/standin_image.h"
#include "examiner/snapshot/unpack.h"

#include <fcntl.h>
#include <linux/openat2.h>
#include <sched.h>
#include <sys/syscall.h>
#include <unistd.h>

#define IMAGE STAGING_ROOT_SPLIT_BIN "/" RUNNER
#define BLANK STAGING_ROOT_SPLIT "/blank"
#define MERGED STAGING_ROOT_JOB "/merged"

static bool leads_to_folder_inside(const Tree *tree, const char *path) {
    const struct open_how how = {.flags = O_PATH | O_DIRECTORY | O_CLOEXEC,
                                 .resolve = RESOLVE_BENEATH};
    SCOPED_FD int folder = (int)syscall(SYS_openat2, tree->root, path, &how, sizeof how);
    return folder >= 0;
}

static bool add_file(Unpacker *unpacker, const Tree *tree, const TreeFile *file, Error *error) {
    if (file->kind == FILE_PLAIN)
        return unpack_hard_link(unpacker, BLANK, file->path, error);

    /* Only a link to a folder of the workspace is kept. Any other could lead the check to its own
     * files, so it gets a stand-in, as an executable does. */
    if (file->kind == FILE_LINK && leads_to_folder_inside(tree, file->path))
        return unpack_begin(unpacker, file, 0, error);
    return unpack_hard_link(unpacker, IMAGE, file->path, error);
}

static bool add_all(const PlanSettings *setup, const char *folder, Error *error) {
    SCOPED_POOL(local);
    /* The supervisor stops a check that lists a folder. The first edition did not watch for that,
     * so there the folder's mode makes the listing fail. */
    const mode_t folder_mode = setup->is_first_edition ? 0111 : 0555;
    Unpacker *unpacker = NULL;
    if (!unpack_start(local, STAGING_ROOT_STANDINS, UNPACK_OWN, folder_mode, &unpacker, error))
        return false;

    Tree *tree = NULL;
    if (!tree_list(local, folder, NULL, &tree, error))
        return false;
    EACH (file, tree->files)
        if (!add_file(unpacker, tree, file, error))
            return false;
    return true;
}

/* Shows at MERGED the workspace as setup has left it. This enters a new mount namespace, so call it
 * before opening the stand-ins' folder: a hard link cannot cross from one mount to another. */
static bool merge_layers(const SandboxContext *context, Error *error) {
    SCOPED_POOL(local);
    const PlanSettings *setup = &context->plan.settings;
    const JobSettings check = {.kind = JOB_CHECK, .step = setup->steps};
    if (unshare(CLONE_NEWNS) != 0)
        return FAIL_ERRNO(error, "cannot create a mount namespace");
    if (!mount_disk(STAGING_ROOT_JOB, setup->disk, error))
        return false;
    if (!context->host_features.overlays)
        return layers_copy("", setup, &check, MERGED, error);
    return mount_overlay(layers_stack(local, "", setup, &check), STAGING_ROOT_JOB, MERGED, error);
}

bool standin_tree_make(const SandboxContext *context, Error *error) {
    SCOPED_POOL(local);
    const PlanSettings *setup = &context->plan.settings;
    if (!folder_make(STAGING_ROOT_SPLIT_BIN, 0755, error))
        return false;
    if (!file_create(BLANK, "", 0, 0, error))
        return false;
    if (!file_create(IMAGE, standin_image(), standin_image_size(), 0111, error))
        return false;
    if (setup->steps == 0)
        return add_all(setup, SANDBOX_SNAPSHOT, error);

    /* Without overlays, the layer of a step without inputs is a whole copy of the workspace. */
    if (!context->host_features.overlays && !setup->has_inputs[setup->steps - 1])
        return add_all(setup, layer_result(local, "", setup, setup->steps - 1), error);
    if (!merge_layers(context, error))
        return false;
    return add_all(setup, MERGED, error);
}
