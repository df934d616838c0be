/* Writing to an open ledger. The order is chosen so that a crash at any point loses no entry that
 * was reported as recorded, and leaves nothing that looks like tampering:
 *
 * 1. The objects are made durable, so that no entry names a file that is missing.
 * 2. The entry is pushed to the remote, if there is one. The remote decides between writers.
 * 3. The entry is written here, and synced.
 * 4. This machine remembers the new head. If it did so earlier, a crash could leave a ledger
 *    that seems to have been cut short. */
#include "ledger/ledger.h"

#include "base/clock.h"
#include "base/interrupt.h"
#include "base/path.h"
#include "ledger/line_endings.h"

#include <fcntl.h>
#include <inttypes.h>
#include <poll.h>
#include <unistd.h>

/* Replaces all that follows the last entry with `line` and then `rest`. Sets errno on failure. */
static bool write_tail(const Ledger *ledger, const Buf *line, const Buf *rest) {
    SCOPED_POOL(local);

    const off_t start = (off_t)ledger->size;
    Buf tail = buf_new(local);
    buf_add(&tail, line->data, line->size);
    buf_add(&tail, rest->data, rest->size);

    if (lseek(ledger->fd, start, SEEK_SET) != start)
        return false;
    if (!fd_write(ledger->fd, tail.data, tail.size))
        return false;

    /* The old tail may have been longer than the new one. */
    if (ftruncate(ledger->fd, start + (off_t)tail.size) != 0)
        return false;
    return fdatasync(ledger->fd) == 0;
}

/* A torn line stays in the file until the entry that records it has taken its place. */
static bool write_line(Ledger *ledger, const Buf *line, bool records_torn, Error *error) {
    SCOPED_POOL(local);
    const Buf none = buf_new(local);

    if (write_tail(ledger, line, records_torn ? &none : &ledger->torn))
        return true;
    error_set_errno(error, "cannot write %s", ledger->file);
    /* Put the file back as it was, so that an entry reported as failed does not count. */
    if (!write_tail(ledger, &none, &ledger->torn))
        error_set_advice(error, "The next command that writes will set a torn last line aside.");
    return false;
}

/* Pushes `line` with the objects that were put for it. A remote that is new or has lost entries
 * also gets the entries that it lacks, and every object. */
static bool push_to_remote(Ledger *ledger, const Buf *line, Error *error) {
    SCOPED_POOL(local);
    const size_t unpublished = ledger->size - ledger->published;
    Digests objects = *ledger->store.touched;
    Buf lines = buf_new(local);

    if (unpublished > 0) {
        char *room = buf_reserve(&lines, unpublished);
        if (pread(ledger->fd, room, unpublished, (off_t)ledger->published) != (ssize_t)unpublished)
            return FAIL(error, "cannot read %s again", ledger->file);
    }
    buf_set_size(&lines, unpublished);
    buf_add(&lines, line->data, line->size);

    if (unpublished > 0 && !store_list(local, &ledger->store, &objects, error))
        return false;
    if (!remote_push(ledger->remote, &ledger->store, &objects, &lines, error))
        return false;
    ledger->store.touched->count = 0;
    ledger->published = ledger->size + line->size;
    return true;
}

bool ledger_publish(Ledger *ledger, Error *error) {
    if (ledger->published == ledger->size)
        return true;
    return push_to_remote(ledger, &(Buf){.data = (char[]){""}}, error);
}

bool ledger_try_again(unsigned *tries, Error *error) {
    enum { MOST_TRIES = 50, MILLISECONDS_FOR_EACH = 40 };
    uint16_t random_bits = 0;
    Error interrupted;
    if (!error->lost_race)
        return false;
    error->lost_race = false;
    ++*tries;
    if (*tries >= MOST_TRIES)
        return false;
    if (!interrupt_check(&interrupted))
        return false;

    /* Wait a random time, so that writers who lost together do not try again together. */
    if (getentropy(&random_bits, sizeof random_bits) == 0)
        (void)poll(NULL, 0, (int)(random_bits % (*tries * MILLISECONDS_FOR_EACH)));
    return true;
}

/* Checks a new line as a reader will, since a line that readers refuse would end the ledger. If the
 * line adds or revokes a key, this applies it to the registry. */
static bool check_new_line(Ledger *ledger, const Buf *line, Error *error) {
    SCOPED_POOL(local);
    Line skimmed;
    Entry parsed;
    if (!entry_skim(line->data, line->size, &skimmed, error))
        return false;
    if (!entry_parse(local, &skimmed, &parsed, error))
        return false;
    return entry_enrol(ledger->pool, &skimmed, &ledger->registry, error);
}

static bool write_entry(Ledger *ledger, const Key *key, Entry *entry, Error *error) {
    SCOPED_POOL(local);
    ChainHead *state = &ledger->state;

    entry->seq = state->count + 1;
    entry->prev = state->head;
    entry->key = *key_id(key);
    Buf line = entry_format(local, entry, key);
    if (line.size > ENTRY_LONGEST)
        return FAIL(error, "the entry would be past the limit of 64 MiB");
    if (!check_new_line(ledger, &line, error))
        return FAIL_WITHIN(error, "cannot record \"%s\"", entry_type_name(entry->type));

    const Digest head = digest_of(line.data, line.size);
    buf_puts(&line, "\n");
    /* Push first: if another machine wins the race for this number, the local file is unchanged. */
    if (ledger->remote && !push_to_remote(ledger, &line, error))
        return false;
    if (!write_line(ledger, &line, entry->type == ENTRY_RECOVER, error))
        return false;

    state->count = entry->seq;
    state->head = head;
    if (entry->seq == 1)
        state->first = head;
    if (entry->seq == IDENTITY_ENTRY)
        ledger->identity = (LedgerIdentity){.first = state->first, .digest = head};
    ledger->head_time = entry->time;
    ledger->size += line.size;
    return true;
}

/* Writes entry 1, which names the first principal's key and this machine's. */
static bool write_genesis(Ledger *ledger, int64_t time, Error *error) {
    SCOPED_POOL(local);
    const char *chosen = ledger->keyring.chosen;
    const Key *principal = NULL;
    const Key *machine = NULL;

    if (!ledger_key(ledger, ROLE_PRINCIPAL, &principal, error))
        return false;
    if (!ledger_key(ledger, ROLE_EXAMINER, &machine, error))
        return false;
    if (digest_equal(key_id(principal), key_id(machine)))
        return FAIL(error, "a machine's key cannot be a principal's too");

    /* Without a nonce, two projects founded with the same keys in the same second would have the
     * same first entry. */
    uint64_t nonce = 0;
    if (getentropy(&nonce, sizeof nonce) != 0)
        return FAIL_ERRNO(error, "cannot get random bytes");
    if (ledger->fd < 0)
        ledger->fd = open(ledger->file, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (ledger->fd < 0)
        return FAIL_ERRNO(error, "cannot write %s", ledger->file);

    Entry genesis = {.type = ENTRY_GENESIS,
                     .time = time,
                     .actor = "principal",
                     .data = json_own(local, key_registry_json(chosen ? chosen : KEY_PRINCIPAL,
                                                               principal, machine))};
    json_put(genesis.data, "nonce", json_string(pool_printf(local, "%016" PRIx64, nonce)));
    if (!write_entry(ledger, principal, &genesis, error))
        return false;

    /* The file is new, and its folder may be. Their names last only once the parents are synced. */
    if (!file_sync(ledger->store.path, error))
        return false;
    return file_sync(path_parent(local, ledger->store.path), error);
}

/* Moves the entry's time up to the head's, so that the ledger's time does not run backwards. */
static void set_entry_time(const Ledger *ledger, Entry *entry) {
    SCOPED_POOL(local);
    const bool is_behind = ledger_clock_lag(ledger) > 0;

    /* The exception: by accepting the ledger, a principal undoes the date of a clock that ran
     * ahead. */
    if (is_behind && entry->type == ENTRY_ACCEPT)
        return;

    /* Evidence must age from when it was made, not from a date that is still to come. */
    if (is_behind && entry->type == ENTRY_VERIFY && !json_object_get(entry->data, "ran"))
        json_put(entry->data, "ran", json_string(clock_format(local, entry->time)));
    if (entry->time < ledger->head_time)
        entry->time = ledger->head_time;
}

bool ledger_append(Ledger *ledger, const Key *key, Entry *entry, Error *error) {
    SCOPED_POOL(local);
    const Buf torn = ledger->torn;
    Digest fragment;

    if (!ledger->is_writable)
        return FAIL(error, "%s is not open for writing", ledger->file);
    set_entry_time(ledger, entry);
    if (!line_endings_protect(ledger->store.path, error))
        return false;

    /* A torn last line is kept as an object, so that setting it aside destroys nothing. */
    if (torn.size > 0 && !store_put(&ledger->store, torn.data, torn.size, &fragment, error))
        return false;

    /* Objects first: an entry must never name a file that a crash could lose. */
    if (!store_commit(&ledger->store, error))
        return false;

    if (ledger->state.count == 0 && !write_genesis(ledger, entry->time, error))
        return false;
    if (torn.size > 0) {
        Entry recovery = {.type = ENTRY_RECOVER,
                          .time = entry->time,
                          .actor = entry->actor,
                          .data = json_own(local, json_build("{ss so}", "fragment", fragment.text,
                                                             "bytes", json_count(torn.size)))};
        if (!write_entry(ledger, key, &recovery, error))
            return false;
        buf_set_size(&ledger->torn, 0);
    }
    if (!write_entry(ledger, key, entry, error))
        return false;

    /* Remember last: a remembered head that is not in the file counts as damage. */
    if (!ledger_remember(ledger, error))
        return FAIL_WITHIN(error, "entry %" PRIu64 " is recorded, but not remembered", entry->seq);
    return true;
}

bool ledger_remember(const Ledger *ledger, Error *error) {
    /* A head is remembered under the ledger's identity, which is its second entry. */
    if (ledger->state.count < IDENTITY_ENTRY)
        return true;
    return known_head_keep(ledger->keyring.home, &ledger->identity.digest, &ledger->paths,
                           &ledger->state, error);
}

bool ledger_add_note(Ledger *ledger, EntryType type, json_t *data, uint64_t *seq, Error *error) {
    SCOPED_POOL(local);
    const Key *key = NULL;
    const bool is_gatekeepers = type == ENTRY_DEPLOY || type == ENTRY_INCIDENT;
    Entry entry = {.type = type,
                   .time = clock_now(),
                   .actor = is_gatekeepers ? "gatekeeper" : "examiner",
                   .data = json_own(local, data)};

    if (!ledger_key(ledger, is_gatekeepers ? ROLE_GATEKEEPER : ROLE_EXAMINER, &key, error))
        return false;
    if (!ledger_append(ledger, key, &entry, error))
        return false;
    if (seq)
        *seq = entry.seq;
    return true;
}

bool ledger_note(Ledger *ledger, EntryType type, json_t *data, uint64_t *seq, Error *error) {
    SCOPED_POOL(local);
    json_own(local, data);
    unsigned tries = 0;
    bool is_noted = false;
    do {
        /* Each try opens the ledger anew, to fetch the entry that has won the race. */
        is_noted = ledger_open(ledger, LEDGER_WRITE, (LedgerVisitor){0}, error);
        if (is_noted)
            is_noted = ledger_add_note(ledger, type, json_incref(data), seq, error);
    } while (!is_noted && ledger_try_again(&tries, error));
    ledger_close(ledger);
    return is_noted;
}
