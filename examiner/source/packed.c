#include "examiner/source/packed.h"

#include "base/index.h"
#include "base/interrupt.h"
#include "base/path.h"
#include "base/scratch.h"
#include "examiner/source/spool.h"

#include <archive.h>
#include <archive_entry.h>
#include <inttypes.h>
#include <locale.h>
#include <string.h>
#include <unistd.h>

enum { BLOCK_SIZE = 128 * 1024 };

/* A zip's local header: where its fields lie, and two of their values. */
enum { ZIP_FLAGS = 6, ZIP_METHOD = 8, ZIP_NAME_SIZE = 26, ZIP_EXTRA_SIZE = 28, ZIP_NAME = 30 };
enum { ZIP_IS_UTF8 = 0x800, ZIP_STORED = 0, ZIP_LONGEST_HEADER = 256 * 1024 };
static const char ZIP_MAGIC[] = "PK\3\4";

typedef struct {
    Pool *pool;
    int fd;
    struct archive *archive;
    Spool spool;
    uint64_t most_bytes;
    Index earlier; /* the files so far, which a hard link may name */
} Reading;

static bool unreadable(const Reading *reading, Error *error) {
    const char *why = archive_error_string(reading->archive);
    error_set(error, "%s: %s", reading->spool.tree->path, why ? why : "the archive is damaged");
    return FAIL_ADVISING(error, "A workspace is a folder, a tar (plain, gzip or zstd) or a zip.");
}

/* `tar -C folder .` starts each name with "./", and a folder's ends with a slash. */
static const char *without_decoration(Pool *pool, const char *name) {
    while (starts_with(name, "./"))
        name += 2;
    const size_t length = strlen(name);
    return pool_copy(pool, name, length > 1 && name[length - 1] == '/' ? length - 1 : length);
}

static bool copy_content(Reading *reading, const TreeFile *file, Error *error) {
    const Sink sink = spool_sink(&reading->spool);
    char block[BLOCK_SIZE];
    uint64_t total = 0;
    for (ssize_t size; (size = archive_read_data(reading->archive, block, sizeof block)) != 0;) {
        if (size < 0)
            return unreadable(reading, error);
        total += (uint64_t)size;
        if (total > file->size)
            break;
        if (!sink.write(sink.context, block, (size_t)size, error))
            return false;
    }
    return total == file->size || FAIL(error, "%s: %s is not of the size that the archive says",
                                       reading->spool.tree->path, file->path);
}

static bool is_zip(const Reading *reading) {
    return (archive_format(reading->archive) & ARCHIVE_FORMAT_BASE_MASK) == ARCHIVE_FORMAT_ZIP;
}

static size_t zip_field(const char *header, size_t at) {
    return (unsigned char)header[at] | (size_t)(unsigned char)header[at + 1] << 8;
}

/* libarchive composes the accents of a name that a zip marks as UTF-8, and cannot be told not to.
 * So the bytes are taken from the header that it has just read, which a link's target follows. */
static bool respell(Pool *pool, const Reading *reading, const char **name, const char **target,
                    Error *error) {
    const int64_t end = archive_filter_bytes(reading->archive, 0);
    const int64_t passed = end - archive_read_header_position(reading->archive);
    const size_t size = passed > 0 && passed < ZIP_LONGEST_HEADER ? (size_t)passed
                        : end < ZIP_LONGEST_HEADER                ? (size_t)end
                                                                  : ZIP_LONGEST_HEADER;
    char *bytes = pool_alloc(pool, size + 1, 1);
    size_t found = 0;
    if (pread(reading->fd, bytes, size, end - (int64_t)size) != (ssize_t)size)
        return FAIL(error, "%s changed while it was being read", reading->spool.tree->path);
    for (size_t at = 0; at + ZIP_NAME <= size; at++) {
        const char *header = bytes + at;
        const size_t length = zip_field(header, ZIP_NAME_SIZE);
        const size_t content = at + ZIP_NAME + length + zip_field(header, ZIP_EXTRA_SIZE);
        if (!starts_with(header, ZIP_MAGIC) || (*target ? content > size : content != size))
            continue;
        found++;
        if ((zip_field(header, ZIP_FLAGS) & ZIP_IS_UTF8) == 0)
            continue;
        /* In a name from Windows, libarchive has turned each backslash into a slash. */
        if (!memchr(header + ZIP_NAME, '\\', length))
            *name = pool_copy(pool, header + ZIP_NAME, length);
        if (*target && zip_field(header, ZIP_METHOD) == ZIP_STORED)
            *target = pool_copy(pool, bytes + content, size - content);
    }
    return found == 1 || FAIL(error, "%s: the header of %s can be read in more than one way",
                              reading->spool.tree->path, *name);
}

static bool too_large(const Reading *reading, Error *error) {
    return FAIL(error, "%s unpacks to more than %" PRIu64 " MiB, the limit for one of its size",
                reading->spool.tree->path, reading->most_bytes / MIB);
}

static bool add_entry(Reading *reading, struct archive_entry *entry, Error *error) {
    SCOPED_POOL(local);
    Spool *spool = &reading->spool;
    const char *name = archive_entry_pathname(entry);
    const char *twin = archive_entry_hardlink(entry);
    const char *target = archive_entry_symlink(entry);
    const mode_t type = archive_entry_filetype(entry);
    if (!name)
        return unreadable(reading, error);
    if (is_zip(reading) && !respell(local, reading, &name, &target, error))
        return false;
    TreeFile file = {.path = without_decoration(local, name)};
    if (type == AE_IFDIR)
        return same(file.path, "") || same(file.path, ".")
                   ? tree_tally(&spool->tally, spool->tree, &file, error) && interrupt_check(error)
                   : spool_add_folder(spool, file.path, error);

    const TreeFile *same_as =
        twin ? index_get(&reading->earlier, without_decoration(local, twin)) : NULL;
    if (same_as && archive_entry_size(entry) == 0) {
        file = (TreeFile){file.path, same_as->target, same_as->size, same_as->kind, 0};
    } else if (!twin && type == AE_IFLNK) {
        file = (TreeFile){file.path, target ? target : "", 0, FILE_LINK, 0};
    } else if (!twin && type == AE_IFREG) {
        file.size = (uint64_t)archive_entry_size(entry);
        file.kind = archive_entry_perm(entry) & S_IXUSR ? FILE_EXECUTABLE : FILE_PLAIN;
    } else {
        return FAIL(error,
                    "%s: %s is no file, folder, symbolic link or hard link to an earlier file",
                    spool->tree->path, name);
    }
    if (!spool_add(spool, file, same_as, error))
        return false;
    if (spool->tally.bytes > reading->most_bytes)
        return too_large(reading, error);
    TreeFile *added = POOL_NEW(reading->pool, TreeFile);
    *added = spool->tree->files.items[spool->tree->files.count - 1];
    index_put(reading->pool, &reading->earlier, added->path, added);
    return same_as || file.kind == FILE_LINK || copy_content(reading, &file, error);
}

/* libarchive takes a tar that stops between two entries for a whole one. */
static bool check_end(const Reading *reading, Error *error) {
    return is_zip(reading) ||
           archive_filter_bytes(reading->archive, 0) >
               archive_read_header_position(reading->archive) ||
           FAIL(error, "%s is cut short: it lacks the blocks that end a tar",
                reading->spool.tree->path);
}

static void free_archive(void *archive) {
    (void)archive_read_free(archive);
}

static void restore_locale(void *locale) {
    (void)uselocale(LC_GLOBAL_LOCALE);
    freelocale(locale);
}

/* libarchive converts names to the locale. In "C" it warns, and leaves a tar's names as the bytes
 * that they are; but a zip's it gives only in a UTF-8 locale. */
static void choose_locale(Pool *pool, int fd) {
    char magic[2] = {0};
    if (pread(fd, magic, sizeof magic, 0) != sizeof magic || memcmp(magic, "PK", sizeof magic) != 0)
        return;
    locale_t locale = newlocale(LC_CTYPE_MASK, "C.UTF-8", NULL);
    if (locale && uselocale(locale))
        pool_defer(pool, restore_locale, locale);
}

bool packed_list(Pool *pool, const char *path, const char *cache, uint64_t most_bytes,
                 const Tree **tree, Error *error) {
    SCOPED_FD int fd = -1;
    SCOPED_POOL(local);
    Reading reading = {.pool = local, .archive = archive_read_new(), .most_bytes = most_bytes};
    if (!reading.archive)
        die("out of memory");
    pool_defer(local, free_archive, reading.archive);
    if (!file_open(path, &fd, error) || !spool_start(pool, cache, path, &reading.spool, error))
        return false;
    reading.fd = fd;
    choose_locale(local, fd);
    /* Anything but ARCHIVE_OK here would mean that it runs an outside program. */
    if (archive_read_support_filter_gzip(reading.archive) != ARCHIVE_OK ||
        archive_read_support_filter_zstd(reading.archive) != ARCHIVE_OK ||
        archive_read_support_format_tar(reading.archive) != ARCHIVE_OK ||
        archive_read_support_format_zip_seekable(reading.archive) != ARCHIVE_OK ||
        archive_read_open_fd(reading.archive, fd, BLOCK_SIZE) != ARCHIVE_OK)
        return unreadable(&reading, error);
    /* The last filter is the file itself. */
    if (archive_filter_count(reading.archive) > 2)
        return FAIL(error, "%s is compressed more than once", path);
    for (;;) {
        struct archive_entry *entry = NULL;
        const int status = archive_read_next_header(reading.archive, &entry);
        if (status == ARCHIVE_EOF)
            return check_end(&reading, error) && spool_finish(&reading.spool, tree, error);
        if (status != ARCHIVE_OK && status != ARCHIVE_WARN)
            return unreadable(&reading, error);
        /* Headers alone can be endless too. */
        if (!is_zip(&reading) &&
            (uint64_t)archive_filter_bytes(reading.archive, 0) / 2 > most_bytes)
            return too_large(&reading, error);
        if (!add_entry(&reading, entry, error))
            return false;
    }
}

static bool write_tar(void *fd, const void *bytes, size_t size, Error *error) {
    return fd_write(*(const int *)fd, bytes, size) ||
           FAIL_ERRNO(error, "cannot keep the snapshot in the cache");
}

bool packed_list_stored(Pool *pool, const Store *store, const Digest *snapshot, const char *cache,
                        const Tree **tree, Error *error) {
    SCOPED_POOL(local);
    const char *folder = NULL;
    Draft *draft = NULL;
    if (!scratch_make(local, cache, &folder, error) ||
        !draft_start(local, path_join(local, folder, "snapshot.tar"), 0600, &draft, error))
        return false;
    if (!chunks_read(store, snapshot, (Sink){write_tar, &draft->fd}, error)) {
        error_add_context(error, "snapshot %s", digest_short(local, snapshot));
        return error->damage &&
               FAIL_ADVISING(error, "`warrant gc` gives up old snapshots that no gate let through. "
                                    "Verifying the same workspace stores one again.");
    }
    return packed_list(pool, pool_printf(pool, "%s", draft->temporary), cache, TREE_MOST_BYTES,
                       tree, error);
}
