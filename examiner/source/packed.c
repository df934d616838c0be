#include "examiner/source/packed.h"

#include "base/index.h"
#include "examiner/source/spool.h"

#include <archive.h>
#include <archive_entry.h>
#include <locale.h>
#include <string.h>
#include <unistd.h>

enum { BLOCK_SIZE = 128 * 1024 };

typedef struct {
    Pool *pool;
    struct archive *archive;
    Spool spool;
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

static bool add_entry(Reading *reading, struct archive_entry *entry, Error *error) {
    SCOPED_POOL(local);
    Spool *spool = &reading->spool;
    const char *name = archive_entry_pathname(entry);
    const char *twin = archive_entry_hardlink(entry);
    const char *target = archive_entry_symlink(entry);
    const mode_t type = archive_entry_filetype(entry);
    if (!name)
        return unreadable(reading, error);
    TreeFile file = {.path = without_decoration(local, name)};
    if (type == AE_IFDIR)
        return same(file.path, "") || same(file.path, ".") ||
               spool_add_folder(spool, file.path, error);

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
    TreeFile *added = POOL_NEW(reading->pool, TreeFile);
    *added = spool->tree->files.items[spool->tree->files.count - 1];
    index_put(reading->pool, &reading->earlier, added->path, added);
    return same_as || file.kind == FILE_LINK || copy_content(reading, &file, error);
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

bool packed_list(Pool *pool, const char *path, const char *cache, const Tree **tree, Error *error) {
    SCOPED_FD int fd = -1;
    SCOPED_POOL(local);
    Reading reading = {.pool = local, .archive = archive_read_new()};
    if (!reading.archive)
        die("out of memory");
    pool_defer(local, free_archive, reading.archive);
    if (!file_open(path, &fd, error) || !spool_start(pool, cache, path, &reading.spool, error))
        return false;
    choose_locale(local, fd);
    /* Anything but ARCHIVE_OK here would mean that it runs an outside program. */
    if (archive_read_support_filter_gzip(reading.archive) != ARCHIVE_OK ||
        archive_read_support_filter_zstd(reading.archive) != ARCHIVE_OK ||
        archive_read_support_format_tar(reading.archive) != ARCHIVE_OK ||
        archive_read_support_format_zip_seekable(reading.archive) != ARCHIVE_OK ||
        archive_read_open_fd(reading.archive, fd, BLOCK_SIZE) != ARCHIVE_OK)
        return unreadable(&reading, error);
    for (;;) {
        struct archive_entry *entry = NULL;
        const int status = archive_read_next_header(reading.archive, &entry);
        if (status == ARCHIVE_EOF)
            return spool_finish(&reading.spool, tree, error);
        if (status != ARCHIVE_OK && status != ARCHIVE_WARN)
            return unreadable(&reading, error);
        if (!add_entry(&reading, entry, error))
            return false;
    }
}
