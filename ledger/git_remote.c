#include "ledger/git_remote.h"

#include "base/clock.h"
#include "base/interrupt.h"
#include "base/path.h"
#include "base/process.h"
#include "base/temp_folder.h"
#include "base/text.h"
#include "ledger/carried_snapshots.h"
#include "ledger/snapshot_chunks.h"

#include <inttypes.h>
#include <string.h>
#include <unistd.h>

#define THEIRS "refs/heads/" REMOTE_BRANCH
#define FETCHED "refs/warrant/fetched"
#define TAKEN "refs/warrant/taken"
#define OFFERED "refs/warrant/offered"
#define INIT "init\t-q\t--bare\t--template="

enum { ENTRIES_IN_FOLDER = 1000, READ_AT_ONCE = 500, CHUNKS_AT_ONCE = 32, MOST_PUSHES = 3 };

/* The user's own settings and credentials, less what a hook is told of another repository. */
static char **environment(Pool *pool) {
    static const char *const OTHERS[] = {"GIT_DIR=",
                                         "GIT_WORK_TREE=",
                                         "GIT_INDEX_FILE=",
                                         "GIT_OBJECT_DIRECTORY=",
                                         "GIT_ALTERNATE_OBJECT_DIRECTORIES=",
                                         "GIT_QUARANTINE_PATH=",
                                         "GIT_NAMESPACE=",
                                         "GIT_COMMON_DIR=",
                                         "GIT_PUSH_OPTION_",
                                         "GIT_TERMINAL_PROMPT=",
                                         "LC_ALL="};
    Strings kept = {0};
    VEC_PUSH(pool, &kept, "GIT_TERMINAL_PROMPT=0");
    VEC_PUSH(pool, &kept, "LC_ALL=C"); /* see is_other_hash */
    for (char **variable = environ; *variable; variable++) {
        bool is_other = false;
        for (size_t i = 0; i < LENGTH(OTHERS); i++)
            is_other |= starts_with(*variable, OTHERS[i]);
        if (!is_other)
            VEC_PUSH(pool, &kept, *variable);
    }
    return strings_terminated(pool, &kept);
}

/* The words are separated by tabs. Of `launch`, only the input is given. */
static bool run_git(Pool *pool, const Remote *remote, const char *words, Launch launch, Exit *exit,
                    Error *error) {
    launch.program = "git";
    launch.variables = environment(pool);
    launch.words = strings_split(
        pool,
        pool_printf(pool,
                    "git\t--git-dir=%s\t-c\tcore.hooksPath=/dev/null\t-c\tgc.autoDetach=false\t%s",
                    remote->clone, words),
        '\t');
    return process_run(pool, &launch, exit, error) && interrupt_check(error);
}

static bool check_exit(const Remote *remote, const Exit *exit, Error *error) {
    if (exit->status != 0 && remote->is_discreet)
        return FAIL(error, "the ledger's remote has refused, or is out of reach; a principal "
                           "learns more from `warrant sync`");
    return exit->status == 0 || FAIL(error, "the ledger's remote: %.*s",
                                     (int)strcspn(exit->err.data, "\n"), exit->err.data);
}

static bool git(Pool *pool, const Remote *remote, const char *words, Launch launch, Buf *out,
                Error *error) {
    Exit exit;
    if (!run_git(pool, remote, words, launch, &exit, error))
        return false;
    *out = exit.out;
    return check_exit(remote, &exit, error);
}

static bool git_do(const Remote *remote, const char *words, Error *error) {
    SCOPED_POOL(local);
    return git(local, remote, words, (Launch){0}, &(Buf){0}, error);
}

/* Git has no command that asks which hash an empty remote uses, but says so when it is not ours. */
static bool is_other_hash(const Exit *exit) {
    static const char *const COMPLAINTS[] = {
        "mismatched algorithms", "this repository's object format",
        "this repository's hash algorithm", "unexpected capabilities^{}"};
    for (size_t i = 0; i < LENGTH(COMPLAINTS); i++)
        if (exit->status != 0 && strstr(exit->err.data, COMPLAINTS[i]))
            return true;
    return false;
}

/* From SHA-1 to SHA-256, or back. The clone holds nothing that the ledger or the remote lacks. */
static bool switch_hash(const Remote *remote, Error *error) {
    SCOPED_POOL(local);
    Buf old;
    if (!git(local, remote, "rev-parse\t--show-object-format", (Launch){0}, &old, error))
        return false;
    if (!temp_folder_remove(remote->clone))
        return FAIL_ERRNO(error, "cannot remove %s", remote->clone);
    const char *new = starts_with(old.data, "sha256") ? "sha1" : "sha256";
    return git_do(remote, pool_printf(local, INIT "\t--object-format=%s", new), error);
}

/* "" if there is no such ref. */
static bool find_ref(Pool *pool, const Remote *remote, const char *ref, const char **id,
                     Error *error) {
    Buf out;
    if (!git(pool, remote, pool_printf(pool, "for-each-ref\t--format=%%(objectname)\t%s", ref),
             (Launch){0}, &out, error))
        return false;
    *id = pool_copy(pool, out.data, strcspn(out.data, "\n"));
    return true;
}

static const char *entry_path(Pool *pool, uint64_t seq) {
    return pool_printf(pool, "entries/%06" PRIu64 "/%09" PRIu64 ".json", seq / ENTRIES_IN_FOLDER,
                       seq);
}

/* Gives the sink each file of the tip in one piece. */
static bool read_files(const Remote *remote, const char *const *paths, size_t count, Sink sink,
                       Error *error) {
    SCOPED_POOL(local);
    Buf names = buf_new(local);
    Buf out;
    for (size_t i = 0; i < count; i++)
        buf_printf(&names, "%s:%s\n", remote->tip, paths[i]);
    if (!git(local, remote, "cat-file\t--batch=%(objectsize)", (Launch){.input = &names}, &out,
             error))
        return false;
    const char *at = out.data;
    for (size_t i = 0; i < count; i++) {
        uint64_t size = 0;
        if (!text_number(at, out.size, &size, &at) || *at++ != '\n' ||
            size >= (size_t)(out.data + out.size - at))
            return FAIL(error, "the ledger's remote lacks %s on its branch " REMOTE_BRANCH,
                        paths[i]);
        if (!sink.write(sink.context, at, size, error))
            return false;
        at += size + 1;
    }
    return true;
}

static bool read_end(Remote *remote, Error *error) {
    SCOPED_POOL(local);
    const char *path = "count";
    const char *rest = NULL;
    Buf count = buf_new(local);
    Buf line = buf_new(local);
    if (!read_files(remote, &path, 1, sink_into(&count), error))
        return false;
    if (!text_number(count.data, JSON_MAX_INTEGER, &remote->count, &rest))
        return FAIL(error, "the ledger's remote has a count that is no number");
    path = entry_path(local, remote->count);
    if (!read_files(remote, &path, 1, sink_into(&line), error))
        return false;
    remote->last = digest_of(line.data, strcspn(line.data, "\n"));
    return true;
}

static bool fetch_branch(const Remote *remote, Error *error) {
    SCOPED_POOL(local);
    Exit exit;
    /* A pattern, since git takes a plain name that is absent for an error. */
    const char *words = pool_printf(
        local, "fetch\t-q\t--prune\t--no-tags\t--\t%s\t+" THEIRS "*:" FETCHED "*", remote->url);
    if (!run_git(local, remote, words, (Launch){0}, &exit, error))
        return false;
    if (is_other_hash(&exit))
        return switch_hash(remote, error) && git_do(remote, words, error);
    return check_exit(remote, &exit, error);
}

bool remote_fetch(Remote *remote, Error *error) {
    SCOPED_POOL(local);
    remote->count = 0;
    if (strchr(remote->url, '\t') || strchr(remote->clone, '\t'))
        return FAIL(error, "the path of a ledger with a remote, and that remote, can hold no tab");
    if (!file_exists(path_join(local, remote->clone, "objects")) && !git_do(remote, INIT, error))
        return false;
    if (!fetch_branch(remote, error) ||
        !find_ref(remote->pool, remote, FETCHED, &remote->tip, error))
        return false;
    return *remote->tip == '\0' || read_end(remote, error);
}

bool remote_read(const Remote *remote, uint64_t held, Sink sink, Error *error) {
    while (held < remote->count) {
        SCOPED_POOL(local);
        Strings paths = {0};
        while (held < remote->count && paths.count < READ_AT_ONCE)
            VEC_PUSH(local, &paths, entry_path(local, ++held));
        if (!read_files(remote, paths.items, paths.count, sink, error))
            return false;
    }
    return true;
}

/* The files of one folder of the remote, on their way into the store. */
typedef struct {
    Store *store;
    Strings paths;
    size_t next;
} Taking;

/* Under its own digest, whatever the remote calls it. */
static bool keep_object(void *context, const void *bytes, size_t size, Error *error) {
    const Taking *taking = context;
    Digest digest;
    return store_put(taking->store, bytes, size, &digest, error);
}

static bool keep_chunk(void *context, const void *bytes, size_t size, Error *error) {
    const Taking *taking = context;
    return chunks_adopt_chunk(taking->store, bytes, size, error);
}

static bool keep_list(void *context, const void *bytes, size_t size, Error *error) {
    Taking *taking = context;
    Digest snapshot;
    return !digest_parse_typed(path_name(taking->paths.items[taking->next++]), &snapshot) ||
           chunks_adopt_list(taking->store, &snapshot, bytes, size, error);
}

/* A list comes after its chunks, so that a crash leaves none without them. */
static const struct {
    const char *prefix;
    size_t at_once;
    bool (*keep)(void *taking, const void *bytes, size_t size, Error *error);
} FOLDERS[] = {{"objects/", READ_AT_ONCE, keep_object},
               {"chunks/", CHUNKS_AT_ONCE, keep_chunk},
               {"snapshots/", READ_AT_ONCE, keep_list}};

#define FOLDER_NAMES "objects\tchunks\tsnapshots"

static bool take_folder(const Remote *remote, Store *store, const Strings *paths, size_t folder,
                        Error *error) {
    SCOPED_POOL(local);
    const size_t at_once = FOLDERS[folder].at_once;
    Taking taking = {.store = store};
    EACH (path, *paths)
        if (starts_with(*path, FOLDERS[folder].prefix) &&
            !file_exists(path_join(local, store->path, *path)))
            VEC_PUSH(local, &taking.paths, *path);
    for (size_t at = 0; at < taking.paths.count; at += at_once) {
        const size_t left = taking.paths.count - at;
        if (!read_files(remote, taking.paths.items + at, left < at_once ? left : at_once,
                        (Sink){FOLDERS[folder].keep, &taking}, error))
            return false;
    }
    return true;
}

bool remote_take_objects(const Remote *remote, Store *store, bool all, Error *error) {
    SCOPED_POOL(local);
    Store incoming = {.pool = local, .path = store->path};
    const char *taken = NULL;
    Buf names;
    if (!find_ref(local, remote, TAKEN, &taken, error))
        return false;
    if (*remote->tip == '\0' || (!all && same(taken, remote->tip)))
        return true;
    if (!git(local, remote,
             all || *taken == '\0'
                 ? pool_printf(local, "ls-tree\t-r\t--name-only\t%s\t" FOLDER_NAMES, remote->tip)
                 : pool_printf(
                       local,
                       "diff-tree\t-r\t--name-only\t--diff-filter=AM\t%s\t%s\t--\t" FOLDER_NAMES,
                       taken, remote->tip),
             (Launch){0}, &names, error))
        return false;
    const Strings paths = strings_split(local, names.data, '\n');
    for (size_t folder = 0; folder < LENGTH(FOLDERS); folder++)
        if (!take_folder(remote, &incoming, &paths, folder, error))
            return false;
    return store_commit(&incoming, error) &&
           git_do(remote, pool_printf(local, "update-ref\t" TAKEN "\t%s", remote->tip), error);
}

static bool write_stream(void *fd, const void *bytes, size_t size, Error *error) {
    return fd_write(*(const int *)fd, bytes, size) || FAIL_ERRNO(error, "cannot prepare a push");
}

static bool add_file(int stream, const char *path, const void *bytes, uint64_t size, Error *error) {
    SCOPED_POOL(local);
    const char *head = pool_printf(local, "M 100644 inline %s\ndata %" PRIu64 "\n", path, size);
    return write_stream(&stream, head, strlen(head), error) &&
           (!bytes || write_stream(&stream, bytes, size, error));
}

static bool add_stored(int stream, const Store *store, const char *kind, const Digest *digest,
                       Error *error) {
    SCOPED_POOL(local);
    const char *path = store_path(local, store, kind, digest);
    Buf bytes;
    return file_read(local, path, GIB, &bytes, error) &&
           add_file(stream, path_below(path, store->path), bytes.data, bytes.size, error);
}

/* One that this machine has lost must not keep the entries from the remote. */
static bool add_snapshots(int stream, const Store *store, const Buf *lines, Error *error) {
    SCOPED_POOL(local);
    Digests snapshots = {0};
    Map seen = {0};
    Map seen_chunks = {0};
    if (!carried_by_lines(local, lines, &snapshots, error))
        return false;
    EACH (snapshot, snapshots) {
        Digests chunks;
        if (!map_add(local, &seen, snapshot->text) || !chunks_has(store, snapshot))
            continue;
        if (!chunks_read(store, snapshot, (Sink){0}, error) ||
            !chunks_list(local, store, snapshot, &chunks, error))
            return false;
        EACH (chunk, chunks)
            if (map_add(local, &seen_chunks, chunk->text) &&
                !add_stored(stream, store, "chunks", chunk, error))
                return false;
        if (!add_stored(stream, store, "snapshots", snapshot, error))
            return false;
    }
    return true;
}

/* As git fast-import takes one commit. */
static bool describe(int stream, const Store *store, const Digests *objects, const Buf *lines,
                     Remote *after, Error *error) {
    SCOPED_POOL(local);
    Map seen = {0};
    uint64_t nonce = 0; /* or two machines with one key could make the same commit, and both win */
    if (getentropy(&nonce, sizeof nonce) != 0)
        return FAIL_ERRNO(error, "cannot get random bytes");
    const char *head =
        pool_printf(local,
                    "commit " OFFERED "\ncommitter warrant <warrant@invalid> %" PRId64
                    " +0000\ndata <<END\nFrom entry %" PRIu64 "\n\n%016" PRIx64 "\nEND\n%s%s%s",
                    clock_now(), after->count + 1, nonce, *after->tip ? "from " : "", after->tip,
                    *after->tip ? "\n" : "");
    if (!write_stream(&stream, head, strlen(head), error))
        return false;
    EACH (object, *objects) {
        uint64_t size = 0;
        if (map_add(local, &seen, object->text) &&
            !(store_size(store, object, &size, error) &&
              add_file(stream, path_below(store_path(local, store, "objects", object), store->path),
                       NULL, size, error) &&
              store_read(store, object, (Sink){write_stream, &stream}, error)))
            return false;
    }
    if (!add_snapshots(stream, store, lines, error))
        return false;
    for (const char *line = lines->data, *end; (end = strchr(line, '\n')); line = end + 1) {
        after->last = digest_of(line, (size_t)(end - line));
        if (!add_file(stream, entry_path(local, ++after->count), line, (size_t)(end + 1 - line),
                      error))
            return false;
    }
    const char *count = pool_printf(local, "%" PRIu64 "\n", after->count);
    return add_file(stream, "count", count, strlen(count), error);
}

static bool commit(const Store *store, const Digests *objects, const Buf *lines, Remote *after,
                   Error *error) {
    SCOPED_POOL(local);
    SCOPED_FD int readable = -1;
    const char *folder = NULL;
    Draft *stream = NULL;
    return temp_folder_make(local, path_join(local, store->path, "tmp"), &folder, error) &&
           draft_start(local, path_join(local, folder, "push"), 0600, &stream, error) &&
           describe(stream->fd, store, objects, lines, after, error) &&
           file_open(stream->temporary, &readable, error) &&
           git(local, after, "fast-import\t--quiet\t--force", (Launch){.input_fd = &readable},
               &(Buf){0}, error) &&
           find_ref(after->pool, after, OFFERED, &after->tip, error);
}

/* A push that fails may still have arrived, so what is there afterwards decides. */
static bool has_arrived(Remote *now) {
    Error unknown;
    return remote_fetch(now, &unknown) &&
           git_do(now, "merge-base\t--is-ancestor\t" OFFERED "\t" FETCHED, &unknown);
}

bool remote_push(Remote *remote, const Store *store, const Digests *objects, const Buf *lines,
                 Error *error) {
    SCOPED_POOL(local);
    Remote after = *remote;
    Remote now = *remote;
    const char *words =
        pool_printf(local, "push\t-q\t--no-signed\t--\t%s\t" OFFERED ":" THEIRS, remote->url);
    if (!commit(store, objects, lines, &after, error))
        return false;
    for (int i = 0; i < MOST_PUSHES && same(now.tip, remote->tip); i++) {
        Exit exit = {0};
        const bool is_pushed = run_git(local, remote, words, (Launch){0}, &exit, error) &&
                               check_exit(remote, &exit, error);
        if (is_pushed || has_arrived(&now)) {
            *remote = after;
            return true;
        }
        if (*now.tip == '\0' && is_other_hash(&exit)) {
            after = *remote;
            if (!switch_hash(remote, error) || !commit(store, objects, lines, &after, error))
                return false;
        }
    }
    if (!same(now.tip, remote->tip))
        error_set(error, "the ledger's remote: other writers were quicker every time");
    error->lost_race = !same(now.tip, remote->tip);
    return FAIL_ADVISING(error, "The entry is not recorded, unless `warrant sync` then brings it.");
}
