#include "extras/records/program/writer.h"

#include "base/ijson.h"
#include "base/map.h"
#include "base/path.h"
#include "extras/records/program/body.h"
#include "extras/records/program/layout.h"
#include "extras/records/program/record.h"
#include "extras/records/program/signature.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>

/* Held open, since the store may lie where a builder can swap a folder for a link. */
typedef struct {
    const char *path;
    const char *pinned;
    int fd;
} Folder;

struct Writer {
    Pool *pool;
    Folder blobs;
    Folder records;
    Map blobs_put;
    size_t written;
};

static void close_folder(void *folder) {
    fd_close(&((Folder *)folder)->fd);
}

/* Each folder is made through its pinned parent. */
static bool make_pinned(Pool *pool, const char *path, const char **pinned, Error *error) {
    const char *parent = NULL;
    if (!file_exists(path)) {
        if (!make_pinned(pool, path_parent(pool, path), &parent, error))
            return false;
        if (mkdir(path_join(pool, parent, path_name(path)), 0777) != 0 && errno != EEXIST)
            return FAIL_ERRNO(error, "cannot make the folder %s", path);
    }
    if (file_pin(pool, path, pinned, error))
        return true;
    if (errno == ELOOP)
        return FAIL_ADVISING(error, "An export follows no link in a store.");
    return false;
}

static bool open_folder(Pool *pool, const char *path, Folder *folder, Error *error) {
    folder->path = path;
    if (!make_pinned(pool, path, &folder->pinned, error))
        return false;
    folder->fd = open(folder->pinned, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    pool_defer(pool, close_folder, folder);
    if (folder->fd < 0)
        return FAIL_ERRNO(error, "cannot open %s", path);
    return true;
}

bool writer_open(Pool *pool, const char *path, Writer **writer, Error *error) {
    Writer *opened = POOL_NEW(pool, Writer);
    opened->pool = pool;
    *writer = opened;
    if (!open_folder(pool, path_join(pool, path, LAYOUT_BLOBS), &opened->blobs, error))
        return false;
    return open_folder(pool, path_join(pool, path, LAYOUT_RECORDS), &opened->records, error);
}

static bool save(const Folder *folder, const char *name, const Buf *bytes, Error *error) {
    SCOPED_POOL(local);
    /* The error is worded again, since a pinned path means nothing to a user. */
    if (!file_save(path_join(local, folder->pinned, name), bytes, 0666, DRAFT_REPLACE, error))
        return FAIL_ERRNO(error, "cannot write %s/%s", folder->path, name);
    return true;
}

static bool is_stored(const Folder *folder, const char *name, const Buf *bytes) {
    SCOPED_POOL(local);
    Error ignored;
    Buf found;
    if (!layout_read(local, folder->fd, name, bytes->size, &found, &ignored))
        return false;
    return found.size == bytes->size && memcmp(found.data, bytes->data, found.size) == 0;
}

bool writer_put_blob(Writer *writer, const Buf *bytes, Digest *hash, Error *error) {
    *hash = digest_of(bytes->data, bytes->size);
    const bool is_first_time = map_add(writer->pool, &writer->blobs_put, hash->text);
    if (!is_first_time || is_stored(&writer->blobs, digest_hex(hash), bytes))
        return true;
    return save(&writer->blobs, digest_hex(hash), bytes, error);
}

/* The `sigs` of the stored record, or NULL unless it is sound and has this very body. */
static json_t *stored_signatures(Pool *pool, const Writer *writer, const char *name,
                                 const json_t *body) {
    json_t *envelope = NULL;
    Error absent;
    Buf bytes;
    if (!layout_read(pool, writer->records.fd, name, RECORD_LARGEST, &bytes, &absent))
        return NULL;
    if (!record_load(pool, bytes.data, bytes.size, &envelope, &absent))
        return NULL;
    if (json_object_size(envelope) != 2)
        return NULL;
    if (!json_equal(json_object_get(envelope, "body"), body))
        return NULL;
    return json_object_get(envelope, "sigs");
}

static bool has_item(const json_t *list, const json_t *item) {
    for (size_t i = 0; i < json_array_size(list); i++)
        if (json_equal(json_array_get(list, i), item))
            return true;
    return false;
}

static json_t *valid_signatures(const json_t *signatures, const Digest *id) {
    json_t *valid = json_build("[]");
    for (size_t i = 0; i < json_array_size(signatures); i++) {
        json_t *entry = json_array_get(signatures, i);
        json_t *actor = json_object_get(entry, "actor");
        if (json_is_string(actor) && signature_judge(digest_hex(id), entry) == SIGNATURE_VALID) {
            json_t *item = json_build("{}");
            json_put(item, "actor", json_incref(actor));
            json_put(item, "key", json_string(ijson_member(entry, "key")));
            json_put(item, "sig", json_string(ijson_member(entry, "sig")));
            json_push(valid, item);
        }
    }
    return valid;
}

bool writer_put_record(Writer *writer, json_t *body, const Key *key, Digest *id, Error *error) {
    SCOPED_POOL(local);
    if (!body_identify(body, id, error))
        return false;
    const char *name = pool_printf(local, "%s" LAYOUT_SUFFIX, digest_hex(id));
    const char *actor = ijson_member(json_object_get(body, "actor"), "id");
    /* Ed25519 signs the same message in the same way each time. */
    json_t *ours = json_own(local, signature_make(key, actor, id));
    const json_t *stored = stored_signatures(local, writer, name, body);
    if (has_item(stored, ours))
        return true;

    json_t *signatures = valid_signatures(stored, id);
    json_push(signatures, json_incref(ours));
    Buf bytes = json_canonical(local, json_build("{sO so}", "body", body, "sigs", signatures));
    buf_puts(&bytes, "\n");
    if (bytes.size > RECORD_LARGEST)
        return FAIL(error, "the record %s would be too large to verify", name);
    writer->written++;
    return save(&writer->records, name, &bytes, error);
}

size_t writer_written(const Writer *writer) {
    return writer->written;
}
