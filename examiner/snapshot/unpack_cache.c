#include "examiner/snapshot/unpack_cache.h"

#include "base/map.h"
#include "base/path.h"
#include "base/temp_folder.h"
#include "base/threads.h"
#include "examiner/prepare/build_products.h"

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
struct UnpackCache {
    Pool *pool;
    const char *folder;
    const char *files;
    const char *state_file;
    uid_t owner;
    const char *boot;
    const char *git_folder;
    bool has_git_link;
    Map held;
    pthread_mutex_t lock; /* over `state` */
    Pool state_pool;
    Buf state;
};

static void release(void *thing) {
    UnpackCache *unpack_cache = thing;
    pool_release(&unpack_cache->state_pool);
    if (!file_exists(unpack_cache->state_file))
        temp_folder_discard(unpack_cache->folder);
}

bool unpack_cache_open(Pool *pool, const char *cache, const char *key, uid_t owner,
                       const char *git_folder, UnpackCache **unpack_cache, Error *error) {
    const Digest name = digest_of(key, strlen(key));
    Buf boot;
    if (!file_read(pool, BOOT_ID, KIB, &boot, error))
        return false;
    for (unsigned i = 0; i < MOST_MIRRORS; i++) {
        const char *folder =
            pool_printf(pool, "%s/" MIRROR_FOLDER "/%s-%u", cache, digest_short(pool, &name), i);
        if (!folder_make(folder, 0700, error))
            return false;
        if (!temp_folder_claim(pool, folder, CLAIM_ALONE))
            continue;
        UnpackCache *opened = POOL_NEW(pool, UnpackCache);
        *opened = (UnpackCache){.pool = pool,
                                .folder = folder,
                                .files = path_join(pool, folder, "files"),
                                .state_file = path_join(pool, folder, "state"),
                                .owner = owner,
                                .git_folder = git_folder,
                                .boot = pool_copy(pool, boot.data, strcspn(boot.data, "\n")),
                                .lock = PTHREAD_MUTEX_INITIALIZER};
        opened->state = buf_new(&opened->state_pool);
        pool_defer(pool, release, opened);
        *unpack_cache = opened;
        return true;
    }
    return FAIL_ERRNO(error, "cannot lock a folder in %s/" MIRROR_FOLDER, cache);
}

const char *unpack_cache_path(const UnpackCache *unpack_cache) {
    return unpack_cache->files;
}

static const char *heading(Pool *pool, const UnpackCache *unpack_cache, size_t count) {
    const int layout = unpack_cache->git_folder ? LAYOUT : FIRST_LAYOUT;
    return pool_printf(pool, "%d %s %u %zu\n", layout, unpack_cache->boot, unpack_cache->owner,
                       count);
}

/* What the mirror holds, or NULL if it cannot be trusted. */
static const Tree *recall(Pool *pool, UnpackCache *unpack_cache) {
    Error unusable;
    struct stat status;
    Tree *old = NULL;
    Buf state;
    if (stat(unpack_cache->state_file, &status) != 0 ||
        !file_read(pool, unpack_cache->state_file, GIB, &state, &unusable) ||
        !tree_list(pool, unpack_cache->files, NULL, &old, &unusable) || old->left_out.count > 0 ||
        old->changed > file_change_time(&status) ||
        !starts_with(state.data, heading(pool, unpack_cache, old->files.count)))
        return NULL;
    const Strings lines = strings_split(pool, state.data, '\n');
    EACH (line, lines)
        (void)map_add(unpack_cache->pool, &unpack_cache->held, *line);
    return old;
}

bool unpack_cache_unpacker(Pool *pool, const UnpackCache *unpack_cache, Unpacker **unpacker,
                           Error *error) {
    return unpack_start(pool, unpack_cache->files, unpack_cache->owner, 0755, unpacker, error);
}

/* An archive can bring one. */
static bool has_git(const Tree *tree) {
    EACH (file, tree->files)
        if (path_within(file->path, ".git"))
            return true;
    return false;
}

bool unpack_cache_prepare(UnpackCache *unpack_cache, const Tree *tree, Error *error) {
    SCOPED_POOL(local);
    const Tree *old = recall(local, unpack_cache);
    Unpacker *unpacker = NULL;
    unpack_cache->has_git_link =
        unpack_cache->git_folder && tree->files.count > 0 && !has_git(tree);
    buf_puts(&unpack_cache->state,
             heading(local, unpack_cache, tree->files.count + unpack_cache->has_git_link));
    if ((unlink(unpack_cache->state_file) != 0 && errno != ENOENT) ||
        (!old && file_exists(unpack_cache->files) && !temp_folder_remove(unpack_cache->files)))
        return FAIL_ERRNO(error, "cannot clear %s", unpack_cache->folder);
    if (!unpack_cache_unpacker(local, unpack_cache, &unpacker, error))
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

static time_t time_of(const UnpackCache *unpack_cache, const TreeFile *file) {
    return unpack_cache->git_folder ? product_time(file) : TAR_TIME;
}

bool unpack_cache_update(UnpackCache *unpack_cache, Unpacker *unpacker, const Chunk *chunk,
                         const Digest *digest, Error *error) {
    SCOPED_POOL(local);
    const char *line = line_for(local, chunk, digest);
    const Sink sink = unpack_sink(unpacker);
    lock_take(&unpack_cache->lock);
    buf_printf(&unpack_cache->state, "%s\n", line);
    lock_give(&unpack_cache->lock);
    if (map_get(&unpack_cache->held, line))
        return true;
    EACH (piece, chunk->pieces)
        if (!unpack_begin(unpacker, piece->file, piece->offset, error) ||
            !sink.write(sink.context, chunk->bytes.data + piece->at, piece->size, error) ||
            !unpack_end_at(unpacker, time_of(unpack_cache, piece->file), error))
            return false;
    return true;
}

/* A state file that is cut short only forgets some chunks. */
bool unpack_cache_finish(UnpackCache *unpack_cache, Error *error) {
    SCOPED_POOL(local);
    const TreeFile link = {.path = ".git", .target = unpack_cache->git_folder, .kind = FILE_LINK};
    Unpacker *unpacker = NULL;
    if (unpack_cache->has_git_link &&
        !(unpack_cache_unpacker(local, unpack_cache, &unpacker, error) &&
          unpack_begin(unpacker, &link, 0, error)))
        return false;
    return file_create(unpack_cache->state_file, unpack_cache->state.data, unpack_cache->state.size,
                       0600, error);
}
