/* Writing to an open ledger: objects first, then the entry, then this machine's memory of it. */
#include "ledger/ledger.h"

#include "base/clock.h"
#include "base/interrupt.h"
#include "base/path.h"
#include "ledger/line_endings.h"

#include <fcntl.h>
#include <inttypes.h>
#include <poll.h>
#include <unistd.h>

/* Makes `line`, then `rest`, all that follows the last entry. */
static bool write_tail(const Ledger *ledger, const Buf *line, const Buf *rest) {
    SCOPED_POOL(local);

    const off_t start = (off_t)ledger->size;
    Buf tail = buf_new(local);
    buf_add(&tail, line->data, line->size);
    buf_add(&tail, rest->data, rest->size);
    return lseek(ledger->fd, start, SEEK_SET) == start &&
           fd_write(ledger->fd, tail.data, tail.size) &&
           ftruncate(ledger->fd, start + (off_t)tail.size) == 0 && fdatasync(ledger->fd) == 0;
}

/* A torn line stays in the file until the entry that records it has taken its place. */
static bool write_line(Ledger *ledger, const Buf *line, bool records_torn, Error *error) {
    SCOPED_POOL(local);
    const Buf none = buf_new(local);
    if (write_tail(ledger, line, records_torn ? &none : &ledger->torn))
        return true;
    error_set_errno(error, "cannot write %s", ledger->file);
    if (!write_tail(ledger, &none, &ledger->torn))
        error_set_advice(error, "The next command that writes will set a torn last line aside.");
    return false;
}

/* Where the remote is new, or has lost entries, it gets those too, and every object. */
static bool push(Ledger *ledger, const Buf *line, Error *error) {
    SCOPED_POOL(local);
    const size_t unpublished = ledger->size - ledger->published;
    Digests objects = *ledger->store.touched;
    Buf lines = buf_new(local);
    if (unpublished > 0 && pread(ledger->fd, buf_reserve(&lines, unpublished), unpublished,
                                 (off_t)ledger->published) != (ssize_t)unpublished)
        return FAIL(error, "cannot read %s again", ledger->file);
    buf_set_size(&lines, unpublished);
    buf_add(&lines, line->data, line->size);
    if ((unpublished > 0 && !store_list(local, &ledger->store, &objects, error)) ||
        !remote_push(ledger->remote, &ledger->store, &objects, &lines, error))
        return false;
    ledger->store.touched->count = 0;
    ledger->published = ledger->size + line->size;
    return true;
}

bool ledger_publish(Ledger *ledger, Error *error) {
    return ledger->published == ledger->size || push(ledger, &(Buf){.data = (char[]){""}}, error);
}

/* A moment of chance, so that those who have lost together do not try again together. */
bool ledger_try_again(unsigned *tries, Error *error) {
    enum { MOST_TRIES = 50, MILLISECONDS_FOR_EACH = 40 };
    uint16_t chance = 0;
    Error interrupted;
    const bool is_worth_it =
        error->lost_race && ++*tries < MOST_TRIES && interrupt_check(&interrupted);
    error->lost_race = false;
    if (is_worth_it && getentropy(&chance, sizeof chance) == 0)
        (void)poll(NULL, 0, (int)(chance % (*tries * MILLISECONDS_FOR_EACH)));
    return is_worth_it;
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
    /* What the next reader would refuse must never be written. */
    Line skimmed;
    Entry parsed;
    if (!entry_skim(line.data, line.size, &skimmed, error) ||
        !entry_parse(local, &skimmed, &parsed, error) ||
        !entry_enrol(ledger->pool, &skimmed, &ledger->registry, error))
        return FAIL_WITHIN(error, "cannot record \"%s\"", entry_type_name(entry->type));

    const Digest head = digest_of(line.data, line.size);
    buf_puts(&line, "\n");
    if ((ledger->remote && !push(ledger, &line, error)) ||
        !write_line(ledger, &line, entry->type == ENTRY_RECOVER, error))
        return false;
    *state = (ChainHead){entry->seq, entry->seq == 1 ? head : state->first, head};
    if (entry->seq == IDENTITY_ENTRY)
        ledger->identity = (LedgerIdentity){.first = state->first, .digest = head};
    ledger->head_time = entry->time;
    ledger->size += line.size;
    return true;
}

static bool found(Ledger *ledger, int64_t time, Error *error) {
    SCOPED_POOL(local);
    const char *chosen = ledger->keyring.chosen;
    const Key *principal = NULL;
    const Key *machine = NULL;
    if (!ledger_key(ledger, ROLE_PRINCIPAL, &principal, error) ||
        !ledger_key(ledger, ROLE_EXAMINER, &machine, error))
        return false;
    if (digest_equal(key_id(principal), key_id(machine)))
        return FAIL(error, "a machine's key cannot be a principal's too");
    /* Without it, like projects that are founded in one second would be copies of one ledger. */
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
    return write_entry(ledger, principal, &genesis, error) &&
           file_sync(ledger->store.path, error) &&
           file_sync(path_parent(local, ledger->store.path), error);
}

static void date(const Ledger *ledger, Entry *entry) {
    SCOPED_POOL(local);
    const bool is_behind = ledger_clock_lag(ledger) > 0;
    /* By accepting, a principal takes back the time of a clock that ran ahead. */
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
    date(ledger, entry);
    if (!line_endings_protect(ledger->store.path, error))
        return false;
    if ((torn.size > 0 && !store_put(&ledger->store, torn.data, torn.size, &fragment, error)) ||
        !store_commit(&ledger->store, error) ||
        (ledger->state.count == 0 && !found(ledger, entry->time, error)))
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
    return ledger_remember(ledger, error) ||
           FAIL_WITHIN(error, "entry %" PRIu64 " is recorded, but not remembered", entry->seq);
}

bool ledger_remember(const Ledger *ledger, Error *error) {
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
    if (!ledger_key(ledger, is_gatekeepers ? ROLE_GATEKEEPER : ROLE_EXAMINER, &key, error) ||
        !ledger_append(ledger, key, &entry, error))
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
    do
        is_noted = ledger_open(ledger, LEDGER_WRITE, (LedgerVisitor){0}, error) &&
                   ledger_add_note(ledger, type, json_incref(data), seq, error);
    while (!is_noted && ledger_try_again(&tries, error));
    ledger_close(ledger);
    return is_noted;
}
