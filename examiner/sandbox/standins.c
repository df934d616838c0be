#include "examiner/sandbox/standins.h"

#include "examiner/sandbox/layers.h"
#include "examiner/sandbox/layout.h"
#include "examiner/sandbox/mounts.h"
#include "examiner/sandbox/standin_image.h"
#include "examiner/snapshot/unpack.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/openat2.h>
#include <sched.h>
#include <sys/syscall.h>
#include <unistd.h>

#define IMAGE YARD_SPLIT_BIN "/" RUNNER
#define BLANK YARD_SPLIT "/blank"
#define MERGED YARD_JOB "/merged"

/* Only such a link is kept. Any other could lead the check to its own files, and gets a stand-in.
 */
static bool leads_to_folder_inside(const Tree *tree, const char *path) {
    const struct open_how how = {.flags = O_PATH | O_DIRECTORY | O_CLOEXEC,
                                 .resolve = RESOLVE_BENEATH};
    SCOPED_FD int folder = (int)syscall(SYS_openat2, tree->root, path, &how, sizeof how);
    return folder >= 0;
}

/* A name that is in the way is from a later layer, and wins. */
static bool add_all(Unpacker *unpacker, const char *folder, bool keeps_links, Error *error) {
    SCOPED_POOL(local);
    Tree *tree = NULL;
    if (!tree_list(local, folder, NULL, &tree, error))
        return false;
    EACH (file, tree->files) {
        const bool added =
            file->kind == FILE_LINK && keeps_links && leads_to_folder_inside(tree, file->path)
                ? unpack_begin(unpacker, file, 0, error)
                : unpack_hard_link(unpacker, file->kind == FILE_PLAIN ? BLANK : IMAGE, file->path,
                                   error);
        if (!added && errno != EEXIST && errno != ENOTDIR)
            return false;
    }
    return true;
}

static bool merge_layers(const PlanTerms *setup, Error *error) {
    SCOPED_POOL(local);
    return (unshare(CLONE_NEWNS) == 0 || FAIL_ERRNO(error, "cannot create a mount namespace")) &&
           mount_disk(YARD_JOB, MIB, error) &&
           mount_overlay(layers_stack(local, "", setup, setup->steps), YARD_JOB, MERGED, error);
}

bool standins_make(const Site *site, Error *error) {
    SCOPED_POOL(local);
    const PlanTerms *setup = &site->plan.terms;
    Unpacker *unpacker = NULL;
    if (!folder_make(YARD_SPLIT_BIN, 0755, error) || !file_create(BLANK, "", 0, 0, error) ||
        !file_create(IMAGE, standin_image(), standin_image_size(), 0111, error) ||
        !unpack_start(local, YARD_STANDINS, UNPACK_OWN, 0111, &unpacker, error))
        return false;
    if (site->means.overlays && setup->steps > 0)
        return merge_layers(setup, error) && add_all(unpacker, MERGED, true, error);
    /* Copies: the latest step without inputs holds all that lies below it. Links are kept only
     * from a whole tree, since another layer could change where they lead. */
    size_t step = setup->steps;
    for (; step > 0 && setup->has_inputs[step - 1]; step--)
        if (!add_all(unpacker, layer_result(local, "", setup, step - 1), false, error))
            return false;
    return add_all(unpacker, step > 0 ? layer_result(local, "", setup, step - 1) : SANDBOX_SNAPSHOT,
                   step == setup->steps, error);
}
