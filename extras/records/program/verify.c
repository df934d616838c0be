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

/* These are sorted and searched by name. A stranger could choose names that all collide in an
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
} Survey;

static int compare_items(const void *left, const void *right) {
    return strcmp(((const Item *)left)->name, ((const Item *)right)->name);
}

static Item *find(const Items *items, const char *name) {
    const Item wanted = {.name = name};
    if (items->count == 0 || !ijson_is_hash(name))
        return NULL;
    return bsearch(&wanted, items->items, items->count, sizeof wanted, compare_items);
}

static BlobState read_blob(Survey *survey, const char *hash) {
    SCOPED_POOL(local);
    uint64_t left = 0;
    SCOPED_FD int fd = layout_open(survey->blobs_fd, hash, &left);
    if (fd < 0)
        return errno == EINVAL ? BLOB_ABSENT : BLOB_UNCHECKED;
    if (left > MOST_BLOB_BYTES - survey->blob_bytes)
        return BLOB_UNCHECKED;
    survey->blob_bytes += left;
    Hasher *hasher = hasher_new(local);
    char block[BLOCK_SIZE];
    for (ssize_t size; (size = read(fd, block, sizeof block)) != 0; left -= (uint64_t)size) {
        if (size < 0 || (uint64_t)size > left)
            return BLOB_UNCHECKED;
        hasher_add(hasher, block, (size_t)size);
    }
    const Digest found = hasher_finish(hasher);
    return same(digest_hex(&found), hash) ? BLOB_INTACT : BLOB_ALTERED;
}

static BlobState blob_state(void *context, const char *hash) {
    Survey *survey = context;
    Item *blob = find(&survey->blobs, hash);
    if (!blob)
        return BLOB_ABSENT;
    if (!blob->is_known)
        blob->state = read_blob(survey, hash);
    blob->is_known = true;
    return blob->state;
}

static bool find_record(void *context, const char *id, int64_t *time) {
    const Survey *survey = context;
    const Item *record = find(&survey->records, id);
    if (!record || !record->is_known)
        return false;
    *time = record->time;
    return true;
}

static bool read_record(Pool *pool, const Survey *survey, const Item *record, Buf *bytes,
                        Error *error) {
    if (!ijson_is_hash(record->name))
        return FAIL(error, LAYOUT_RECORDS "/%s" LAYOUT_SUFFIX " is not named by an ID",
                    record->name);
    return layout_read(pool, survey->records_fd,
                       pool_printf(pool, "%s" LAYOUT_SUFFIX, record->name), RECORD_LARGEST, bytes,
                       error);
}

static bool list(Pool *pool, int folder, bool of_records, Items *items, Error *error) {
    const size_t most = of_records ? LAYOUT_MOST_RECORDS : LAYOUT_MOST_BLOBS;
    const char *what = of_records ? LAYOUT_RECORDS : LAYOUT_BLOBS;
    Strings names = {0};
    if (!folder_list(pool, folder, most, &names))
        return errno == E2BIG ? FAIL(error, "%s/ has more than %zu files", what, most)
                              : FAIL_ERRNO(error, "cannot list %s/", what);
    EACH (name, names) {
        const Item item = {.name = of_records ? layout_stem(pool, *name) : *name};
        if (item.name)
            VEC_PUSH(pool, items, item);
    }
    VEC_SORT(items, compare_items);
    return true;
}

/* Of each record only its time is kept, which is all that another can need of it. What fails here
 * is told when it fails again. */
static bool note_times(const Survey *survey, Error *error) {
    uint64_t total = 0;
    EACH (record, survey->records) {
        SCOPED_POOL(local);
        Buf bytes = {0};
        json_t *envelope = NULL;
        record->is_known = read_record(local, survey, record, &bytes, error) &&
                           record_load(local, bytes.data, bytes.size, &envelope, error);
        record->time = record_time(envelope);
        total += bytes.size;
        if (total > MOST_RECORD_BYTES)
            return FAIL(error, "its records are past the limit of %" PRIu64 " GiB",
                        MOST_RECORD_BYTES / GIB);
    }
    return true;
}

static void check_records(Survey *survey, Problems *problems) {
    const Surroundings surroundings = {blob_state, find_record, survey};
    for (size_t i = 0; i < survey->records.count && !problems_are_full(problems); i++) {
        SCOPED_POOL(local);
        const Item *record = &survey->records.items[i];
        Error error;
        Buf bytes = {0};
        problems->subject = ijson_is_hash(record->name) ? record->name : SUBJECT_STORE;
        if (read_record(local, survey, record, &bytes, &error))
            record_check(bytes.data, bytes.size, record->name, &surroundings, problems);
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

    Survey survey = {.records_fd = records, .blobs_fd = blobs};
    if (!list(report->problems.pool, records, true, &survey.records, error) ||
        (blobs >= 0 && !list(local, blobs, false, &survey.blobs, error)) ||
        !note_times(&survey, error))
        return false;
    report->records = survey.records.count;
    check_records(&survey, &report->problems);
    return true;
}

static StoreReport report_on(Pool *pool, const char *path, bool may_be_nested) {
    StoreReport report = {.problems = {.pool = pool, .subject = SUBJECT_STORE}};
    bool is_nested = false;
    Error error;
    report.is_store =
        (!may_be_nested || layout_is_nested(path, LAYOUT_TO_READ, &is_nested, &error)) &&
        check_store(path, is_nested ? LAYOUT_STORE "/" : "", &report, &error);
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
