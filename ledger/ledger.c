/* Opening a ledger: the lock, and the walk along the chain. */
#include "ledger/ledger.h"

#include "base/path.h"
#include "ledger/line_endings.h"
#include "ledger/trust.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

enum { READ_SIZE = 256 * 1024 };

typedef struct {
    Ledger *ledger;
    LedgerVisitor visitor;
    Hasher *hasher;
    uint64_t last_start; /* where the latest line begins */
    Trust trust;
    bool is_repeat;
    bool has_fetched;
    bool has_diverged; /* from the remote */
} Walk;

static void release(void *ledger) {
    ledger_close(ledger);
}

Ledger *ledger_new(Pool *pool, const char *real_path, const char *named_path, const char *home) {
    Ledger *ledger = POOL_NEW(pool, Ledger);
    *ledger = (Ledger){.pool = pool,
                       .keyring.home = home,
                       .file = path_join(pool, real_path, "ledger.jsonl"),
                       .store = {.pool = pool, .path = real_path},
                       .lock = -1,
                       .copies_lock = -1,
                       .fd = -1};
    VEC_PUSH(pool, &ledger->paths, real_path);
    named_path = path_normalize(pool, named_path);
    if (!same(named_path, real_path))
        VEC_PUSH(pool, &ledger->paths, named_path);
    pool_defer(pool, release, ledger);
    return ledger;
}

void ledger_set_remote(Ledger *ledger, const char *url) {
    if (!url)
        return;
    ledger->remote = POOL_NEW(ledger->pool, Remote);
    *ledger->remote = (Remote){.pool = ledger->pool,
                               .url = url,
                               .clone = path_join(ledger->pool, ledger->store.path, "remote.git"),
                               .tip = ""};
    ledger->store.touched = POOL_NEW(ledger->pool, Digests);
}

void ledger_close(Ledger *ledger) {
    ledger->is_writable = false;
    fd_close(&ledger->fd);
    fd_close(&ledger->copies_lock);
    fd_close(&ledger->lock);
}

bool ledger_damaged(const Ledger *ledger, uint64_t seq, Error *error) {
    error_add_context(error, "%s: entry %" PRIu64, ledger->file, seq);
    error->damage = true;
    return FAIL_ADVISING(error,
                         "Restore the ledger from a backup. Failing that, keep a copy and cut the "
                         "file before line %" PRIu64 ". Either way, `warrant log` then tells a "
                         "principal how to accept what is left.",
                         seq);
}

bool ledger_read_entry(Pool *pool, const Ledger *ledger, const Line *line, Entry *entry,
                       Error *error) {
    return entry_read(pool, line, &ledger->registry, entry, error) ||
           ledger_damaged(ledger, line->seq, error);
}

static bool wait_for_lock(const Ledger *ledger, int fd, int kind, const char *path, Error *error) {
    while (flock(fd, kind) != 0)
        if (errno != EINTR || !ledger->is_insistent)
            return FAIL_ERRNO(error, "cannot lock %s", path);
    return true;
}

static bool take_lock(Ledger *ledger, bool writing, Error *error) {
    SCOPED_POOL(local);
    const char *path = path_join(local, ledger->store.path, "lock");
    /* Private, since its objects hold the hidden checks. */
    if (writing && !folder_make(ledger->store.path, 0700, error))
        return false;
    ledger->lock = open(path, (writing ? O_RDWR | O_CREAT : O_RDONLY) | O_CLOEXEC, 0666);
    if (ledger->lock < 0)
        return (!writing && errno == ENOENT) || FAIL_ERRNO(error, "cannot open %s", path);
    return wait_for_lock(ledger, ledger->lock, writing ? LOCK_EX : LOCK_SH, path, error);
}

/* Two copies of the folder have a lock each, so without this one both could add the next entry. */
static bool lock_copies(Ledger *ledger, Error *error) {
    SCOPED_POOL(local);
    const char *path = NULL;
    if (!ledger->keyring.home || ledger->identity.digest.text[0] == '\0')
        return true;
    if (!known_head_lock_path(local, ledger->keyring.home, &ledger->identity.digest, &path, error))
        return false;
    ledger->copies_lock = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    if (ledger->copies_lock < 0)
        return FAIL_ERRNO(error, "cannot open %s", path);
    return wait_for_lock(ledger, ledger->copies_lock, LOCK_EX, path, error);
}

static bool open_file(Ledger *ledger, bool writing, Error *error) {
    struct stat status;
    ledger->fd =
        open(ledger->file, (writing ? O_RDWR : O_RDONLY) | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    if (ledger->fd < 0 && errno == ELOOP) {
        error_set(error, "%s was replaced by a link, from entry 1 on", ledger->file);
        error->damage = true;
        return FAIL_ADVISING(error, "Restore the ledger from a backup, as a file of its own.");
    }
    if (ledger->fd < 0)
        return errno == ENOENT || FAIL_ERRNO(error, "cannot open %s", ledger->file);
    return (fstat(ledger->fd, &status) == 0 && S_ISREG(status.st_mode)) ||
           FAIL(error, "%s is not a regular file", ledger->file);
}

/* A signature on the latest line vouches, through the chain, for every byte before it. */
static bool check_latest(const Walk *walk, Error *error) {
    SCOPED_POOL(local);
    Ledger *ledger = walk->ledger;
    if (ledger->state.count == 0)
        return true;
    const size_t size = ledger->size - walk->last_start - 1;
    char *bytes = pool_alloc(local, size + 1, 1);
    if (pread(ledger->fd, bytes, size, (off_t)walk->last_start) != (ssize_t)size)
        return FAIL(error, "cannot read %s again", ledger->file);
    const Digest digest = digest_of(bytes, size);
    Line line;
    if (!digest_equal(&digest, &ledger->state.head) || !entry_skim(bytes, size, &line, error))
        return FAIL(error, "%s changed while it was being read", ledger->file);
    Entry head;
    if (!ledger_read_entry(local, ledger, &line, &head, error))
        return false;
    ledger->head_time = head.time;
    return true;
}

/* A broken link shows one line after the change, so the blame may lie with the line before. */
static bool broken_link(const Walk *walk, const Line *line, Error *error) {
    const uint64_t seq = walk->ledger->state.count + 1;
    if (!check_latest(walk, error))
        return false;
    if (line->seq != seq)
        error_set(error, "it is missing or out of place: entry %" PRIu64 " stands there",
                  line->seq);
    else
        error_set(error, "it was altered, or is from another ledger: it does not follow from the "
                         "entry before it");
    return ledger_damaged(walk->ledger, seq, error);
}

/* By her first signature a principal vouches for all before it, the other keys included. */
static bool bears_on_roster(const KeyRegistry *registry, const Line *line) {
    if (line->seq == 1 || entry_concerns_keys(line->type))
        return true;
    EACH (member, *registry)
        if (member->roles == ROLE_PRINCIPAL && !member->has_signed &&
            digest_equal(key_id(member->key), &line->key))
            return true;
    return false;
}

static bool follow_line(Walk *walk, const char *bytes, size_t size, Error *error) {
    Ledger *ledger = walk->ledger;
    ChainHead *state = &ledger->state;
    Line line;
    if (size > 0 && bytes[size - 1] == '\r')
        return line_endings_refuse(ledger->store.path, state->count + 1, error);
    if (!entry_skim(bytes, size, &line, error))
        return ledger_damaged(ledger, state->count + 1, error);
    if (line.seq != state->count + 1 || !digest_equal(&line.prev, &state->head))
        return broken_link(walk, &line, error);
    if (!walk->is_repeat && bears_on_roster(&ledger->registry, &line) &&
        !entry_enrol(ledger->pool, &line, &ledger->registry, error))
        return ledger_damaged(ledger, line.seq, error);

    hasher_add(walk->hasher, bytes, size);
    state->head = hasher_finish(walk->hasher);
    if (++state->count == 1)
        state->first = state->head;
    /* The lock and the remembered heads were chosen by it, before the walk. */
    if (state->count == IDENTITY_ENTRY && !digest_equal(&state->head, &ledger->identity.digest))
        return FAIL(error, "%s changed while it was being read", ledger->file);
    walk->last_start = ledger->size;
    ledger->size += size + 1;
    if (walk->has_fetched && state->count == ledger->remote->count) {
        walk->has_diverged = !digest_equal(&state->head, &ledger->remote->last);
        ledger->published = ledger->size;
    }
    trust_follow(&walk->trust, ledger);
    return !walk->visitor.visit || walk->visitor.visit(walk->visitor.context, ledger, &line, error);
}

static bool walk_chain(Walk *walk, Error *error) {
    Ledger *ledger = walk->ledger;
    Buf *rest = &ledger->torn;
    for (;;) {
        const size_t held = rest->size;
        const ssize_t size = read(ledger->fd, buf_reserve(rest, READ_SIZE), READ_SIZE);
        if (size < 0)
            return FAIL_ERRNO(error, "cannot read %s", ledger->file);
        buf_set_size(rest, held + (size_t)size);
        if (size == 0)
            return true;
        const char *const end = rest->data + rest->size;
        const char *start = rest->data;
        for (const char *newline = memchr(start + held, '\n', (size_t)size); newline;
             newline = memchr(start, '\n', (size_t)(end - start))) {
            if (!follow_line(walk, start, (size_t)(newline - start), error))
                return false;
            start = newline + 1;
        }
        if (start != rest->data)
            memmove(rest->data, start, (size_t)(end - start));
        buf_set_size(rest, (size_t)(end - start));
        if (rest->size > ENTRY_LONGEST) {
            error_set(error, "it is longer than any entry");
            return ledger_damaged(ledger, ledger->state.count + 1, error);
        }
    }
}

static bool refuse_divergence(const Ledger *ledger, Error *error) {
    error_set(error, "%s and its remote are not one ledger: neither continues the other",
              ledger->file);
    error->damage = true;
    return FAIL_ADVISING(error,
                         "If this one is right, delete the remote's branch " REMOTE_BRANCH
                         "; if that one is, move this one's folder away. Then run `warrant sync`.");
}

static bool write_more(void *ledger, const void *bytes, size_t size, Error *error) {
    return fd_write(((const Ledger *)ledger)->fd, bytes, size) ||
           FAIL_ERRNO(error, "cannot write %s", ((const Ledger *)ledger)->file);
}

/* An entry is written here only once it is pushed, so a torn line is the start of one of these. */
static bool catch_up(Walk *walk, Error *error) {
    SCOPED_POOL(local);
    Ledger *ledger = walk->ledger;
    const off_t end = (off_t)ledger->size;
    Remote first = *ledger->remote;
    Buf next = buf_new(local);
    first.count = ledger->state.count + 1;
    if (!remote_read(&first, ledger->state.count, sink_into(&next), error))
        return false;
    if (!line_mentions(&(Line){.bytes = next.data, .size = next.size}, &ledger->state.head))
        return refuse_divergence(ledger, error);
    if (ledger->fd < 0)
        ledger->fd = open(ledger->file, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (ledger->fd < 0 || ftruncate(ledger->fd, end) != 0 ||
        lseek(ledger->fd, end, SEEK_SET) != end)
        return FAIL_ERRNO(error, "cannot write %s", ledger->file);
    buf_set_size(&ledger->torn, 0);
    if (!remote_read(ledger->remote, ledger->state.count, (Sink){write_more, ledger}, error))
        return false;
    if (fdatasync(ledger->fd) != 0 || lseek(ledger->fd, end, SEEK_SET) != end)
        return FAIL_ERRNO(error, "cannot write %s", ledger->file);
    return (walk_chain(walk, error) && check_latest(walk, error) &&
            ((ledger->state.count == ledger->remote->count && ledger->torn.size == 0) ||
             FAIL(error, "its files do not hold one entry each"))) ||
           FAIL_WITHIN(error, "as fetched from the remote");
}

/* What is fetched stays only if the whole is sound and trusted. */
static bool judge(Walk *walk, LedgerMode mode, Error *error) {
    Ledger *ledger = walk->ledger;
    const off_t own = (off_t)ledger->size;
    const bool is_behind = walk->has_fetched && ledger->state.count < ledger->remote->count;
    if (!check_latest(walk, error))
        return false;
    if (walk->has_diverged)
        return refuse_divergence(ledger, error);
    if ((!walk->has_fetched ||
         remote_take_objects(ledger->remote, &ledger->store, ledger->must_be_fresh, error)) &&
        (!is_behind || catch_up(walk, error)) && trust_judge(&walk->trust, ledger, mode, error))
        return true;
    if (is_behind && ledger->fd >= 0 && ftruncate(ledger->fd, own) != 0)
        error_set_advice(error, "Cut %s back to %jd bytes.", ledger->file, (intmax_t)own);
    return false;
}

static bool is_empty(const Ledger *ledger) {
    struct stat status;
    return stat(ledger->file, &status) != 0 || status.st_size == 0;
}

/* A checkout that has nothing yet is about to get the remote's entries. */
static bool identify(const Walk *walk, Error *error) {
    SCOPED_POOL(local);
    Ledger *ledger = walk->ledger;
    ledger->identity = identity_read(ledger->store.path);
    const bool is_known = ledger->identity.digest.text[0] != '\0';
    if (is_known || !walk->has_fetched || ledger->remote->count < IDENTITY_ENTRY)
        return true;
    Remote start = *ledger->remote;
    Buf lines = buf_new(local);
    start.count = IDENTITY_ENTRY;
    if (!remote_read(&start, 0, sink_into(&lines), error))
        return false;
    ledger->identity = identity_of_lines(lines.data, lines.size);
    return true;
}

/* Takes the locks, fetches, and recalls the heads that the chain must hold. */
static bool prepare(Pool *pool, Walk *walk, bool writing, Error *error) {
    Ledger *ledger = walk->ledger;
    if (!take_lock(ledger, writing || walk->has_fetched, error))
        return false;
    if (walk->has_fetched && !remote_fetch(ledger->remote, error))
        return false;
    if (!identify(walk, error))
        return false;
    if (writing && !lock_copies(ledger, error))
        return false;
    if (!trust_recall(pool, &walk->trust, ledger, error))
        return false;
    /* A view of a ledger with a remote shows this checkout's entries, which may be behind. */
    walk->trust.allows_older_copy =
        ledger->allows_older_copy || (ledger->remote && !walk->has_fetched);
    if (!ledger->remote || !walk->has_fetched)
        return true;
    /* Another checkout on this machine may have pushed since the fetch. */
    const bool knows_more = walk->trust.longest > ledger->remote->count;
    return !knows_more || remote_fetch(ledger->remote, error);
}

bool ledger_open(Ledger *ledger, LedgerMode mode, LedgerVisitor visitor, Error *error) {
    SCOPED_POOL(local);
    const bool writing = mode == LEDGER_WRITE || mode == LEDGER_ACCEPT;
    Walk walk = {.ledger = ledger, .visitor = visitor, .hasher = hasher_new(local)};
    ledger_close(ledger);
    ledger->state = (ChainHead){0, DIGEST_ZERO, DIGEST_ZERO};
    ledger->memory = (ChainHead){0};
    ledger->registry = (KeyRegistry){0};
    ledger->head_time = 0;
    ledger->size = 0;
    ledger->torn = buf_new(ledger->pool);
    ledger->published = 0;
    walk.has_fetched = ledger->remote && (writing || ledger->must_be_fresh || is_empty(ledger));
    if (!prepare(local, &walk, writing, error) ||
        !open_file(ledger, writing || walk.has_fetched, error) ||
        (ledger->fd >= 0 && !walk_chain(&walk, error)) || !judge(&walk, mode, error))
        return false;
    ledger->must_be_fresh = false;
    ledger->is_writable = writing;
    return true;
}

bool ledger_revisit(const Ledger *ledger, LedgerVisitor visitor, Error *error) {
    SCOPED_POOL(local);
    Ledger again = *ledger;
    Walk walk = {
        .ledger = &again, .visitor = visitor, .hasher = hasher_new(local), .is_repeat = true};
    again.state = (ChainHead){0, DIGEST_ZERO, DIGEST_ZERO};
    again.size = 0;
    again.torn = buf_new(local);
    if (ledger->state.count == 0)
        return true;
    if (lseek(ledger->fd, 0, SEEK_SET) != 0)
        return FAIL_ERRNO(error, "cannot read %s again", ledger->file);
    return walk_chain(&walk, error) &&
           (digest_equal(&again.state.head, &ledger->state.head) ||
            FAIL(error, "%s changed while it was being read", ledger->file));
}

bool ledger_lacks_snapshot(const Ledger *ledger, const Digest *snapshot) {
    SCOPED_POOL(local);
    return ledger->remote && !file_exists(store_path(local, &ledger->store, "snapshots", snapshot));
}
