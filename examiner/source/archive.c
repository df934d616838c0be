#include "examiner/source/archive.h"

#include "base/interrupt.h"
#include "base/map.h"
#include "base/path.h"
#include "base/temp_folder.h"
#include "examiner/source/spool.h"
#include "examiner/source/unarchiver.h"
#include "examiner/source/unarchiver_process.h"

#include <inttypes.h>
#include <string.h>

typedef struct {
    Pool *pool;
    FILE *records;
    Spool spool;
    uint64_t most_bytes;
    Map earlier; /* the files so far, which a hard link may name */

    /* The latest record. Each part has a NUL after it. */
    RecordHeader header;
    char *first;
    char *second;
} RecordReader;

static bool fail_unarchiver_broke(const RecordReader *reader, Error *error) {
    if (!interrupt_check(error))
        return false;
    return FAIL(error, "%s: the process that reads the archive broke down",
                reader->spool.tree->path);
}

static bool read_part(FILE *records, uint64_t size, char *part) {
    if (size > RECORD_LONGEST_PART)
        return false;
    part[size] = '\0';
    return fread(part, 1, size, records) == size;
}

/* Reads the next record. A RECORD_FAILURE becomes the error that it describes. */
static bool read_record(RecordReader *reader, Error *error) {
    RecordHeader *header = &reader->header;
    if (fread(header, sizeof *header, 1, reader->records) != 1)
        return fail_unarchiver_broke(reader, error);
    if (!read_part(reader->records, header->first_size, reader->first))
        return fail_unarchiver_broke(reader, error);
    if (!read_part(reader->records, header->second_size, reader->second))
        return fail_unarchiver_broke(reader, error);
    if (header->kind != RECORD_FAILURE)
        return true;

    error_set(error, "%s: %s", reader->spool.tree->path, reader->first);
    return FAIL_ADVISING(error, "%s", reader->second);
}

/* Removes the "./" with which `tar -C folder .` starts each name, and a folder's final slash. */
static const char *plain_name(Pool *pool, const char *name) {
    while (starts_with(name, "./"))
        name += 2;
    size_t length = strlen(name);
    if (length > 1 && name[length - 1] == '/')
        length--;
    return pool_copy(pool, name, length);
}

static bool copy_content(RecordReader *reader, uint64_t size, Error *error) {
    const Sink sink = spool_sink(&reader->spool);
    const RecordHeader *header = &reader->header;
    for (uint64_t left = size; left > 0; left -= header->first_size) {
        if (!read_record(reader, error))
            return false;
        if (header->kind != RECORD_BYTES || header->first_size == 0 || header->first_size > left)
            return fail_unarchiver_broke(reader, error);
        if (!sink.write(sink.context, reader->first, header->first_size, error))
            return false;
    }
    return true;
}

static bool fail_too_large(const RecordReader *reader, Error *error) {
    return FAIL(error, "%s unpacks to more than %" PRIu64 " MiB, the limit for one of its size",
                reader->spool.tree->path, reader->most_bytes / MIB);
}

static bool add_folder(Spool *spool, const char *path, Error *error) {
    if (!same(path, "") && !same(path, "."))
        return spool_add_folder(spool, path, error);

    /* The root needs no entry, but counts against the limits, since an archive can repeat it. */
    if (!tree_tally(&spool->tally, spool->tree, &(TreeFile){.path = path}, error))
        return false;
    return interrupt_check(error);
}

static bool add_entry(RecordReader *reader, Error *error) {
    SCOPED_POOL(local);
    Spool *spool = &reader->spool;
    const uint64_t kind = reader->header.kind;
    TreeFile file = {.path = plain_name(local, reader->first)};
    const TreeFile *same_as = NULL;
    if (kind == RECORD_FOLDER)
        return add_folder(spool, file.path, error);
    if (kind == RECORD_HARD_LINK)
        same_as = map_get(&reader->earlier, plain_name(local, reader->second));

    if (same_as) {
        file = (TreeFile){.path = file.path,
                          .target = same_as->target,
                          .size = same_as->size,
                          .kind = same_as->kind};
    } else if (kind == RECORD_LINK) {
        file = (TreeFile){.path = file.path, .target = reader->second, .kind = FILE_LINK};
    } else if (kind == RECORD_PLAIN || kind == RECORD_EXECUTABLE) {
        file.size = reader->header.file_size;
        file.kind = kind == RECORD_EXECUTABLE ? FILE_EXECUTABLE : FILE_PLAIN;
    } else {
        return FAIL(error,
                    "%s: %s is no file, folder, symbolic link or hard link to an earlier file",
                    spool->tree->path, reader->first);
    }

    if (!spool_add(spool, file, same_as, error))
        return false;
    if (spool->tally.bytes > reader->most_bytes)
        return fail_too_large(reader, error);

    TreeFile *added = POOL_NEW(reader->pool, TreeFile);
    *added = spool->tree->files.items[spool->tree->files.count - 1];
    map_put(reader->pool, &reader->earlier, added->path, added);

    /* A hard link shares the bytes of the earlier file, so no content follows it. */
    if (same_as)
        return true;
    return copy_content(reader, file.size, error);
}

bool archive_read(Pool *pool, FILE *records, const char *path, const char *cache,
                  uint64_t most_bytes, const Tree **tree, Error *error) {
    SCOPED_POOL(local);
    RecordReader reader = {.pool = local,
                           .records = records,
                           .most_bytes = most_bytes,
                           .first = pool_alloc(local, RECORD_LONGEST_PART + 1, 1),
                           .second = pool_alloc(local, RECORD_LONGEST_PART + 1, 1)};
    if (!spool_start(pool, cache, path, &reader.spool, error))
        return false;
    for (;;) {
        if (!read_record(&reader, error))
            return false;
        if (reader.header.kind == RECORD_END)
            return spool_finish(&reader.spool, tree, error);
        if (reader.header.kind > RECORD_OTHER)
            return fail_unarchiver_broke(&reader, error);
        /* An archive can also expand without end in its headers, which no file's size counts. */
        if (reader.header.unpacked / 2 > most_bytes)
            return fail_too_large(&reader, error);
        if (!add_entry(&reader, error))
            return false;
    }
}

bool archive_list(Pool *pool, const char *path, const char *cache, uint64_t most_bytes,
                  const Tree **tree, Error *error) {
    SCOPED_FD int archive = -1;
    SCOPED_POOL(local);
    FILE *records = NULL;
    if (!file_open(path, &archive, error))
        return false;
    if (!unarchiver_start(local, archive, &records, error))
        return false;
    return archive_read(pool, records, path, cache, most_bytes, tree, error);
}

static bool write_tar(void *fd, const void *bytes, size_t size, Error *error) {
    if (!fd_write(*(const int *)fd, bytes, size))
        return FAIL_ERRNO(error, "cannot keep the snapshot in the cache");
    return true;
}

bool archive_list_stored(Pool *pool, const Store *store, const Digest *snapshot, const char *cache,
                         const Tree **tree, Error *error) {
    SCOPED_POOL(local);
    const char *folder = NULL;
    Draft *draft = NULL;
    if (!temp_folder_make(local, cache, &folder, error))
        return false;
    if (!draft_start(local, path_join(local, folder, "snapshot.tar"), 0600, &draft, error))
        return false;
    if (!chunks_read(store, snapshot, (Sink){write_tar, &draft->fd}, error)) {
        error_add_context(error, "snapshot %s", digest_short(local, snapshot));
        if (error->damage)
            error_set_advice(error, "`warrant gc` gives up old snapshots that no gate let through. "
                                    "Verifying the same workspace stores one again.");
        return false;
    }
    return archive_list(pool, pool_printf(pool, "%s", draft->temporary), cache, TREE_MOST_BYTES,
                        tree, error);
}
