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
    bool is_sound;      /* the entry was parsed, and its signature and role are good */
    const Error *error; /* why it is not sound, or else why `examine` failed; or NULL */
} Item;

typedef struct {
    Item items[BATCH_LINES];
    size_t count;
    size_t bytes;
} Batch;

typedef struct {
    const Ledger *ledger;
    SignatureScanner scanner;
    Batch *filled;      /* whose signatures are checked next */
    Batch *checked;     /* the batch before, whose entries go to `follow` meanwhile */
    atomic_size_t next; /* job 0 follows `checked`, and job N checks item N - 1 of `filled` */
    bool has_failed;
    Error error;
} Scan;

static void empty_batch(void *thing) {
    Batch *batch = thing;
    while (batch->count > 0) {
        batch->count--;
        pool_release(&batch->items[batch->count].pool);
    }
    batch->bytes = 0;
}

static void check_item(const Scan *scan, Item *item) {
    Error error;
    item->is_sound =
        ledger_read_entry(&item->pool, scan->ledger, &item->line, &item->entry, &error);
    if (item->is_sound) {
        if (!scan->scanner.examine)
            return;
        if (scan->scanner.examine(scan->ledger, &item->entry, &error))
            return;
    }

    Error *kept = POOL_NEW(&item->pool, Error);
    *kept = error;
    item->error = kept;
}

static bool follow_batch(const Scan *scan, Error *error) {
    const SignatureScanner *scanner = &scan->scanner;
    for (size_t i = 0; i < scan->checked->count; i++) {
        const Item *item = &scan->checked->items[i];
        if (!item->is_sound) {
            *error = *item->error;
            return false;
        }
        if (scanner->follow &&
            !scanner->follow(scanner->context, &item->line, &item->entry, item->error, error))
            return false;
    }
    empty_batch(scan->checked);
    return true;
}

static void *do_jobs(void *thing) {
    Scan *scan = thing;
    for (;;) {
        const size_t job = atomic_fetch_add(&scan->next, 1);
        if (job > scan->filled->count)
            return NULL;
        if (job == 0)
            scan->has_failed = !follow_batch(scan, &scan->error);
        else
            check_item(scan, &scan->filled->items[job - 1]);
    }
}

/* Checks the batch that was filled and follows the one before it. Then the two swap places. */
static bool advance(Scan *scan, Error *error) {
    Batch *const emptied = scan->checked;
    atomic_store(&scan->next, 0);
    const size_t wanted = THREADS_PER_PROCESSOR * processor_count();
    threads_run(scan->filled->count < wanted ? scan->filled->count + 1 : wanted, do_jobs, scan);
    scan->checked = scan->filled;
    scan->filled = emptied;
    if (scan->has_failed) {
        *error = scan->error;
        return false;
    }
    return interrupt_check(error);
}

static bool take_line(void *context, const Ledger *ledger, const Line *line, Error *error) {
    Scan *scan = context;
    Batch *batch = scan->filled;
    Item *item = &batch->items[batch->count++];
    (void)ledger;

    *item = (Item){0};
    item->line = line_keep(&item->pool, line);
    batch->bytes += line->size;
    if (batch->count < BATCH_LINES && batch->bytes < BATCH_BYTES)
        return true;
    return advance(scan, error);
}

bool signature_scan_ledger(const Ledger *ledger, SignatureScanner scanner, Error *error) {
    SCOPED_POOL(local);
    Scan scan = {.ledger = ledger,
                 .scanner = scanner,
                 .filled = POOL_NEW(local, Batch),
                 .checked = POOL_NEW(local, Batch)};

    pool_defer(local, empty_batch, scan.filled);
    pool_defer(local, empty_batch, scan.checked);
    if (!ledger_revisit(ledger, (LedgerVisitor){take_line, &scan}, error))
        return false;

    /* The last batch has yet to be checked, and then followed. */
    if (!advance(&scan, error))
        return false;
    return follow_batch(&scan, error);
}
