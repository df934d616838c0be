#include "examiner/record/baseline_store.h"

#include "policy/baseline_digest.h"
#include "policy/check_json.h"
#include "policy/policy_json.h"
#include "policy/stored.h"

static bool put_json(Store *store, json_t *value, Error *error) {
    SCOPED_POOL(local);
    const Buf bytes = json_canonical(local, value);
    Digest digest;
    return store_put(store, bytes.data, bytes.size, &digest, error);
}

/* An entry that names a baseline which cannot be read back could never be audited. */
static bool check_readable(const Baseline *baseline, Error *error) {
    SCOPED_POOL(local);
    Baseline stored;
    return stored_baseline(local, json_own(local, baseline_json(baseline)),
                           json_own(local, policy_json(&baseline->policy)), &baseline->intent.text,
                           &stored, error);
}

bool baseline_store_baseline(Store *store, const Baseline *baseline, Error *error) {
    const Buf *intent = &baseline->intent.text;
    Digest digest;
    const Buf *contract = baseline->contract ? &baseline->contract->text : NULL;
    if (!store_put(store, intent->data, intent->size, &digest, error))
        return false;
    if (contract && !store_put(store, contract->data, contract->size, &digest, error))
        return false;
    if (!put_json(store, policy_json(&baseline->policy), error))
        return false;
    return put_json(store, baseline_json(baseline), error);
}

static bool write_object(void *fd, const void *bytes, size_t size, Error *error) {
    if (!fd_write(*(const int *)fd, bytes, size))
        return FAIL_ERRNO(error, "cannot store a file");
    return true;
}

static bool put_file(Store *store, const CheckFile *file, Error *error) {
    SCOPED_FD int fd = -1;
    if (!store_put_stream(store, &file->digest, &fd, error))
        return false;
    const bool is_stored_already = fd < 0;
    if (is_stored_already)
        return true;
    return folder_read(file, (Sink){write_object, &fd}, error);
}

/* Checks share parts, and parts share files. `done` holds those that have been stored so far. */
static bool put_part(Store *store, const Part *part, Pool *pool, Map *done, Error *error) {
    const bool is_new_part = map_add(pool, done, pool_printf(pool, "part %s", part->digest.text));
    if (!is_new_part)
        return true;

    EACH (file, part->files) {
        if ((*file)->file->kind == FILE_LINK)
            continue;
        const bool is_new_file = map_add(pool, done, (*file)->digest.text);
        if (is_new_file && !put_file(store, *file, error))
            return false;
    }
    return put_json(store, folder_part_json(part), error);
}

bool baseline_store_checks(Store *store, const Baseline *baseline, Error *error) {
    if (!check_readable(baseline, error))
        return false;
    SCOPED_POOL(local);
    Map done = {0};
    EACH (check, baseline->checks) {
        if (!put_json(store, check_definition_json(check, &baseline->policy.sandbox), error))
            return false;
        if (!put_json(store, folder_view_json(check->view), error))
            return false;
        EACH (part, check->view->parts)
            if (!put_part(store, *part, local, &done, error))
                return false;
    }
    return true;
}
