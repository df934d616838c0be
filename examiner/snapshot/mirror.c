#include "examiner/snapshot/mirror.h"

#include "base/index.h"
#include "base/path.h"
#include "base/scratch.h"
#include "base/threads.h"
#include "examiner/view/products.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>
#include <unistd.h>

#define BOOT_ID "/proc/sys/kernel/random/boot_id"
enum { MOST_MIRRORS = 1024 };
/* To be raised whenever the same tar would be unpacked otherwise, as with other times. */
enum { LAYOUT = 2 };
enum { FIRST_LAYOUT = 1 };

/* The state file is a heading, then a line for each chunk. It exists only while it is true. */
struct Mirror {
    Pool *pool;
    const char *folder;
    const char *files;
    const char *state_file;
    uid_t owner;
    const char *boot;
    const char *git_folder;
    bool has_git_link;
    Index held;
    pthread_mutex_t lock; /* over `state` */
    Pool state_pool;
    Buf state;
};

static void release(void *thing) {
    Mirror *mirror = thing;
    pool_release(&mirror->state_pool);
    if (!file_exists(mirror->state_file))
        scratch_discard(mirror->folder);
}

bool mirror_open(Pool *pool, const char *cache, const char *key, uid_t owner,
                 const char *git_folder, Mirror **mirror, Error *error) {
    const Digest name = digest_of(key, strlen(key));
    Buf boot;
    if (!file_read(pool, BOOT_ID, KIB, &boot, error))
        return false;
    for (unsigned i = 0; i < MOST_MIRRORS; i++) {
        const char *folder =
            pool_printf(pool, "%s/" MIRROR_FOLDER "/%s-%u", cache, digest_short(pool, &name), i);
        if (!folder_make(folder, 0700, error))
            return false;
        if (!scratch_claim(pool, folder, CLAIM_ALONE))
            continue;
        Mirror *opened = POOL_NEW(pool, Mirror);
        *opened = (Mirror){.pool = pool,
                           .folder = folder,
                           .files = path_join(pool, folder, "files"),
                           .state_file = path_join(pool, folder, "state"),
                           .owner = owner,
                           .git_folder = git_folder,
                           .boot = pool_copy(pool, boot.data, strcspn(boot.data, "\n")),
                           .lock = PTHREAD_MUTEX_INITIALIZER};
        opened->state = buf_new(&opened->state_pool);
        pool_defer(pool, release, opened);
        *mirror = opened;
        return true;
    }
    return FAIL_ERRNO(error, "cannot lock a folder in %s/" MIRROR_FOLDER, cache);
}

const char *mirror_path(const Mirror *mirror) {
    return mirror->files;
}

static const char *heading(Pool *pool, const Mirror *mirror, size_t count) {
    const int layout = mirror->git_folder ? LAYOUT : FIRST_LAYOUT;
    return pool_printf(pool, "%d %s %u %zu\n", layout, mirror->boot, mirror->owner, count);
}

/* What the mirror holds, or NULL if it cannot be trusted. */
static const Tree *recall(Pool *pool, Mirror *mirror) {
    Error unusable;
    struct stat status;
    Tree *old = NULL;
    Buf state;
    if (stat(mirror->state_file, &status) != 0 ||
        !file_read(pool, mirror->state_file, GIB, &state, &unusable) ||
        !tree_list(pool, mirror->files, NULL, &old, &unusable) || old->left_out.count > 0 ||
        old->changed > file_change_time(&status) ||
        !starts_with(state.data, heading(pool, mirror, old->files.count)))
        return NULL;
    const Strings lines = strings_split(pool, state.data, '\n');
    EACH (line, lines)
        (void)index_add(mirror->pool, &mirror->held, *line);
    return old;
}

bool mirror_unpacker(Pool *pool, const Mirror *mirror, Unpacker **unpacker, Error *error) {
    return unpack_start(pool, mirror->files, mirror->owner, 0755, unpacker, error);
}

/* An archive can bring one. */
static bool has_git(const Tree *tree) {
    EACH (file, tree->files)
        if (path_within(file->path, ".git"))
            return true;
    return false;
}

bool mirror_prepare(Mirror *mirror, const Tree *tree, Error *error) {
    SCOPED_POOL(local);
    const Tree *old = recall(local, mirror);
    Unpacker *unpacker = NULL;
    mirror->has_git_link = mirror->git_folder && tree->files.count > 0 && !has_git(tree);
    buf_puts(&mirror->state, heading(local, mirror, tree->files.count + mirror->has_git_link));
    if ((unlink(mirror->state_file) != 0 && errno != ENOENT) ||
        (!old && file_exists(mirror->files) && !scratch_remove(mirror->files)))
        return FAIL_ERRNO(error, "cannot clear %s", mirror->folder);
    if (!mirror_unpacker(local, mirror, &unpacker, error))
        return false;
    for (size_t i = 0; old && i < old->files.count; i++) {
        const TreeFile *was = &old->files.items[i];
        const TreeFile *is = tree_find(tree, was->path);
        if ((!is || (is->kind == FILE_LINK) != (was->kind == FILE_LINK)) &&
            !unpack_remove(unpacker, was->path, error))
            return false;
    }
    return true;
}

/* A chunk that starts inside a file does not name that file itself. */
static const char *line_for(Pool *pool, const Chunk *chunk, const Digest *digest) {
    const Piece *first = chunk->pieces.count > 0 ? &chunk->pieces.items[0] : NULL;
    if (!first || first->offset == 0)
        return digest->text;
    const Digest path = digest_of(first->file->path, strlen(first->file->path));
    return pool_printf(pool, "%s %s %" PRIu64, digest->text, path.text, first->offset);
}

static time_t time_of(const Mirror *mirror, const TreeFile *file) {
    return mirror->git_folder ? product_time(file) : TAR_TIME;
}

bool mirror_update(Mirror *mirror, Unpacker *unpacker, const Chunk *chunk, const Digest *digest,
                   Error *error) {
    SCOPED_POOL(local);
    const char *line = line_for(local, chunk, digest);
    const Sink sink = unpack_sink(unpacker);
    lock_take(&mirror->lock);
    buf_printf(&mirror->state, "%s\n", line);
    lock_give(&mirror->lock);
    if (index_get(&mirror->held, line))
        return true;
    EACH (piece, chunk->pieces)
        if (!unpack_begin(unpacker, piece->file, piece->offset, error) ||
            !sink.write(sink.context, chunk->bytes.data + piece->at, piece->size, error) ||
            !unpack_end_at(unpacker, time_of(mirror, piece->file), error))
            return false;
    return true;
}

/* A state file that is cut short only forgets some chunks. */
bool mirror_finish(Mirror *mirror, Error *error) {
    SCOPED_POOL(local);
    const TreeFile link = {.path = ".git", .target = mirror->git_folder, .kind = FILE_LINK};
    Unpacker *unpacker = NULL;
    if (mirror->has_git_link && !(mirror_unpacker(local, mirror, &unpacker, error) &&
                                  unpack_begin(unpacker, &link, 0, error)))
        return false;
    return file_create(mirror->state_file, mirror->state.data, mirror->state.size, 0600, error);
}
