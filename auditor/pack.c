#include "auditor/pack.h"

#include "auditor/inventory.h"
#include "base/clock.h"
#include "examiner/snapshot/tar.h"
#include "ledger/chunks.h"
#include "ledger/envelope.h"
#include "ledger/evidence.h"

#include <string.h>

static int compare_digests(const void *left, const void *right) {
    return strcmp(((const Digest *)left)->text, ((const Digest *)right)->text);
}

bool pack_objects(Pool *pool, const Ledger *ledger, const Case *warrant, bool with_hidden,
                  Digests *objects, Error *error) {
    Inventory inventory = {.pool = pool, .store = &ledger->store};
    if (!inventory_add_baseline(&inventory, &warrant->baseline.digest, false, error))
        return false;
    EACH (ground, warrant->decision.grounds) {
        const Check *check = ground->check;
        const bool is_shown = with_hidden || !check->label.hidden;
        Digest output;
        if (!evidence_open(ledger, ground->pass, &warrant->snapshot, &output, error) ||
            (is_shown && !inventory_add_check(&inventory, &check->label.digest, error)))
            return false;
        inventory_add(&inventory, &ground->pass->evidence);
        /* Blotting out a secret misses one that was printed in another form. */
        if (is_shown && (with_hidden || check->secrets.count == 0))
            inventory_add(&inventory, &output);
    }
    VEC_SORT(&inventory.objects, compare_digests);
    *objects = inventory.objects;
    return true;
}

static bool send_buf(Sink sink, const Buf *bytes, Error *error) {
    return sink.write(sink.context, bytes->data, bytes->size, error);
}

static bool begin_member(Sink sink, const char *path, uint64_t size, Error *error) {
    SCOPED_POOL(local);
    Buf header = buf_new(local);
    if (size > TREE_LARGEST_FILE)
        return FAIL(error, "%s is past the limit of 8 GiB for one member of a pack", path);
    tar_add_header(&header, &(TreeFile){.path = path, .size = size});
    return send_buf(sink, &header, error);
}

static bool end_member(Sink sink, uint64_t size, Error *error) {
    SCOPED_POOL(local);
    Buf padding = buf_new(local);
    tar_add_padding(&padding, size);
    return send_buf(sink, &padding, error);
}

static bool send_line(void *context, const Ledger *ledger, const Line *line, Error *error) {
    const Sink *sink = context;
    (void)ledger;
    return sink->write(sink->context, line->bytes, line->size, error) &&
           sink->write(sink->context, "\n", 1, error);
}

static bool add_ledger(const Ledger *ledger, Sink sink, Error *error) {
    return begin_member(sink, PACK_LEDGER, ledger->size, error) &&
           ledger_revisit(ledger, (LedgerVisitor){send_line, &sink}, error) &&
           end_member(sink, ledger->size, error);
}

static bool add_object(const Store *store, const Digest *object, Sink sink, Error *error) {
    SCOPED_POOL(local);
    const char *path =
        pool_printf(local, "objects/%.2s/%s", digest_hex(object), digest_hex(object));
    uint64_t size = 0;
    return store_size(store, object, &size, error) && begin_member(sink, path, size, error) &&
           store_read(store, object, sink, error) && end_member(sink, size, error);
}

/* It is signed so that nobody on the way can cut a revocation off the ledger's end. */
static bool add_manifest(const PackOrder *order, Sink sink, Error *error) {
    SCOPED_POOL(local);
    const Memory *state = &order->ledger->state;
    const Buf envelope = envelope_seal(
        local, PACK_TYPE,
        json_build("{si so so ss ss sb}", "version", 1, "warrant",
                   json_count(order->warrant->entry.seq), "entries", json_count(state->count),
                   "head", state->head.text, "time", clock_format(local, ledger_now(order->ledger)),
                   "with_hidden", order->with_hidden),
        order->key);
    return begin_member(sink, PACK_MANIFEST, envelope.size, error) &&
           send_buf(sink, &envelope, error) && end_member(sink, envelope.size, error);
}

static bool count_bytes(void *total, const void *bytes, size_t size, Error *error) {
    (void)bytes;
    (void)error;
    *(uint64_t *)total += size;
    return true;
}

bool pack_write(const PackOrder *order, Sink sink, Error *error) {
    SCOPED_POOL(local);
    const Store *store = &order->ledger->store;
    const Digest *snapshot = &order->warrant->snapshot;
    Buf end = buf_new(local);
    uint64_t size = 0;
    Digests objects;
    if (!pack_objects(local, order->ledger, order->warrant, order->with_hidden, &objects, error) ||
        !chunks_read(store, snapshot, (Sink){count_bytes, &size}, error) ||
        !add_ledger(order->ledger, sink, error))
        return false;
    EACH (object, objects)
        if (!add_object(store, object, sink, error))
            return false;
    tar_add_end(&end);
    return add_manifest(order, sink, error) && begin_member(sink, PACK_SNAPSHOT, size, error) &&
           chunks_read(store, snapshot, sink, error) && end_member(sink, size, error) &&
           send_buf(sink, &end, error);
}
