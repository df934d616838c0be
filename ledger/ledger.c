/* Opening a ledger: take the locks, fetch, walk along the chain, check the last signature, and
 * decide whether this machine has a reason to trust the result. */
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
    bool is_repeat;    /* the registry is complete already, from an earlier walk */
    bool has_fetched;  /* this opening fetches from the remote, and catches up with it */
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
    if (!entry_read(pool, line, &ledger->registry, entry, error))
        return ledger_damaged(ledger, line->seq, error);
    return true;
}

static bool wait_for_lock(const Ledger *ledger, int fd, int kind, const char *path, Error *error) {
    while (flock(fd, kind) != 0)
        if (errno != EINTR || !ledger->waits_through_interrupts)
            return FAIL_ERRNO(error, "cannot lock %s", path);
    return true;
}

static bool take_lock(Ledger *ledger, bool writing, Error *error) {
    SCOPED_POOL(local);
    const char *path = path_join(local, ledger->store.path, "lock");

    /* The folder is private, since its objects hold the hidden checks. */
    if (writing && !folder_make(ledger->store.path, 0700, error))
        return false;
    ledger->lock = open(path, (writing ? O_RDWR | O_CREAT : O_RDONLY) | O_CLOEXEC, 0666);
    if (ledger->lock < 0) {
        /* A reader creates nothing, so that it can read a ledger that it may not write. */
        if (!writing && errno == ENOENT)
            return true;
        return FAIL_ERRNO(error, "cannot open %s", path);
    }
    return wait_for_lock(ledger, ledger->lock, writing ? LOCK_EX : LOCK_SH, path, error);
}

/* Takes the lock that all copies of this ledger on this machine share. Each copy of the folder has
 * its own lock file, so without this one two copies could both add the next entry. */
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

/* Leaves `fd` at -1 if there is no ledger yet. */
static bool open_file(Ledger *ledger, bool writing, Error *error) {
    struct stat status;
    /* With O_NONBLOCK, a FIFO in the file's place is refused below instead of blocking the open. */
    ledger->fd =
        open(ledger->file, (writing ? O_RDWR : O_RDONLY) | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    if (ledger->fd < 0 && errno == ELOOP) {
        error_set(error, "%s was replaced by a link, from entry 1 on", ledger->file);
        error->damage = true;
        return FAIL_ADVISING(error, "Restore the ledger from a backup, as a file of its own.");
    }
    if (ledger->fd < 0 && errno == ENOENT)
        return true;
    if (ledger->fd < 0)
        return FAIL_ERRNO(error, "cannot open %s", ledger->file);
    if (fstat(ledger->fd, &status) != 0 || !S_ISREG(status.st_mode))
        return FAIL(error, "%s is not a regular file", ledger->file);
    return true;
}

/* Checks the signature of the last line walked. Each line holds the digest of the one before, so
 * this one signature covers every earlier byte, and the walk need not check each line's. */
static bool check_last_signature(const Walk *walk, Error *error) {
    SCOPED_POOL(local);
    Ledger *ledger = walk->ledger;

    if (ledger->state.count == 0)
        return true;
    const size_t size = ledger->size - walk->last_start - 1;
    char *bytes = pool_alloc(local, size + 1, 1);
    if (pread(ledger->fd, bytes, size, (off_t)walk->last_start) != (ssize_t)size)
        return FAIL(error, "cannot read %s again", ledger->file);

    /* The line was read a second time, so make sure that it is still the one that was hashed. */
    const Digest digest = digest_of(bytes, size);
    Line line;
    if (!digest_equal(&digest, &ledger->state.head))
        return FAIL(error, "%s changed while it was being read", ledger->file);
    if (!entry_skim(bytes, size, &line, error))
        return FAIL(error, "%s changed while it was being read", ledger->file);

    Entry head;
    if (!ledger_read_entry(local, ledger, &line, &head, error))
        return false;
    ledger->head_time = head.time;
    return true;
}

/* Reports a line that does not follow from the one before. An altered line breaks the link of the
 * next one, so the signature of the line before is checked first, to name the right entry. */
static bool fail_broken_link(const Walk *walk, const Line *line, Error *error) {
    const uint64_t seq = walk->ledger->state.count + 1;
    if (!check_last_signature(walk, error))
        return false;
    if (line->seq != seq)
        error_set(error, "it is missing or out of place: entry %" PRIu64 " stands there",
                  line->seq);
    else
        error_set(error, "it was altered, or is from another ledger: it does not follow from the "
                         "entry before it");
    return ledger_damaged(walk->ledger, seq, error);
}

/* Whether the walk must check this line's signature and apply it to the registry. That is so for
 * entries about keys, and for each principal's first entry: by that signature the principal vouches
 * for all earlier entries, and so for the other keys. */
static bool must_enrol(const KeyRegistry *registry, const Line *line) {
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
        return fail_broken_link(walk, &line, error);
    const bool enrols = !walk->is_repeat && must_enrol(&ledger->registry, &line);
    if (enrols && !entry_enrol(ledger->pool, &line, &ledger->registry, error))
        return ledger_damaged(ledger, line.seq, error);

    hasher_add(walk->hasher, bytes, size);
    state->head = hasher_finish(walk->hasher);
    state->count++;
    if (state->count == 1)
        state->first = state->head;

    /* The identity was read before the walk, to choose the lock on all copies and the remembered
     * heads. If the file has another one now, those were the wrong ones. */
    if (state->count == IDENTITY_ENTRY && !digest_equal(&state->head, &ledger->identity.digest))
        return FAIL(error, "%s changed while it was being read", ledger->file);
    walk->last_start = ledger->size;
    ledger->size += size + 1;

    /* The remote ends here, so its last entry must be this one. */
    if (walk->has_fetched && state->count == ledger->remote->count) {
        walk->has_diverged = !digest_equal(&state->head, &ledger->remote->last);
        ledger->published = ledger->size;
    }

    trust_follow(&walk->trust, ledger);
    if (!walk->visitor.visit)
        return true;
    return walk->visitor.visit(walk->visitor.context, ledger, &line, error);
}

/* Reads from the file's offset to its end, and follows each whole line. What comes after the last
 * newline is left in `ledger->torn`. */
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

        /* Keep the start of the unfinished line for the next read. */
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

static bool write_fetched(void *context, const void *bytes, size_t size, Error *error) {
    const Ledger *ledger = context;
    if (!fd_write(ledger->fd, bytes, size))
        return FAIL_ERRNO(error, "cannot write %s", ledger->file);
    return true;
}

/* Fails unless the remote's next entry names the local head. */
static bool check_remote_continues(const Ledger *ledger, Error *error) {
    SCOPED_POOL(local);
    Remote first = *ledger->remote;
    Buf next = buf_new(local);

    first.count = ledger->state.count + 1;
    if (!remote_read(&first, ledger->state.count, sink_into(&next), error))
        return false;
    if (!line_mentions(&(Line){.bytes = next.data, .size = next.size}, &ledger->state.head))
        return refuse_divergence(ledger, error);
    return true;
}

/* Appends the entries that only the remote has, and leaves the file's offset at the first one. */
static bool append_fetched(Ledger *ledger, Error *error) {
    const off_t end = (off_t)ledger->size;
    if (ledger->fd < 0)
        ledger->fd = open(ledger->file, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (ledger->fd < 0)
        return FAIL_ERRNO(error, "cannot write %s", ledger->file);

    /* A torn line can be dropped. An entry is written here only after it was pushed, so the torn
     * line is the start of an entry that the remote has whole. */
    if (ftruncate(ledger->fd, end) != 0)
        return FAIL_ERRNO(error, "cannot write %s", ledger->file);
    if (lseek(ledger->fd, end, SEEK_SET) != end)
        return FAIL_ERRNO(error, "cannot write %s", ledger->file);
    buf_set_size(&ledger->torn, 0);

    if (!remote_read(ledger->remote, ledger->state.count, (Sink){write_fetched, ledger}, error))
        return false;
    if (fdatasync(ledger->fd) != 0)
        return FAIL_ERRNO(error, "cannot write %s", ledger->file);
    if (lseek(ledger->fd, end, SEEK_SET) != end)
        return FAIL_ERRNO(error, "cannot write %s", ledger->file);
    return true;
}

/* The remote is not trusted, so its entries get the same checks as the local ones. */
static bool check_fetched(Walk *walk, Error *error) {
    const Ledger *ledger = walk->ledger;
    if (!walk_chain(walk, error))
        return false;
    if (!check_last_signature(walk, error))
        return false;
    if (ledger->state.count != ledger->remote->count || ledger->torn.size > 0)
        return FAIL(error, "its files do not hold one entry each");
    return true;
}

static bool catch_up(Walk *walk, Error *error) {
    /* Check this first, so that the file is not touched if the remote has another history. */
    if (!check_remote_continues(walk->ledger, error))
        return false;
    if (!append_fetched(walk->ledger, error))
        return false;
    if (!check_fetched(walk, error))
        return FAIL_WITHIN(error, "as fetched from the remote");
    return true;
}

static bool catch_up_and_judge(Walk *walk, bool is_behind, LedgerMode mode, Error *error) {
    Ledger *ledger = walk->ledger;
    /* Objects come before entries, as when appending: no entry may name a missing file. */
    if (walk->has_fetched &&
        !remote_take_objects(ledger->remote, &ledger->store, ledger->must_be_fresh, error))
        return false;
    if (is_behind && !catch_up(walk, error))
        return false;

    /* Trust comes last, since a remembered head may be among the entries just fetched. */
    return trust_judge(&walk->trust, ledger, mode, error);
}

/* The checks that follow the walk of the local file. */
static bool finish_opening(Walk *walk, LedgerMode mode, Error *error) {
    Ledger *ledger = walk->ledger;
    const off_t local_size = (off_t)ledger->size;
    const bool is_behind = walk->has_fetched && ledger->state.count < ledger->remote->count;

    if (!check_last_signature(walk, error))
        return false;
    if (walk->has_diverged)
        return refuse_divergence(ledger, error);
    if (catch_up_and_judge(walk, is_behind, mode, error))
        return true;

    /* Fetched entries stay in the file only if the whole ledger is sound and trusted. */
    if (is_behind && ledger->fd >= 0 && ftruncate(ledger->fd, local_size) != 0)
        error_set_advice(error, "Cut %s back to %jd bytes.", ledger->file, (intmax_t)local_size);
    return false;
}

static bool is_empty(const Ledger *ledger) {
    struct stat status;
    return stat(ledger->file, &status) != 0 || status.st_size == 0;
}

/* Finds the ledger's identity. A checkout that has no entries yet takes the remote's, since it is
 * about to get the remote's entries. */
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
static bool prepare_walk(Pool *pool, Walk *walk, bool writing, Error *error) {
    Ledger *ledger = walk->ledger;
    /* Catching up writes to the file, so a reader that fetches needs the exclusive lock too. */
    if (!take_lock(ledger, writing || walk->has_fetched, error))
        return false;
    if (walk->has_fetched && !remote_fetch(ledger->remote, error))
        return false;
    if (!identify(walk, error))
        return false;

    /* The lock on all copies is named after the identity. A writer takes it before recalling the
     * heads, so that no other copy can move the remembered head in between. */
    if (writing && !lock_copies(ledger, error))
        return false;
    if (!trust_recall(pool, &walk->trust, ledger, error))
        return false;

    /* A reader that does not fetch shows this checkout's entries, which may be behind. */
    walk->trust.allows_older_copy =
        ledger->allows_older_copy || (ledger->remote && !walk->has_fetched);
    if (!ledger->remote || !walk->has_fetched)
        return true;

    /* This machine may remember more entries than were fetched, if another checkout here has pushed
     * since the fetch. */
    if (walk->trust.longest > ledger->remote->count)
        return remote_fetch(ledger->remote, error);
    return true;
}

bool ledger_open(Ledger *ledger, LedgerMode mode, LedgerVisitor visitor, Error *error) {
    SCOPED_POOL(local);
    const bool writing = mode == LEDGER_WRITE || mode == LEDGER_ACCEPT;
    Walk walk = {.ledger = ledger, .visitor = visitor, .hasher = hasher_new(local)};

    ledger_close(ledger);
    ledger->state = (ChainHead){.first = DIGEST_ZERO, .head = DIGEST_ZERO};
    ledger->memory = (ChainHead){0};
    ledger->registry = (KeyRegistry){0};
    ledger->head_time = 0;
    ledger->size = 0;
    ledger->torn = buf_new(ledger->pool);
    ledger->published = 0;
    walk.has_fetched = ledger->remote && (writing || ledger->must_be_fresh || is_empty(ledger));

    if (!prepare_walk(local, &walk, writing, error))
        return false;
    if (!open_file(ledger, writing || walk.has_fetched, error))
        return false;
    if (ledger->fd >= 0 && !walk_chain(&walk, error))
        return false;
    if (!finish_opening(&walk, mode, error))
        return false;

    /* Only a ledger that has passed every check may be appended to. */
    ledger->must_be_fresh = false;
    ledger->is_writable = writing;
    return true;
}

bool ledger_revisit(const Ledger *ledger, LedgerVisitor visitor, Error *error) {
    SCOPED_POOL(local);
    Ledger again = *ledger;
    Walk walk = {
        .ledger = &again, .visitor = visitor, .hasher = hasher_new(local), .is_repeat = true};

    again.state = (ChainHead){.first = DIGEST_ZERO, .head = DIGEST_ZERO};
    again.size = 0;
    again.torn = buf_new(local);
    if (ledger->state.count == 0)
        return true;
    if (lseek(ledger->fd, 0, SEEK_SET) != 0)
        return FAIL_ERRNO(error, "cannot read %s again", ledger->file);
    if (!walk_chain(&walk, error))
        return false;

    /* The same head means the same bytes, so the checks made on opening hold for this walk too. */
    if (!digest_equal(&again.state.head, &ledger->state.head))
        return FAIL(error, "%s changed while it was being read", ledger->file);
    return true;
}

bool ledger_lacks_snapshot(const Ledger *ledger, const Digest *snapshot) {
    SCOPED_POOL(local);
    return ledger->remote && !file_exists(store_path(local, &ledger->store, "snapshots", snapshot));
}
