#include "examiner/prepare/cache.h"

#include "base/path.h"
#include "base/temp_folder.h"
#include "examiner/prepare/setup.h"
#include "examiner/reference/base_runs.h"
#include "examiner/reference/fingerprint.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>

/* A folder is moved before it is emptied, so that no run ever finds half of one. */
static bool clear_kind(const char *path, const char *bin, size_t *removed, Error *error) {
    SCOPED_POOL(local);
    SCOPED_FD int folder = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    Strings names = {0};
    if (folder < 0 || !folder_list(local, folder, SIZE_MAX, &names))
        return errno == ENOENT || FAIL_ERRNO(error, "cannot list %s", path);
    EACH (name, names) {
        SCOPED_POOL(claim);
        const char *cached = path_join(local, path, *name);
        if (!temp_folder_claim(claim, cached, CLAIM_ALONE))
            continue;
        if (rename(cached, pool_printf(local, "%s/%zu", bin, *removed)) != 0)
            return FAIL_ERRNO(error, "cannot remove %s", cached);
        ++*removed;
    }
    return true;
}

bool cache_clear(const char *cache, size_t *removed, Error *error) {
    SCOPED_POOL(local);
    const char *bin = NULL;
    size_t notes = 0; /* too small to be worth a count */
    *removed = 0;
    return temp_folder_make(local, cache, &bin, error) &&
           clear_kind(path_join(local, cache, UNPACK_CACHE), bin, removed, error) &&
           clear_kind(path_join(local, cache, SETUP_CACHE), bin, removed, error) &&
           temp_folder_make(local, cache, &bin, error) &&
           clear_kind(path_join(local, cache, ROSTER_CACHE), bin, &notes, error) &&
           clear_kind(path_join(local, cache, FINGERPRINT_CACHE), bin, &notes, error);
}
