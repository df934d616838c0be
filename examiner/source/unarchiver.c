#include "examiner/source/unarchiver.h"

#include <archive.h>
#include <archive_entry.h>
#include <errno.h>
#include <locale.h>
#include <string.h>
#include <unistd.h>

/* A zip's local header: where its fields lie, and two of their values. */
enum { ZIP_FLAGS = 6, ZIP_METHOD = 8, ZIP_NAME_SIZE = 26, ZIP_EXTRA_SIZE = 28, ZIP_NAME = 30 };
enum { ZIP_IS_UTF8 = 0x800, ZIP_STORED = 0, ZIP_LONGEST_HEADER = 256 * 1024 };
static const char ZIP_MAGIC[] = "PK\3\4";

typedef struct {
    int fd;
    struct archive *archive;
    char *block; /* the buffer through which libarchive is given the file */
    Sink records;
} ArchiveReader;

static bool fail_unreadable(const ArchiveReader *reader, Error *error) {
    const char *why = archive_error_string(reader->archive);
    error_set(error, "%s", why ? why : "the archive is damaged");
    return FAIL_ADVISING(error, "A workspace is a folder, a tar (plain, gzip or zstd) or a zip.");
}

static bool send_record(Sink sink, RecordHeader header, const char *first, const char *second,
                        Error *error) {
    if (!sink.write(sink.context, &header, sizeof header, error))
        return false;
    if (!sink.write(sink.context, first, header.first_size, error))
        return false;
    return sink.write(sink.context, second, header.second_size, error);
}

/* Truncates texts that are too long for a record. What remains is still far longer than a path may
 * be, so archive.c refuses it all the same. */
static bool send_texts(Sink sink, RecordHeader header, const char *first, const char *second,
                       Error *error) {
    header.first_size = strnlen(first, RECORD_LONGEST_PART);
    header.second_size = strnlen(second, RECORD_LONGEST_PART);
    return send_record(sink, header, first, second, error);
}

bool unarchiver_send_failure(Sink records, const Error *failure, Error *error) {
    const RecordHeader header = {.kind = RECORD_FAILURE};
    return send_texts(records, header, failure->text, failure->advice, error);
}

static bool send_content(const ArchiveReader *reader, const char *name, uint64_t file_size,
                         Error *error) {
    char block[RECORD_LONGEST_PART];
    uint64_t total = 0;
    for (;;) {
        const ssize_t size = archive_read_data(reader->archive, block, sizeof block);
        if (size == 0)
            break;
        if (size < 0)
            return fail_unreadable(reader, error);
        total += (uint64_t)size;
        if (total > file_size)
            break;
        const RecordHeader header = {.kind = RECORD_BYTES, .first_size = (uint64_t)size};
        if (!send_record(reader->records, header, block, "", error))
            return false;
    }
    if (total != file_size)
        return FAIL(error, "%s is not of the size that the archive says", name);
    return true;
}

static bool is_zip(const ArchiveReader *reader) {
    return (archive_format(reader->archive) & ARCHIVE_FORMAT_BASE_MASK) == ARCHIVE_FORMAT_ZIP;
}

static size_t zip_field(const char *header, size_t at) {
    return (unsigned char)header[at] | (size_t)(unsigned char)header[at + 1] << 8;
}

/* How many bytes before the offset `end` to search for the header that libarchive has just read. */
static size_t zip_search_size(const ArchiveReader *reader, int64_t end) {
    const int64_t passed = end - archive_read_header_position(reader->archive);
    if (passed > 0 && passed < ZIP_LONGEST_HEADER)
        return (size_t)passed;
    return end < ZIP_LONGEST_HEADER ? (size_t)end : ZIP_LONGEST_HEADER;
}

/* libarchive normalises the accents in a name that a zip marks as UTF-8, and cannot be told not to.
 * So we take the original bytes from the local header that it has just read. For a link, it has
 * also read the target, which follows the header. */
static bool take_raw_zip_names(Pool *pool, const ArchiveReader *reader, const char **name,
                               const char **target, Error *error) {
    const int64_t end = archive_filter_bytes(reader->archive, 0);
    const size_t size = zip_search_size(reader, end);
    char *bytes = pool_alloc(pool, size + 1, 1);
    size_t found = 0;
    if (pread(reader->fd, bytes, size, end - (int64_t)size) != (ssize_t)size)
        return FAIL(error, "it changed while it was being read");

    for (size_t at = 0; at + ZIP_NAME <= size; at++) {
        const char *header = bytes + at;
        const size_t length = zip_field(header, ZIP_NAME_SIZE);
        const size_t content = at + ZIP_NAME + length + zip_field(header, ZIP_EXTRA_SIZE);
        /* The right header ends exactly where libarchive stopped, unless a target follows it. */
        const bool ends_in_place = *target ? content <= size : content == size;
        if (!starts_with(header, ZIP_MAGIC) || !ends_in_place)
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
    if (found != 1)
        return FAIL(error, "the header of %s can be read in more than one way", *name);
    return true;
}

static RecordKind kind_of(struct archive_entry *entry) {
    const mode_t type = archive_entry_filetype(entry);
    if (type == AE_IFDIR)
        return RECORD_FOLDER;
    if (archive_entry_hardlink(entry))
        return archive_entry_size(entry) == 0 ? RECORD_HARD_LINK : RECORD_OTHER;
    if (type == AE_IFLNK)
        return RECORD_LINK;
    if (type != AE_IFREG)
        return RECORD_OTHER;
    return archive_entry_perm(entry) & S_IXUSR ? RECORD_EXECUTABLE : RECORD_PLAIN;
}

static bool send_entry(const ArchiveReader *reader, struct archive_entry *entry, Error *error) {
    SCOPED_POOL(local);
    const char *name = archive_entry_pathname(entry);
    const char *target = archive_entry_symlink(entry);
    RecordHeader header = {.kind = kind_of(entry)};
    const bool has_content = header.kind == RECORD_PLAIN || header.kind == RECORD_EXECUTABLE;
    if (!name)
        return fail_unreadable(reader, error);

    if (!is_zip(reader))
        header.unpacked = (uint64_t)archive_filter_bytes(reader->archive, 0);
    else if (!take_raw_zip_names(local, reader, &name, &target, error))
        return false;
    if (header.kind == RECORD_HARD_LINK)
        target = archive_entry_hardlink(entry);
    if (has_content)
        header.file_size = (uint64_t)archive_entry_size(entry);

    if (!send_texts(reader->records, header, name, target ? target : "", error))
        return false;
    if (!has_content)
        return true;
    return send_content(reader, name, header.file_size, error);
}

/* libarchive accepts a tar that is cut off between two entries. We do not: it must have consumed
 * the blocks that end a tar. */
static bool check_end(const ArchiveReader *reader, Error *error) {
    if (is_zip(reader))
        return true;
    if (archive_filter_bytes(reader->archive, 0) <= archive_read_header_position(reader->archive))
        return FAIL(error, "it is cut short: it lacks the blocks that end a tar");
    return true;
}

static void free_archive(void *archive) {
    (void)archive_read_free(archive);
}

static void restore_locale(void *locale) {
    (void)uselocale(LC_GLOBAL_LOCALE);
    freelocale(locale);
}

/* libarchive converts names to the current locale. In the "C" locale it warns, and leaves a tar's
 * names as raw bytes, which is what we want. It gives a zip's names only in a UTF-8 locale. */
void unarchiver_choose_locale(Pool *pool, int archive) {
    char magic[2] = {0};
    if (pread(archive, magic, sizeof magic, 0) != sizeof magic)
        return;
    if (memcmp(magic, "PK", sizeof magic) != 0)
        return;

    locale_t locale = newlocale(LC_CTYPE_MASK, "C.UTF-8", NULL);
    if (locale && uselocale(locale))
        pool_defer(pool, restore_locale, locale);
}

/* We give libarchive our own reader because its own calls fstat. glibc implements that with a
 * system call that can also take a path, which the confined process must not have. */
static la_ssize_t read_block(struct archive *archive, void *context, const void **block) {
    const ArchiveReader *reader = context;
    const ssize_t size = read(reader->fd, reader->block, RECORD_LONGEST_PART);
    if (size < 0)
        archive_set_error(archive, errno, "%s", strerror(errno));
    *block = reader->block;
    return size;
}

static la_int64_t seek_archive(struct archive *archive, void *context, la_int64_t offset,
                               int whence) {
    const ArchiveReader *reader = context;
    const off_t place = lseek(reader->fd, offset, whence);
    (void)archive;
    return place < 0 ? ARCHIVE_FATAL : place;
}

static bool open_archive(ArchiveReader *reader) {
    struct archive *archive = reader->archive;
    /* Any answer but ARCHIVE_OK would mean that libarchive runs an outside program to decompress.
     */
    if (archive_read_support_filter_gzip(archive) != ARCHIVE_OK)
        return false;
    if (archive_read_support_filter_zstd(archive) != ARCHIVE_OK)
        return false;

    if (archive_read_support_format_tar(archive) != ARCHIVE_OK)
        return false;
    if (archive_read_support_format_zip_seekable(archive) != ARCHIVE_OK)
        return false;
    if (archive_read_set_seek_callback(archive, seek_archive) != ARCHIVE_OK)
        return false;
    return archive_read_open(archive, reader, NULL, read_block, NULL) == ARCHIVE_OK;
}

static bool send_entries(ArchiveReader *reader, Error *error) {
    struct archive *archive = reader->archive;
    if (!open_archive(reader))
        return fail_unreadable(reader, error);
    /* The file itself counts as a filter, so two filters mean one layer of compression. */
    if (archive_filter_count(archive) > 2)
        return FAIL(error, "it is compressed more than once");
    for (;;) {
        struct archive_entry *entry = NULL;
        const int status = archive_read_next_header(archive, &entry);
        if (status == ARCHIVE_EOF)
            return check_end(reader, error);
        if (status != ARCHIVE_OK && status != ARCHIVE_WARN)
            return fail_unreadable(reader, error);
        if (!send_entry(reader, entry, error))
            return false;
    }
}

bool unarchiver_convert(int archive, Sink records, Error *error) {
    SCOPED_POOL(local);
    ArchiveReader reader = {.fd = archive,
                            .archive = archive_read_new(),
                            .block = pool_alloc(local, RECORD_LONGEST_PART, 1),
                            .records = records};
    Error failure;
    if (!reader.archive)
        die("out of memory");
    pool_defer(local, free_archive, reader.archive);
    if (send_entries(&reader, &failure))
        return send_texts(records, (RecordHeader){.kind = RECORD_END}, "", "", error);
    return unarchiver_send_failure(records, &failure, error);
}
