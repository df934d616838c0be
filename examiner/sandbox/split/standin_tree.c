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

/* Only such a link is kept. Any other could lead the check to its own files, and gets a stand-in.
 */
static bool leads_to_folder_inside(const Tree *tree, const char *path) {
    const struct open_how how = {.flags = O_PATH | O_DIRECTORY | O_CLOEXEC,
                                 .resolve = RESOLVE_BENEATH};
    SCOPED_FD int folder = (int)syscall(SYS_openat2, tree->root, path, &how, sizeof how);
    return folder >= 0;
}

static bool add_all(const PlanSettings *setup, const char *folder, Error *error) {
    SCOPED_POOL(local);
    /* A listing is stopped by the observer. The first edition had none, and let it fail. */
    const mode_t folder_mode = setup->is_first_edition ? 0111 : 0555;
    Unpacker *unpacker = NULL;
    Tree *tree = NULL;
    if (!unpack_start(local, STAGING_ROOT_STANDINS, UNPACK_OWN, folder_mode, &unpacker, error) ||
        !tree_list(local, folder, NULL, &tree, error))
        return false;
    EACH (file, tree->files) {
        const bool added =
            file->kind == FILE_LINK && leads_to_folder_inside(tree, file->path)
                ? unpack_begin(unpacker, file, 0, error)
                : unpack_hard_link(unpacker, file->kind == FILE_PLAIN ? BLANK : IMAGE, file->path,
                                   error);
        if (!added)
            return false;
    }
    return true;
}

/* A folder opened before this belongs to the old namespace's mounts, and takes no hard link. */
static bool merge_layers(const Site *site, Error *error) {
    SCOPED_POOL(local);
    const PlanSettings *setup = &site->plan.terms;
    const JobSettings check = {.kind = JOB_CHECK, .step = setup->steps};
    if (unshare(CLONE_NEWNS) != 0)
        return FAIL_ERRNO(error, "cannot create a mount namespace");
    return mount_disk(STAGING_ROOT_JOB, setup->disk, error) &&
           (site->host_features.overlays ? mount_overlay(layers_stack(local, "", setup, &check),
                                                         STAGING_ROOT_JOB, MERGED, error)
                                         : layers_copy("", setup, &check, MERGED, error));
}

bool standins_make(const Site *site, Error *error) {
    SCOPED_POOL(local);
    const PlanSettings *setup = &site->plan.terms;
    if (!folder_make(STAGING_ROOT_SPLIT_BIN, 0755, error) || !file_create(BLANK, "", 0, 0, error) ||
        !file_create(IMAGE, standin_image(), standin_image_size(), 0111, error))
        return false;
    if (setup->steps == 0)
        return add_all(setup, SANDBOX_SNAPSHOT, error);
    /* Without overlays, a step without inputs holds all that lies below it. */
    if (!site->host_features.overlays && !setup->has_inputs[setup->steps - 1])
        return add_all(setup, layer_result(local, "", setup, setup->steps - 1), error);
    return merge_layers(site, error) && add_all(setup, MERGED, error);
}
