#include "examiner/prepare/cache.h"

#include "base/path.h"
#include "base/temp_folder.h"
#include "examiner/prepare/setup.h"
#include "examiner/reference/base_runs.h"
#include "examiner/reference/fingerprint.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>

/* Moves each entry of `path` that no run is using into the temporary folder `trash`. A rename is
 * atomic, so no run ever finds an entry half deleted. */
static bool clear_folder(const char *path, const char *trash, size_t *removed, Error *error) {
    SCOPED_POOL(local);
    SCOPED_FD int folder = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    Strings names = {0};
    const bool is_listed = folder >= 0 && folder_list(local, folder, SIZE_MAX, &names);
    if (!is_listed && errno == ENOENT)
        return true;
    if (!is_listed)
        return FAIL_ERRNO(error, "cannot list %s", path);

    EACH (name, names) {
        SCOPED_POOL(claim);
        const char *cached = path_join(local, path, *name);
        if (!temp_folder_claim(claim, cached, CLAIM_ALONE))
            continue;
        if (rename(cached, pool_printf(local, "%s/%zu", trash, *removed)) != 0)
            return FAIL_ERRNO(error, "cannot remove %s", cached);
        *removed += 1;
    }
    return true;
}

bool cache_clear(const char *cache, size_t *removed, Error *error) {
    SCOPED_POOL(local);
    const char *trash = NULL;
    *removed = 0;
    if (!temp_folder_make(local, cache, &trash, error))
        return false;
    if (!clear_folder(path_join(local, cache, UNPACK_CACHE), trash, removed, error))
        return false;
    if (!clear_folder(path_join(local, cache, SETUP_CACHE), trash, removed, error))
        return false;

    /* The other entries are too small to report. Entries in the trash are named by the count, so a
     * second count needs a second trash folder. */
    size_t unreported = 0;
    if (!temp_folder_make(local, cache, &trash, error))
        return false;
    if (!clear_folder(path_join(local, cache, ROSTER_CACHE), trash, &unreported, error))
        return false;
    return clear_folder(path_join(local, cache, FINGERPRINT_CACHE), trash, &unreported, error);
}
