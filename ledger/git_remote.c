#include "ledger/git_remote.h"

#include "base/clock.h"
#include "base/host_git.h"
#include "base/interrupt.h"
#include "base/path.h"
#include "base/temp_folder.h"
#include "base/text.h"
#include "ledger/carried_snapshots.h"
#include "ledger/snapshot_chunks.h"

#include <inttypes.h>
#include <string.h>
#include <unistd.h>

#define THEIRS "refs/heads/" REMOTE_BRANCH
/* Refs in our clone. */
#define FETCHED "refs/warrant/fetched" /* the remote's branch at the last fetch */
#define TAKEN "refs/warrant/taken"     /* the last commit whose objects we have stored */
#define OFFERED "refs/warrant/offered" /* the commit that we are pushing */

#define INIT "init\t-q\t--bare\t--template="

enum { ENTRIES_IN_FOLDER = 1000, READ_AT_ONCE = 500, CHUNKS_AT_ONCE = 32, MOST_PUSHES = 3 };

typedef struct {
    const char *words; /* separated by tabs, since a URL may hold spaces */
    const Buf *input;
    const int *input_fd;
} GitCommand;

/* Runs git on our clone. The caller judges the exit status. */
static bool try_git(Pool *pool, const Remote *remote, GitCommand command, Exit *exit,
                    Error *error) {
    HostGitCall call = {
        .mode = HOST_GIT_WITH_REMOTE,
        .git_dir = remote->clone,
        .words = strings_split(pool, command.words, '\t'),
        .input = command.input,
        .input_fd = command.input_fd,
    };
    VEC_PUSH(pool, &call.variables, "LC_ALL=C"); /* is_hash_mismatch reads git's messages */
    if (!host_git_run(pool, &call, exit, error))
        return false;
    return interrupt_check(error);
}

static bool check_exit(const Remote *remote, const Exit *exit, Error *error) {
    SCOPED_POOL(local);
    if (exit->status == 0)
        return true;
    if (remote->is_discreet)
        return FAIL(error, "the ledger's remote has refused, or is out of reach; a principal "
                           "learns more from `warrant sync`");
    return FAIL(error, "the ledger's remote: %s", host_git_first_line(local, &exit->err));
}

static bool read_git(Pool *pool, const Remote *remote, GitCommand command, Buf *out, Error *error) {
    Exit exit;
    if (!try_git(pool, remote, command, &exit, error))
        return false;
    *out = exit.out;
    return check_exit(remote, &exit, error);
}

static bool run_git(const Remote *remote, const char *words, Error *error) {
    SCOPED_POOL(local);
    Buf unused;
    return read_git(local, remote, (GitCommand){.words = words}, &unused, error);
}

/* Git has no command that asks which hash an empty remote uses, but it complains when the hash is
 * not that of our clone. */
static bool is_hash_mismatch(const Exit *exit) {
    static const char *const COMPLAINTS[] = {
        "mismatched algorithms", "this repository's object format",
        "this repository's hash algorithm", "unexpected capabilities^{}"};
    if (exit->status == 0)
        return false;
    for (size_t i = 0; i < LENGTH(COMPLAINTS); i++)
        if (strstr(exit->err.data, COMPLAINTS[i]))
            return true;
    return false;
}

/* Replaces a SHA-1 clone by an empty SHA-256 one, or the reverse. Nothing is lost, because all that
 * the clone holds is also in the ledger or on the remote. */
static bool switch_hash(const Remote *remote, Error *error) {
    SCOPED_POOL(local);
    const GitCommand question = {.words = "rev-parse\t--show-object-format"};
    Buf old;
    if (!read_git(local, remote, question, &old, error))
        return false;
    if (!temp_folder_remove(remote->clone))
        return FAIL_ERRNO(error, "cannot remove %s", remote->clone);

    const char *new = starts_with(old.data, "sha256") ? "sha1" : "sha256";
    return run_git(remote, pool_printf(local, INIT "\t--object-format=%s", new), error);
}

/* `id` is "" if there is no such ref. */
static bool find_ref(Pool *pool, const Remote *remote, const char *ref, const char **id,
                     Error *error) {
    const char *words = pool_printf(pool, "for-each-ref\t--format=%%(objectname)\t%s", ref);
    Buf out;
    if (!read_git(pool, remote, (GitCommand){.words = words}, &out, error))
        return false;
    *id = host_git_first_line(pool, &out);
    return true;
}

static const char *entry_path(Pool *pool, uint64_t seq) {
    return pool_printf(pool, "entries/%06" PRIu64 "/%09" PRIu64 ".json", seq / ENTRIES_IN_FOLDER,
                       seq);
}

/* `git cat-file` prints each file as its size, a newline, its bytes and another newline. This reads
 * the size and moves `at` to the bytes. False if git has printed anything else. */
static bool take_file_size(const Buf *out, const char **at, uint64_t *size) {
    if (!text_number(*at, out->size, size, at))
        return false;
    if (**at != '\n')
        return false;
    (*at)++;
    return *size < (size_t)(out->data + out->size - *at);
}

/* Reads files of the remote's tip. Each goes to the sink in one call. */
static bool read_files(const Remote *remote, const char *const *paths, size_t count, Sink sink,
                       Error *error) {
    SCOPED_POOL(local);
    Buf names = buf_new(local);
    for (size_t i = 0; i < count; i++)
        buf_printf(&names, "%s:%s\n", remote->tip, paths[i]);
    const GitCommand command = {.words = "cat-file\t--batch=%(objectsize)", .input = &names};
    Buf out;
    if (!read_git(local, remote, command, &out, error))
        return false;

    const char *at = out.data;
    for (size_t i = 0; i < count; i++) {
        uint64_t size = 0;
        if (!take_file_size(&out, &at, &size))
            return FAIL(error, "the ledger's remote lacks %s on its branch " REMOTE_BRANCH,
                        paths[i]);
        if (!sink.write(sink.context, at, size, error))
            return false;
        at += size + 1;
    }
    return true;
}

static bool read_count_and_last(Remote *remote, Error *error) {
    SCOPED_POOL(local);
    const char *count_path = "count";
    const char *rest = NULL;
    Buf count = buf_new(local);
    if (!read_files(remote, &count_path, 1, sink_into(&count), error))
        return false;
    if (!text_number(count.data, JSON_MAX_INTEGER, &remote->count, &rest))
        return FAIL(error, "the ledger's remote has a count that is no number");

    const char *last_path = entry_path(local, remote->count);
    Buf line = buf_new(local);
    if (!read_files(remote, &last_path, 1, sink_into(&line), error))
        return false;
    remote->last = digest_of(line.data, strcspn(line.data, "\n"));
    return true;
}

static bool fetch_branch(const Remote *remote, Error *error) {
    SCOPED_POOL(local);
    /* The refspec is a pattern, because git fails if a branch that is named exactly is absent. */
    const char *words = pool_printf(
        local, "fetch\t-q\t--prune\t--no-tags\t--\t%s\t+" THEIRS "*:" FETCHED "*", remote->url);
    Exit exit;
    if (!try_git(local, remote, (GitCommand){.words = words}, &exit, error))
        return false;
    if (!is_hash_mismatch(&exit))
        return check_exit(remote, &exit, error);

    if (!switch_hash(remote, error))
        return false;
    return run_git(remote, words, error);
}

bool remote_fetch(Remote *remote, Error *error) {
    SCOPED_POOL(local);
    remote->count = 0;
    if (strchr(remote->url, '\t') || strchr(remote->clone, '\t'))
        return FAIL(error, "the path of a ledger with a remote, and that remote, can hold no tab");

    const bool has_clone = file_exists(path_join(local, remote->clone, "objects"));
    if (!has_clone && !run_git(remote, INIT, error))
        return false;
    if (!fetch_branch(remote, error))
        return false;
    if (!find_ref(remote->pool, remote, FETCHED, &remote->tip, error))
        return false;
    if (*remote->tip == '\0')
        return true;
    return read_count_and_last(remote, error);
}

bool remote_read(const Remote *remote, uint64_t held, Sink sink, Error *error) {
    while (held < remote->count) {
        SCOPED_POOL(local);
        Strings paths = {0};
        for (; held < remote->count && paths.count < READ_AT_ONCE; held++)
            VEC_PUSH(local, &paths, entry_path(local, held + 1));
        if (!read_files(remote, paths.items, paths.count, sink, error))
            return false;
    }
    return true;
}

/* The files of one folder of the remote, on their way into the store. */
typedef struct {
    Store *store;
    Strings paths;
    size_t next; /* the index of the path whose bytes come next */
} Download;

/* An object is stored under the digest of its bytes, whatever name the remote gives it. */
static bool keep_object(void *context, const void *bytes, size_t size, Error *error) {
    const Download *download = context;
    Digest digest;
    return store_put(download->store, bytes, size, &digest, error);
}

static bool keep_chunk(void *context, const void *bytes, size_t size, Error *error) {
    const Download *download = context;
    return chunks_adopt_chunk(download->store, bytes, size, error);
}

static bool keep_chunk_list(void *context, const void *bytes, size_t size, Error *error) {
    Download *download = context;
    const char *name = path_name(download->paths.items[download->next]);
    download->next++;

    Digest snapshot;
    if (!digest_parse_typed(name, &snapshot))
        return true; /* a file that is not named after a snapshot is skipped */
    return chunks_adopt_list(download->store, &snapshot, bytes, size, error);
}

typedef struct {
    const char *prefix;
    size_t at_once; /* how many files one run of git reads into memory */
    bool (*keep)(void *download, const void *bytes, size_t size, Error *error);
} RemoteFolder;

/* A snapshot's list of chunks comes after the chunks, so that a crash leaves no list
 * without them. */
static const RemoteFolder FOLDERS[] = {
    {"objects/", READ_AT_ONCE, keep_object},
    {"chunks/", CHUNKS_AT_ONCE, keep_chunk},
    {"snapshots/", READ_AT_ONCE, keep_chunk_list},
};

#define FOLDER_NAMES "objects\tchunks\tsnapshots"

static bool take_folder(const Remote *remote, Store *store, const Strings *paths,
                        const RemoteFolder *folder, Error *error) {
    SCOPED_POOL(local);
    Download download = {.store = store};
    EACH (path, *paths)
        if (starts_with(*path, folder->prefix) &&
            !file_exists(path_join(local, store->path, *path)))
            VEC_PUSH(local, &download.paths, *path);

    const Sink sink = {.write = folder->keep, .context = &download};
    for (size_t at = 0; at < download.paths.count; at += folder->at_once) {
        const size_t left = download.paths.count - at;
        const size_t count = left < folder->at_once ? left : folder->at_once;
        if (!read_files(remote, download.paths.items + at, count, sink, error))
            return false;
    }
    return true;
}

/* The stored files that the tip has gained since the commit `since`, or all of them if that
 * is "". */
static bool list_stored_files(Pool *pool, const Remote *remote, const char *since, Strings *paths,
                              Error *error) {
    GitCommand listing = {0};
    if (*since == '\0')
        listing.words =
            pool_printf(pool, "ls-tree\t-r\t--name-only\t%s\t" FOLDER_NAMES, remote->tip);
    else
        listing.words = pool_printf(
            pool, "diff-tree\t-r\t--name-only\t--diff-filter=AM\t%s\t%s\t--\t" FOLDER_NAMES, since,
            remote->tip);

    Buf names;
    if (!read_git(pool, remote, listing, &names, error))
        return false;
    *paths = strings_split(pool, names.data, '\n');
    return true;
}

bool remote_take_objects(const Remote *remote, Store *store, bool all, Error *error) {
    SCOPED_POOL(local);
    const char *taken = NULL;
    if (!find_ref(local, remote, TAKEN, &taken, error))
        return false;
    if (*remote->tip == '\0')
        return true;
    if (!all && same(taken, remote->tip))
        return true;

    Store incoming = {.pool = local, .path = store->path};
    Strings paths;
    if (!list_stored_files(local, remote, all ? "" : taken, &paths, error))
        return false;
    for (size_t i = 0; i < LENGTH(FOLDERS); i++)
        if (!take_folder(remote, &incoming, &paths, &FOLDERS[i], error))
            return false;

    /* The ref moves last, so that after a crash the same files are taken again. */
    if (!store_commit(&incoming, error))
        return false;
    return run_git(remote, pool_printf(local, "update-ref\t" TAKEN "\t%s", remote->tip), error);
}

/* From here to write_commit, `stream` is a file of commands for `git fast-import`. */

static bool write_stream(void *stream, const void *bytes, size_t size, Error *error) {
    if (!fd_write(*(const int *)stream, bytes, size))
        return FAIL_ERRNO(error, "cannot prepare a push");
    return true;
}

/* The file's bytes must follow. */
static bool start_file(int stream, const char *path, uint64_t size, Error *error) {
    SCOPED_POOL(local);
    const char *header = pool_printf(local, "M 100644 inline %s\ndata %" PRIu64 "\n", path, size);
    return write_stream(&stream, header, strlen(header), error);
}

static bool add_file(int stream, const char *path, const void *bytes, size_t size, Error *error) {
    if (!start_file(stream, path, size, error))
        return false;
    return write_stream(&stream, bytes, size, error);
}

static bool add_object(int stream, const Store *store, const Digest *object, Error *error) {
    SCOPED_POOL(local);
    const char *path = store_path(local, store, "objects", object);
    uint64_t size = 0;
    if (!store_size(store, object, &size, error))
        return false;
    if (!start_file(stream, path_below(path, store->path), size, error))
        return false;
    return store_read(store, object, (Sink){.write = write_stream, .context = &stream}, error);
}

static bool add_objects(int stream, const Store *store, const Digests *objects, Error *error) {
    SCOPED_POOL(local);
    Map seen = {0};
    EACH (object, *objects) {
        if (!map_add(local, &seen, object->text))
            continue;
        if (!add_object(stream, store, object, error))
            return false;
    }
    return true;
}

/* Adds a file of the store as it lies on the disk. */
static bool add_stored(int stream, const Store *store, const char *kind, const Digest *digest,
                       Error *error) {
    SCOPED_POOL(local);
    const char *path = store_path(local, store, kind, digest);
    Buf bytes;
    if (!file_read(local, path, GIB, &bytes, error))
        return false;
    return add_file(stream, path_below(path, store->path), bytes.data, bytes.size, error);
}

static bool add_snapshot(Pool *pool, int stream, const Store *store, const Digest *snapshot,
                         Map *seen_chunks, Error *error) {
    Digests chunks;
    /* Reading the snapshot checks it, so that a damaged one is not passed on. */
    if (!chunks_read(store, snapshot, (Sink){0}, error))
        return false;
    if (!chunks_list(pool, store, snapshot, &chunks, error))
        return false;

    EACH (chunk, chunks) {
        if (!map_add(pool, seen_chunks, chunk->text))
            continue;
        if (!add_stored(stream, store, "chunks", chunk, error))
            return false;
    }
    return add_stored(stream, store, "snapshots", snapshot, error);
}

static bool add_snapshots(int stream, const Store *store, const Buf *lines, Error *error) {
    SCOPED_POOL(local);
    Digests snapshots = {0};
    if (!carried_by_lines(local, lines, &snapshots, error))
        return false;

    Map seen = {0};
    Map seen_chunks = {0};
    EACH (snapshot, snapshots) {
        if (!map_add(local, &seen, snapshot->text))
            continue;
        /* A snapshot that this machine has lost must not keep the entries from the remote. */
        if (!chunks_has(store, snapshot))
            continue;
        if (!add_snapshot(local, stream, store, snapshot, &seen_chunks, error))
            return false;
    }
    return true;
}

/* Also brings `after->count` and `after->last` up to date. */
static bool add_entries(int stream, const Buf *lines, Remote *after, Error *error) {
    SCOPED_POOL(local);
    const char *line = lines->data;
    for (const char *end = strchr(line, '\n'); end; end = strchr(line, '\n')) {
        const size_t length = (size_t)(end - line);
        after->last = digest_of(line, length);
        after->count++;
        if (!add_file(stream, entry_path(local, after->count), line, length + 1, error))
            return false;
        line = end + 1;
    }

    const char *count = pool_printf(local, "%" PRIu64 "\n", after->count);
    return add_file(stream, "count", count, strlen(count), error);
}

static bool start_commit(int stream, const Remote *remote, Error *error) {
    SCOPED_POOL(local);
    /* Without a nonce, two machines with one key could make the very same commit, and both would
     * see their push succeed. */
    uint64_t nonce = 0;
    if (getentropy(&nonce, sizeof nonce) != 0)
        return FAIL_ERRNO(error, "cannot get random bytes");

    Buf header = buf_new(local);
    buf_puts(&header, "commit " OFFERED "\n");
    buf_printf(&header, "committer warrant <warrant@invalid> %" PRId64 " +0000\n", clock_now());
    buf_printf(&header, "data <<END\nFrom entry %" PRIu64 "\n\n%016" PRIx64 "\nEND\n",
               remote->count + 1, nonce);
    if (*remote->tip)
        buf_printf(&header, "from %s\n", remote->tip);
    return write_stream(&stream, header.data, header.size, error);
}

static bool write_commit(int stream, const Store *store, const Digests *objects, const Buf *lines,
                         Remote *after, Error *error) {
    if (!start_commit(stream, after, error))
        return false;
    if (!add_objects(stream, store, objects, error))
        return false;
    if (!add_snapshots(stream, store, lines, error))
        return false;
    return add_entries(stream, lines, after, error);
}

/* Makes the commit OFFERED in our clone. `after` starts as the remote is now, and ends as the
 * remote will be once that commit is pushed. */
static bool make_commit(const Store *store, const Digests *objects, const Buf *lines, Remote *after,
                        Error *error) {
    SCOPED_POOL(local);
    const char *folder = NULL;
    Draft *stream = NULL;
    if (!temp_folder_make(local, path_join(local, store->path, "tmp"), &folder, error))
        return false;
    if (!draft_start(local, path_join(local, folder, "push"), 0600, &stream, error))
        return false;
    if (!write_commit(stream->fd, store, objects, lines, after, error))
        return false;

    SCOPED_FD int readable = -1;
    const GitCommand import = {.words = "fast-import\t--quiet\t--force", .input_fd = &readable};
    Buf unused;
    if (!file_open(stream->temporary, &readable, error))
        return false;
    if (!read_git(local, after, import, &unused, error))
        return false;
    return find_ref(after->pool, after, OFFERED, &after->tip, error);
}

static bool push_commit(Pool *pool, const Remote *remote, Exit *exit, Error *error) {
    const char *words =
        pool_printf(pool, "push\t-q\t--no-signed\t--\t%s\t" OFFERED ":" THEIRS, remote->url);
    if (!try_git(pool, remote, (GitCommand){.words = words}, exit, error))
        return false;
    return check_exit(remote, exit, error);
}

/* Fetches into `now`, and tells whether the remote's branch holds our commit. */
static bool has_arrived(Remote *now) {
    Error ignored;
    if (!remote_fetch(now, &ignored))
        return false;
    return run_git(now, "merge-base\t--is-ancestor\t" OFFERED "\t" FETCHED, &ignored);
}

bool remote_push(Remote *remote, const Store *store, const Digests *objects, const Buf *lines,
                 Error *error) {
    SCOPED_POOL(local);
    Remote after = *remote;
    Remote now = *remote;
    if (!make_commit(store, objects, lines, &after, error))
        return false;

    /* Trying again helps only while no other writer has moved the branch. */
    for (int i = 0; i < MOST_PUSHES && same(now.tip, remote->tip); i++) {
        Exit exit = {0};
        const bool is_pushed = push_commit(local, remote, &exit, error);
        /* A push that reports a failure may still have arrived. */
        if (is_pushed || has_arrived(&now)) {
            *remote = after;
            return true;
        }
        if (*now.tip == '\0' && is_hash_mismatch(&exit)) {
            after = *remote;
            if (!switch_hash(remote, error))
                return false;
            if (!make_commit(store, objects, lines, &after, error))
                return false;
        }
    }

    const bool lost_race = !same(now.tip, remote->tip);
    if (lost_race)
        error_set(error, "the ledger's remote: other writers were quicker every time");
    error->lost_race = lost_race;
    return FAIL_ADVISING(error, "The entry is not recorded, unless `warrant sync` then brings it.");
}
