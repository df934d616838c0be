#include "auditor/signature_scan.h"

#include "base/interrupt.h"
#include "base/threads.h"

#include <stdatomic.h>

enum { BATCH_LINES = 1024, BATCH_BYTES = 1024 * 1024 };
/* Evidence is many small files, and an audit seldom finds them in memory. */
enum { THREADS_PER_PROCESSOR = 4 };

typedef struct {
    Pool pool; /* its own, as it is filled on a thread of its own */
    Line line;
    Entry entry;
    bool is_sound;
    const Error *error; /* of the entry, or else of `examine`; or NULL */
} Item;

typedef struct {
    Item items[BATCH_LINES];
    size_t count;
    size_t bytes;
} Batch;

typedef struct {
    const Ledger *ledger;
    SignatureScanner sweeper;
    Batch *reading;
    Batch *read;
    atomic_size_t next; /* job 0 is to follow, and job N to read item N - 1 */
    bool has_failed;
    Error error;
} Sweep;

static void empty(void *thing) {
    Batch *batch = thing;
    while (batch->count > 0)
        pool_release(&batch->items[--batch->count].pool);
    batch->bytes = 0;
}

static void read_item(const Sweep *sweep, Item *item) {
    Error error;
    item->is_sound =
        ledger_read_entry(&item->pool, sweep->ledger, &item->line, &item->entry, &error);
    if (item->is_sound &&
        (!sweep->sweeper.examine || sweep->sweeper.examine(sweep->ledger, &item->entry, &error)))
        return;
    Error *kept = POOL_NEW(&item->pool, Error);
    *kept = error;
    item->error = kept;
}

static bool follow_batch(const Sweep *sweep, Error *error) {
    const SignatureScanner *sweeper = &sweep->sweeper;
    for (size_t i = 0; i < sweep->read->count; i++) {
        const Item *item = &sweep->read->items[i];
        if (!item->is_sound) {
            *error = *item->error;
            return false;
        }
        if (sweeper->follow &&
            !sweeper->follow(sweeper->context, &item->line, &item->entry, item->error, error))
            return false;
    }
    empty(sweep->read);
    return true;
}

static void *work(void *thing) {
    Sweep *sweep = thing;
    for (size_t job; (job = atomic_fetch_add(&sweep->next, 1)) <= sweep->reading->count;)
        if (job == 0)
            sweep->has_failed = !follow_batch(sweep, &sweep->error);
        else
            read_item(sweep, &sweep->reading->items[job - 1]);
    return NULL;
}

static bool advance(Sweep *sweep, Error *error) {
    Batch *const emptied = sweep->read;
    atomic_store(&sweep->next, 0);
    const size_t wanted = THREADS_PER_PROCESSOR * processor_count();
    threads_run(sweep->reading->count < wanted ? sweep->reading->count + 1 : wanted, work, sweep);
    sweep->read = sweep->reading;
    sweep->reading = emptied;
    if (sweep->has_failed)
        *error = sweep->error;
    return !sweep->has_failed && interrupt_check(error);
}

static bool take_line(void *context, const Ledger *ledger, const Line *line, Error *error) {
    Sweep *sweep = context;
    Batch *batch = sweep->reading;
    Item *item = &batch->items[batch->count++];
    (void)ledger;
    *item = (Item){0};
    item->line = line_keep(&item->pool, line);
    batch->bytes += line->size;
    return (batch->count < BATCH_LINES && batch->bytes < BATCH_BYTES) || advance(sweep, error);
}

bool signature_scan_ledger(const Ledger *ledger, SignatureScanner sweeper, Error *error) {
    SCOPED_POOL(local);
    Sweep sweep = {.ledger = ledger,
                   .sweeper = sweeper,
                   .reading = POOL_NEW(local, Batch),
                   .read = POOL_NEW(local, Batch)};
    pool_defer(local, empty, sweep.reading);
    pool_defer(local, empty, sweep.read);
    return ledger_revisit(ledger, (LedgerVisitor){take_line, &sweep}, error) &&
           advance(&sweep, error) && follow_batch(&sweep, error);
}
