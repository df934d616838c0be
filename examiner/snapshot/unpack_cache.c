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
enum { MOST_COPIES = 1024 };
/* Raise this whenever the same tar would be unpacked differently, as with other file times. */
enum { LAYOUT = 2 };
enum { FIRST_LAYOUT = 1 };

/* The state file has a heading and then a line for each chunk. It is deleted before the files
 * change and written again afterwards, so it exists only while it describes them. */
struct UnpackCache {
    Pool *pool;
    const char *folder;
    const char *files;
    const char *state_file;
    uid_t owner;
    const char *boot_id;
    const char *git_folder;
    bool has_git_link;
    Map present; /* the lines of the previous state: chunks that need not be written again */
    pthread_mutex_t lock; /* over `state` */
    Pool state_pool;
    Buf state;
};

static void release_cache(void *opaque) {
    UnpackCache *cache = opaque;
    pool_release(&cache->state_pool);
    if (!file_exists(cache->state_file))
        temp_folder_discard(cache->folder);
}

bool unpack_cache_open(Pool *pool, const char *parent, const char *key, uid_t owner,
                       const char *git_folder, UnpackCache **cache, Error *error) {
    const Digest name = digest_of(key, strlen(key));
    Buf boot_id;
    if (!file_read(pool, BOOT_ID, KIB, &boot_id, error))
        return false;

    for (unsigned i = 0; i < MOST_COPIES; i++) {
        const char *folder =
            pool_printf(pool, "%s/" UNPACK_CACHE "/%s-%u", parent, digest_short(pool, &name), i);
        if (!folder_make(folder, 0700, error))
            return false;
        if (!temp_folder_claim(pool, folder, CLAIM_ALONE))
            continue;

        UnpackCache *opened = POOL_NEW(pool, UnpackCache);
        *opened =
            (UnpackCache){.pool = pool,
                          .folder = folder,
                          .files = path_join(pool, folder, "files"),
                          .state_file = path_join(pool, folder, "state"),
                          .owner = owner,
                          .git_folder = git_folder,
                          .boot_id = pool_copy(pool, boot_id.data, strcspn(boot_id.data, "\n")),
                          .lock = PTHREAD_MUTEX_INITIALIZER};
        opened->state = buf_new(&opened->state_pool);
        pool_defer(pool, release_cache, opened);
        *cache = opened;
        return true;
    }
    return FAIL_ERRNO(error, "cannot lock a folder in %s/" UNPACK_CACHE, parent);
}

const char *unpack_cache_path(const UnpackCache *cache) {
    return cache->files;
}

static const char *state_heading(Pool *pool, const UnpackCache *cache, size_t count) {
    const int layout = cache->git_folder ? LAYOUT : FIRST_LAYOUT;
    return pool_printf(pool, "%d %s %u %zu\n", layout, cache->boot_id, cache->owner, count);
}

/* Lists the files that the previous run left, and notes their chunks. NULL if they cannot be
 * trusted. */
static const Tree *load_previous(Pool *pool, UnpackCache *cache) {
    Error unusable;
    struct stat status;
    Tree *old = NULL;
    Buf state;
    if (stat(cache->state_file, &status) != 0)
        return NULL;
    if (!file_read(pool, cache->state_file, GIB, &state, &unusable))
        return NULL;
    if (!tree_list(pool, cache->files, NULL, &old, &unusable))
        return NULL;

    const bool has_special_files = old->left_out.count > 0;
    const bool was_touched = old->changed > file_change_time(&status);
    if (has_special_files || was_touched)
        return NULL;
    /* The heading has the layout, the boot, the owner and the number of files. */
    if (!starts_with(state.data, state_heading(pool, cache, old->files.count)))
        return NULL;

    const Strings lines = strings_split(pool, state.data, '\n');
    EACH (line, lines)
        (void)map_add(cache->pool, &cache->present, *line);
    return old;
}

bool unpack_cache_unpacker(Pool *pool, const UnpackCache *cache, Unpacker **unpacker,
                           Error *error) {
    return unpack_start(pool, cache->files, cache->owner, 0755, unpacker, error);
}

/* A workspace that is an archive can bring a .git of its own. */
static bool has_git(const Tree *tree) {
    EACH (file, tree->files)
        if (path_within(file->path, ".git"))
            return true;
    return false;
}

/* Removes the old files that `tree` lacks, and those that have changed between link and file. */
static bool remove_stale_files(Unpacker *unpacker, const Tree *old, const Tree *tree,
                               Error *error) {
    EACH (before, old->files) {
        const TreeFile *now = tree_find(tree, before->path);
        const bool is_reusable = now && (now->kind == FILE_LINK) == (before->kind == FILE_LINK);
        if (!is_reusable && !unpack_remove(unpacker, before->path, error))
            return false;
    }
    return true;
}

bool unpack_cache_prepare(UnpackCache *cache, const Tree *tree, Error *error) {
    SCOPED_POOL(local);
    const Tree *old = load_previous(local, cache);
    Unpacker *unpacker = NULL;
    cache->has_git_link = cache->git_folder && tree->files.count > 0 && !has_git(tree);
    buf_puts(&cache->state, state_heading(local, cache, tree->files.count + cache->has_git_link));

    /* Delete the state first, so that an update that is broken off is never trusted. */
    if (unlink(cache->state_file) != 0 && errno != ENOENT)
        return FAIL_ERRNO(error, "cannot clear %s", cache->folder);
    const bool has_untrusted_files = !old && file_exists(cache->files);
    if (has_untrusted_files && !temp_folder_remove(cache->files))
        return FAIL_ERRNO(error, "cannot clear %s", cache->folder);

    if (!unpack_cache_unpacker(local, cache, &unpacker, error))
        return false;
    if (!old)
        return true;
    return remove_stale_files(unpacker, old, tree, error);
}

/* The line that identifies a chunk in the state file. A chunk that starts in the middle of a file
 * has no tar header for it, so the line adds the file's path and the offset. */
static const char *state_line(Pool *pool, const Chunk *chunk, const Digest *digest) {
    const Piece *first = chunk->pieces.count > 0 ? &chunk->pieces.items[0] : NULL;
    if (!first || first->offset == 0)
        return digest->text;
    const Digest path = digest_of(first->file->path, strlen(first->file->path));
    return pool_printf(pool, "%s %s %" PRIu64, digest->text, path.text, first->offset);
}

static time_t time_of(const UnpackCache *cache, const TreeFile *file) {
    return cache->git_folder ? product_time(file) : TAR_TIME;
}

bool unpack_cache_update(UnpackCache *cache, Unpacker *unpacker, const Chunk *chunk,
                         const Digest *digest, Error *error) {
    SCOPED_POOL(local);
    const char *line = state_line(local, chunk, digest);
    const Sink sink = unpack_sink(unpacker);
    lock_take(&cache->lock);
    buf_printf(&cache->state, "%s\n", line);
    lock_give(&cache->lock);
    if (map_get(&cache->present, line))
        return true;

    EACH (piece, chunk->pieces) {
        if (!unpack_begin(unpacker, piece->file, piece->offset, error))
            return false;
        if (!sink.write(sink.context, chunk->bytes.data + piece->at, piece->size, error))
            return false;
        if (!unpack_end_at(unpacker, time_of(cache, piece->file), error))
            return false;
    }
    return true;
}

static bool add_git_link(const UnpackCache *cache, Error *error) {
    SCOPED_POOL(local);
    const TreeFile link = {.path = ".git", .target = cache->git_folder, .kind = FILE_LINK};
    Unpacker *unpacker = NULL;
    if (!unpack_cache_unpacker(local, cache, &unpacker, error))
        return false;
    return unpack_begin(unpacker, &link, 0, error);
}

bool unpack_cache_finish(UnpackCache *cache, Error *error) {
    if (cache->has_git_link && !add_git_link(cache, error))
        return false;
    /* This need not be atomic: a state file that is cut short only forgets some chunks. */
    return file_create(cache->state_file, cache->state.data, cache->state.size, 0600, error);
}
