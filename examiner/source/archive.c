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
} Reading;

static bool broke_down(const Reading *reading, Error *error) {
    if (!interrupt_check(error))
        return false;
    return FAIL(error, "%s: the process that reads the archive broke down",
                reading->spool.tree->path);
}

static bool take_part(FILE *records, uint64_t size, char *part) {
    if (size > RECORD_LONGEST_PART)
        return false;
    part[size] = '\0';
    return fread(part, 1, size, records) == size;
}

/* A record that tells of a failure becomes that error. */
static bool take_record(Reading *reading, Error *error) {
    RecordHeader *header = &reading->header;
    if (fread(header, sizeof *header, 1, reading->records) != 1 ||
        !take_part(reading->records, header->first_size, reading->first) ||
        !take_part(reading->records, header->second_size, reading->second))
        return broke_down(reading, error);
    if (header->kind != RECORD_FAILURE)
        return true;
    error_set(error, "%s: %s", reading->spool.tree->path, reading->first);
    return FAIL_ADVISING(error, "%s", reading->second);
}

/* `tar -C folder .` starts each name with "./", and a folder's ends with a slash. */
static const char *without_decoration(Pool *pool, const char *name) {
    while (starts_with(name, "./"))
        name += 2;
    const size_t length = strlen(name);
    return pool_copy(pool, name, length > 1 && name[length - 1] == '/' ? length - 1 : length);
}

static bool copy_content(Reading *reading, uint64_t size, Error *error) {
    const Sink sink = spool_sink(&reading->spool);
    const RecordHeader *header = &reading->header;
    for (uint64_t left = size; left > 0; left -= header->first_size) {
        if (!take_record(reading, error))
            return false;
        if (header->kind != RECORD_BYTES || header->first_size == 0 || header->first_size > left)
            return broke_down(reading, error);
        if (!sink.write(sink.context, reading->first, header->first_size, error))
            return false;
    }
    return true;
}

static bool too_large(const Reading *reading, Error *error) {
    return FAIL(error, "%s unpacks to more than %" PRIu64 " MiB, the limit for one of its size",
                reading->spool.tree->path, reading->most_bytes / MIB);
}

static bool add_folder(Spool *spool, const char *path, Error *error) {
    if (!same(path, "") && !same(path, "."))
        return spool_add_folder(spool, path, error);
    return tree_tally(&spool->tally, spool->tree, &(TreeFile){.path = path}, error) &&
           interrupt_check(error);
}

static bool add_entry(Reading *reading, Error *error) {
    SCOPED_POOL(local);
    Spool *spool = &reading->spool;
    const uint64_t kind = reading->header.kind;
    TreeFile file = {.path = without_decoration(local, reading->first)};
    const TreeFile *same_as = NULL;
    if (kind == RECORD_FOLDER)
        return add_folder(spool, file.path, error);
    if (kind == RECORD_HARD_LINK)
        same_as = map_get(&reading->earlier, without_decoration(local, reading->second));

    if (same_as) {
        file = (TreeFile){.path = file.path,
                          .target = same_as->target,
                          .size = same_as->size,
                          .kind = same_as->kind};
    } else if (kind == RECORD_LINK) {
        file = (TreeFile){.path = file.path, .target = reading->second, .kind = FILE_LINK};
    } else if (kind == RECORD_PLAIN || kind == RECORD_EXECUTABLE) {
        file.size = reading->header.file_size;
        file.kind = kind == RECORD_EXECUTABLE ? FILE_EXECUTABLE : FILE_PLAIN;
    } else {
        return FAIL(error,
                    "%s: %s is no file, folder, symbolic link or hard link to an earlier file",
                    spool->tree->path, reading->first);
    }
    if (!spool_add(spool, file, same_as, error))
        return false;
    if (spool->tally.bytes > reading->most_bytes)
        return too_large(reading, error);
    TreeFile *added = POOL_NEW(reading->pool, TreeFile);
    *added = spool->tree->files.items[spool->tree->files.count - 1];
    map_put(reading->pool, &reading->earlier, added->path, added);
    return same_as || copy_content(reading, file.size, error);
}

bool archive_read(Pool *pool, FILE *records, const char *path, const char *cache,
                  uint64_t most_bytes, const Tree **tree, Error *error) {
    SCOPED_POOL(local);
    Reading reading = {.pool = local,
                       .records = records,
                       .most_bytes = most_bytes,
                       .first = pool_alloc(local, RECORD_LONGEST_PART + 1, 1),
                       .second = pool_alloc(local, RECORD_LONGEST_PART + 1, 1)};
    if (!spool_start(pool, cache, path, &reading.spool, error))
        return false;
    for (;;) {
        if (!take_record(&reading, error))
            return false;
        if (reading.header.kind == RECORD_END)
            return spool_finish(&reading.spool, tree, error);
        if (reading.header.kind > RECORD_OTHER)
            return broke_down(&reading, error);
        /* Headers alone can be endless too. */
        if (reading.header.unpacked / 2 > most_bytes)
            return too_large(&reading, error);
        if (!add_entry(&reading, error))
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
    return fd_write(*(const int *)fd, bytes, size) ||
           FAIL_ERRNO(error, "cannot keep the snapshot in the cache");
}

bool archive_list_stored(Pool *pool, const Store *store, const Digest *snapshot, const char *cache,
                         const Tree **tree, Error *error) {
    SCOPED_POOL(local);
    const char *folder = NULL;
    Draft *draft = NULL;
    if (!temp_folder_make(local, cache, &folder, error) ||
        !draft_start(local, path_join(local, folder, "snapshot.tar"), 0600, &draft, error))
        return false;
    if (!chunks_read(store, snapshot, (Sink){write_tar, &draft->fd}, error)) {
        error_add_context(error, "snapshot %s", digest_short(local, snapshot));
        return error->damage &&
               FAIL_ADVISING(error, "`warrant gc` gives up old snapshots that no gate let through. "
                                    "Verifying the same workspace stores one again.");
    }
    return archive_list(pool, pool_printf(pool, "%s", draft->temporary), cache, TREE_MOST_BYTES,
                        tree, error);
}
