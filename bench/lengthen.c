/* Lengthens a ledger for the benchmarks: lengthen LEDGER HOME ENTRIES.
 *
 * It repeats the ledger's own runs and decisions, each time about another snapshot, signed and
 * chained as warrant would. Unlike warrant it does not read the ledger again for each one. */
#include "base/text.h"
#include "ledger/ledger.h"

#include <fcntl.h>

typedef struct {
    Pool *pool;
    VEC(Entry) entries;
} Models;

static bool keep_model(void *context, const Ledger *ledger, const Line *line, Error *error) {
    Models *models = context;
    Entry entry;
    if (!ledger_read_entry(models->pool, ledger, line, &entry, error))
        return false;
    if (json_object_get(entry.data, "snapshot"))
        VEC_PUSH(models->pool, &models->entries, entry);
    return true;
}

static bool lengthen(Pool *pool, Ledger *ledger, uint64_t length, Error *error) {
    Models models = {.pool = pool};
    const Key *key = NULL;
    if (!ledger_open(ledger, LEDGER_WRITE, (LedgerVisitor){keep_model, &models}, error) ||
        !ledger_key(ledger, ROLE_EXAMINER, &key, error))
        return false;
    SCOPED_FD int file = open(ledger->file, O_WRONLY | O_APPEND | O_CLOEXEC);
    if (file < 0 || models.entries.count == 0)
        return FAIL(error, "the ledger must have a run to repeat");
    Digest head = ledger->state.head;
    for (uint64_t seq = ledger->state.count + 1; seq <= length; seq++) {
        SCOPED_POOL(local);
        Entry entry = models.entries.items[seq % models.entries.count];
        const Digest snapshot = digest_of(&seq, sizeof seq);
        entry.seq = seq;
        entry.prev = head;
        json_put(entry.data, "snapshot", json_string(snapshot.text));
        Buf line = entry_format(local, &entry, key);
        head = digest_of(line.data, line.size);
        buf_puts(&line, "\n");
        if (!fd_write(file, line.data, line.size))
            return FAIL_ERRNO(error, "cannot write %s", ledger->file);
    }
    return true;
}

int main(int count, char **words) {
    SCOPED_POOL(pool);
    Error error;
    uint64_t length = 0;
    const char *rest = NULL;
    if (count != 4 || !text_number(words[3], UINT32_MAX, &length, &rest))
        die("usage: lengthen LEDGER HOME ENTRIES");
    if (!lengthen(pool, ledger_new(pool, words[1], words[1], words[2]), length, &error))
        die(error.text);
    return 0;
}
