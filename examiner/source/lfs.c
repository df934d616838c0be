#include "examiner/source/lfs.h"

#include "base/text.h"
#include "examiner/source/git.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#define OPENING "version https://git-lfs.github.com/spec/v1\noid "
enum { BLOCK_SIZE = 128 * 1024 };

/* Accepts only the exact form that git-lfs writes. */
static bool parse_pointer(const Buf *bytes, LfsPointer *pointer) {
    SCOPED_POOL(local);
    const size_t digest_end = strlen(OPENING) + DIGEST_LENGTH;
    if (!starts_with(bytes->data, OPENING) || bytes->size < digest_end)
        return false;
    const char *digest = pool_copy(local, bytes->data + strlen(OPENING), DIGEST_LENGTH);
    const char *rest = bytes->data + digest_end;
    if (!digest_parse(digest, &pointer->digest))
        return false;
    if (!starts_with(rest, "\nsize "))
        return false;
    if (!text_number(rest + strlen("\nsize "), TREE_LARGEST_FILE, &pointer->size, &rest))
        return false;
    return *rest == '\n' && rest + 1 == bytes->data + bytes->size;
}

void lfs_note_file(Pool *pool, LfsNotes *notes, const char *path, size_t place, const Buf *start) {
    static const char MARK[] = "oid sha256:";
    LfsPointer pointer = {.path = path, .place = place};
    if (!memmem(start->data, start->size, MARK, strlen(MARK)))
        return;
    pointer.is_well_formed = parse_pointer(start, &pointer);
    VEC_PUSH(pool, &notes->pointers, pointer);
}

/* Appends a file to a stream for git-fast-import(1). Each byte of its path is escaped in octal. */
static void add_to_import(Buf *stream, const char *path, const char *bytes, size_t size) {
    buf_puts(stream, "M 100644 inline \"");
    for (const char *at = path; *at; at++)
        buf_printf(stream, "\\%03o", (unsigned char)*at);
    buf_printf(stream, "\"\ndata %zu\n", size);
    buf_add(stream, bytes, size);
    buf_puts(stream, "\n");
}

void lfs_note_attributes(Pool *pool, LfsNotes *notes, const char *path, const Buf *bytes) {
    if (!notes->attributes.data)
        notes->attributes = buf_new(pool);
    add_to_import(&notes->attributes, path, bytes->data, bytes->size);
}

/* What ships depends on how git reads the attributes, so we ask git. We import the bytes that we
 * have verified into a new repository, and ask there. */
static const char LIST_FILTERS[] =
    "cd \"$TMPDIR\"; unset GIT_DIR GIT_ALTERNATE_OBJECT_DIRECTORIES\n"
    "git init -q --template= asked; cd asked; git fast-import --quiet --done\n"
    "git read-tree refs/heads/asked; git ls-files -z -- . ':!:.gitattributes' "
    "':!:*/.gitattributes' |\n"
    "    git check-attr --cached --stdin -z filter | tr '\\0\\n' '\\n?' | sed -n 'n;n;s/^/=/p'; "
    "echo";

static int compare_pointers(const void *left, const void *right) {
    return strcmp(((const LfsPointer *)left)->path, ((const LfsPointer *)right)->path);
}

/* Sorts the pointers in git's order, and gives a line for each: "=" followed by its filter. */
static bool ask_filters(Pool *pool, const Project *project, Source source, LfsNotes *notes,
                        Strings *filters, Error *error) {
    Buf stream = buf_new(pool);
    VEC_SORT(&notes->pointers, compare_pointers);
    buf_puts(&stream, "commit refs/heads/asked\ncommitter w <w> 0 +0000\ndata 0\n");
    buf_add(&stream, notes->attributes.data, notes->attributes.size);
    EACH (pointer, notes->pointers)
        add_to_import(&stream, pointer->path, "", 0);
    buf_puts(&stream, "done\n");
    if (!git_run_lines(pool, project, source, LIST_FILTERS, &stream, filters, error))
        return false;
    if (filters->count != notes->pointers.count)
        return FAIL(error, "%s: git cannot tell which files belong to Git LFS", source.workspace);
    return true;
}

/* Follows no link, and does not wait on a FIFO: the builder controls these folders. */
static int open_content(const Strings *folders, const LfsPointer *pointer) {
    SCOPED_POOL(local);
    SCOPED_FD int root = open("/", O_PATH | O_CLOEXEC);
    const char *hex = digest_hex(&pointer->digest);
    EACH (folder, *folders) {
        const char *path =
            pool_printf(local, "%s/lfs/objects/%.2s/%.2s/%s", *folder, hex, hex + 2, hex);
        SCOPED_FD int file = fd_open_beneath(root, path + 1, O_RDONLY | O_NONBLOCK | O_NOCTTY);
        struct stat status;
        if (file >= 0 && fstat(file, &status) == 0 && S_ISREG(status.st_mode))
            return fd_take(&file);
    }
    return -1;
}

/* The hash is checked only after the sink has had the bytes. */
static bool copy_content(const Strings *folders, const LfsPointer *pointer, Sink sink,
                         Error *error) {
    SCOPED_POOL(local);
    SCOPED_FD int file = open_content(folders, pointer);
    Hasher *hasher = hasher_new(local);
    char *block = pool_alloc(local, BLOCK_SIZE, 1);
    if (file < 0) {
        error_set(error, "its content is in Git LFS, and has not been fetched");
        return FAIL_ADVISING(
            error, "Run `git lfs fetch REMOTE COMMIT` in the repository that has the file.");
    }

    uint64_t left = pointer->size;
    while (left > 0) {
        const ssize_t size = read(file, block, left < BLOCK_SIZE ? left : BLOCK_SIZE);
        if (size < 0)
            return FAIL_ERRNO(error, "cannot read its content from Git LFS");
        if (size == 0)
            break;
        hasher_add(hasher, block, (size_t)size);
        if (!sink.write(sink.context, block, (size_t)size, error))
            return false;
        left -= (uint64_t)size;
    }

    const Digest found = hasher_finish(hasher);
    if (left == 0 && digest_equal(&found, &pointer->digest))
        return true;
    error_set(error, "its content in Git LFS was altered: it does not hash to its ID");
    return FAIL_ADVISING(error, "Run `git lfs fsck`, and fetch it again.");
}

static bool replace_pointer(const Strings *folders, const LfsPointer *pointer, Spool *spool,
                            Error *error) {
    if (!pointer->is_well_formed) {
        error_set(error, "its Git LFS pointer is malformed, or uses an extension");
        return FAIL_ADVISING(error, "Run `git add --renormalize .` and commit.");
    }
    if (!spool_replace(spool, pointer->place, pointer->size, error))
        return false;
    return copy_content(folders, pointer, spool_sink(spool), error);
}

bool lfs_fill(const Project *project, Source source, const Strings *folders, LfsNotes *notes,
              Spool *spool, Error *error) {
    SCOPED_POOL(local);
    Strings filters = {0};
    if (notes->pointers.count == 0 || notes->attributes.size == 0)
        return true;
    if (!ask_filters(local, project, source, notes, &filters, error))
        return false;

    for (size_t i = 0; i < filters.count; i++) {
        const LfsPointer *pointer = &notes->pointers.items[i];
        const Tree *tree = spool->tree;
        if (!same(filters.items[i], "=lfs"))
            continue;
        if (!replace_pointer(folders, pointer, spool, error))
            return FAIL_WITHIN(error, "%s: %s", tree->path, tree->files.items[pointer->place].path);
    }
    return true;
}
