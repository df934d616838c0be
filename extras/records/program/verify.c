#include "extras/records/program/verify.h"

#include "base/ijson.h"
#include "extras/records/program/layout.h"
#include "extras/records/program/record.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define MOST_RECORD_BYTES (2 * GIB)
#define MOST_BLOB_BYTES (16 * GIB)
enum { BLOCK_SIZE = 64 * 1024 };

/* These are sorted and searched by name. A stranger could choose names that all collide in a
 * Map. */
typedef struct {
    const char *name; /* for a record, without its suffix */
    bool is_known;    /* a record that loads; a blob that has been looked at */
    int64_t time;
    BlobState state;
} Item;

typedef VEC(Item) Items;

typedef struct {
    int records_fd;
    int blobs_fd;
    Items records;
    Items blobs;
    uint64_t blob_bytes;
} StoreListing;

static int compare_items(const void *left, const void *right) {
    return strcmp(((const Item *)left)->name, ((const Item *)right)->name);
}

static Item *find(const Items *items, const char *name) {
    const Item wanted = {.name = name};
    if (items->count == 0 || !ijson_is_hash(name))
        return NULL;
    return bsearch(&wanted, items->items, items->count, sizeof wanted, compare_items);
}

static BlobState read_blob(StoreListing *listing, const char *hash) {
    SCOPED_POOL(local);
    uint64_t left = 0;
    SCOPED_FD int fd = layout_open(listing->blobs_fd, hash, &left);
    if (fd < 0)
        return errno == EINVAL ? BLOB_ABSENT : BLOB_UNCHECKED;
    if (left > MOST_BLOB_BYTES - listing->blob_bytes)
        return BLOB_UNCHECKED;
    listing->blob_bytes += left;
    Hasher *hasher = hasher_new(local);
    char block[BLOCK_SIZE];
    for (;;) {
        const ssize_t size = read(fd, block, sizeof block);
        if (size == 0)
            break;
        /* A file that grows while it is read must not get round the limit. */
        if (size < 0 || (uint64_t)size > left)
            return BLOB_UNCHECKED;
        hasher_add(hasher, block, (size_t)size);
        left -= (uint64_t)size;
    }
    const Digest found = hasher_finish(hasher);
    return same(digest_hex(&found), hash) ? BLOB_INTACT : BLOB_ALTERED;
}

static BlobState blob_state(void *context, const char *hash) {
    StoreListing *listing = context;
    Item *blob = find(&listing->blobs, hash);
    if (!blob)
        return BLOB_ABSENT;
    if (!blob->is_known)
        blob->state = read_blob(listing, hash);
    blob->is_known = true;
    return blob->state;
}

static bool find_record(void *context, const char *id, int64_t *time) {
    const StoreListing *listing = context;
    const Item *record = find(&listing->records, id);
    if (!record || !record->is_known)
        return false;
    *time = record->time;
    return true;
}

static bool read_record(Pool *pool, const StoreListing *listing, const Item *record, Buf *bytes,
                        Error *error) {
    if (!ijson_is_hash(record->name))
        return FAIL(error, LAYOUT_RECORDS "/%s" LAYOUT_SUFFIX " is not named by an ID",
                    record->name);
    return layout_read(pool, listing->records_fd,
                       pool_printf(pool, "%s" LAYOUT_SUFFIX, record->name), RECORD_LARGEST, bytes,
                       error);
}

static bool list_names(Pool *pool, int folder, const char *what, size_t most, Strings *names,
                       Error *error) {
    if (folder_list(pool, folder, most, names))
        return true;
    if (errno == E2BIG)
        return FAIL(error, "%s/ has more than %zu files", what, most);
    return FAIL_ERRNO(error, "cannot list %s/", what);
}

static bool list_records(Pool *pool, StoreListing *listing, Error *error) {
    Strings names = {0};
    if (!list_names(pool, listing->records_fd, LAYOUT_RECORDS, LAYOUT_MOST_RECORDS, &names, error))
        return false;
    EACH (name, names) {
        const char *stem = layout_stem(pool, *name);
        if (stem)
            VEC_PUSH(pool, &listing->records, (Item){.name = stem});
    }
    VEC_SORT(&listing->records, compare_items);
    return true;
}

static bool list_blobs(Pool *pool, StoreListing *listing, Error *error) {
    Strings names = {0};
    if (listing->blobs_fd < 0)
        return true;
    if (!list_names(pool, listing->blobs_fd, LAYOUT_BLOBS, LAYOUT_MOST_BLOBS, &names, error))
        return false;
    EACH (name, names)
        VEC_PUSH(pool, &listing->blobs, (Item){.name = *name});
    VEC_SORT(&listing->blobs, compare_items);
    return true;
}

/* Keeps only the time of each record, which is all that another record can need of it. A record
 * that fails to load here is reported later, by check_records. */
static bool note_times(const StoreListing *listing, Error *error) {
    uint64_t total = 0;
    EACH (record, listing->records) {
        SCOPED_POOL(local);
        Buf bytes = {0};
        json_t *envelope = NULL;
        if (read_record(local, listing, record, &bytes, error))
            record->is_known = record_load(local, bytes.data, bytes.size, &envelope, error);
        record->time = record_time(envelope);
        total += bytes.size;
        if (total > MOST_RECORD_BYTES)
            return FAIL(error, "its records are past the limit of %" PRIu64 " GiB",
                        MOST_RECORD_BYTES / GIB);
    }
    return true;
}

static void check_records(StoreListing *listing, Problems *problems) {
    const StoreLookup lookup = {.blob = blob_state, .record = find_record, .context = listing};
    for (size_t i = 0; i < listing->records.count && !problems_are_full(problems); i++) {
        SCOPED_POOL(local);
        const Item *record = &listing->records.items[i];
        Error error;
        Buf bytes = {0};
        problems->subject = ijson_is_hash(record->name) ? record->name : SUBJECT_STORE;
        if (read_record(local, listing, record, &bytes, &error))
            record_check(bytes.data, bytes.size, record->name, &lookup, problems);
        else
            problems_add(problems, LEVEL_ERROR, "%s", error.text);
    }
}

/* `inner` leads from the folder that the user named to the store. */
static bool check_store(const char *path, const char *inner, StoreReport *report, Error *error) {
    SCOPED_POOL(local);
    const int flags = O_RDONLY | O_DIRECTORY;
    SCOPED_FD int root = open(path, flags | O_CLOEXEC);
    if (root < 0)
        return FAIL_ERRNO(error, "cannot open %s", path);
    const char *records_path = pool_printf(local, "%s" LAYOUT_RECORDS, inner);
    SCOPED_FD int records = fd_open_beneath(root, records_path, flags);
    if (records < 0)
        return FAIL_ERRNO(error, "there is no store in %s: %s/", path, records_path);
    SCOPED_FD int blobs =
        fd_open_beneath(root, pool_printf(local, "%s" LAYOUT_BLOBS, inner), flags);
    if (blobs < 0 && errno != ENOENT && errno != ENOTDIR)
        return FAIL_ERRNO(error, "cannot open " LAYOUT_BLOBS "/");

    StoreListing listing = {.records_fd = records, .blobs_fd = blobs};
    /* The names of the records become the subjects of problems, so they go in the report's pool. */
    if (!list_records(report->problems.pool, &listing, error))
        return false;
    if (!list_blobs(local, &listing, error))
        return false;
    if (!note_times(&listing, error))
        return false;
    report->records = listing.records.count;
    check_records(&listing, &report->problems);
    return true;
}

static bool check_folder(const char *path, bool may_be_nested, StoreReport *report, Error *error) {
    bool is_nested = false;
    if (may_be_nested && !layout_is_nested(path, LAYOUT_TO_READ, &is_nested, error))
        return false;
    return check_store(path, is_nested ? LAYOUT_STORE "/" : "", report, error);
}

static StoreReport report_on(Pool *pool, const char *path, bool may_be_nested) {
    StoreReport report = {.problems = {.pool = pool, .subject = SUBJECT_STORE}};
    Error error;
    report.is_store = check_folder(path, may_be_nested, &report, &error);
    if (!report.is_store)
        problems_add(&report.problems, LEVEL_ERROR, "%s", error.text);
    return report;
}

StoreReport verify_store(Pool *pool, const char *path) {
    return report_on(pool, path, false);
}

StoreReport verify_folder(Pool *pool, const char *path) {
    return report_on(pool, path, true);
}
