#include "auditor/pack.h"

#include "auditor/object_list.h"
#include "base/clock.h"
#include "examiner/snapshot/tar.h"
#include "ledger/envelope.h"
#include "ledger/evidence.h"
#include "ledger/pins.h"
#include "ledger/snapshot_chunks.h"

#include <string.h>

static int compare_digests(const void *left, const void *right) {
    return strcmp(((const Digest *)left)->text, ((const Digest *)right)->text);
}

/* NULL unless the pack lets this ground be replayed, and it was held to pinned tests. */
static const PinnedRun *pinned_run_of(const Ground *ground, bool with_hidden) {
    return with_hidden || !ground->check->label.hidden ? ground->pass->pinned : NULL;
}

Digests pack_pinned(Pool *pool, const DecisionCase *warrant, bool with_hidden) {
    SCOPED_POOL(local);
    Digests needed = {0};
    Digests others = {0};

    EACH (ground, warrant->decision.grounds)
        pins_snapshots_needed(local, pinned_run_of(ground, with_hidden), &needed);
    EACH (snapshot, needed)
        if (!digest_equal(snapshot, &warrant->snapshot))
            VEC_PUSH(pool, &others, *snapshot);
    VEC_SORT(&others, compare_digests);
    return others;
}

typedef struct {
    ObjectList *list;
    Digests references;
    uint64_t last_pin;
    bool has_begun;
} PinSearch;

/* A run finds its reference by going through the differences of the pins. So the pack needs the
 * difference of every pin from the earliest reference on. */
static bool add_difference(void *context, const Ledger *ledger, const Line *line, Error *error) {
    SCOPED_POOL(local);
    PinSearch *search = context;
    Entry entry;
    Pin pin;

    if (line->type != ENTRY_PIN || line->seq > search->last_pin)
        return true;
    if (!ledger_read_entry(local, ledger, line, &entry, error))
        return false;
    if (!pin_read(&entry, &pin))
        return true;
    search->has_begun |= digests_has(&search->references, &pin.snapshot);
    if (search->has_begun && pin.difference.text[0] != '\0')
        object_list_add(search->list, &pin.difference);
    return true;
}

static bool add_differences(ObjectList *list, const Ledger *ledger, const DecisionCase *warrant,
                            bool with_hidden, Error *error) {
    SCOPED_POOL(local);
    PinSearch search = {.list = list};

    EACH (ground, warrant->decision.grounds) {
        const PinnedRun *run = pinned_run_of(ground, with_hidden);
        if (!run)
            continue;
        digests_add(local, &search.references, &run->reference);
        if (run->pinning.pin > search.last_pin)
            search.last_pin = run->pinning.pin;
    }
    if (search.last_pin == 0)
        return true;
    return ledger_revisit(ledger, (LedgerVisitor){add_difference, &search}, error);
}

bool pack_objects(Pool *pool, const Ledger *ledger, const DecisionCase *warrant, bool with_hidden,
                  Digests *objects, Error *error) {
    ObjectList list = {.pool = pool, .store = &ledger->store};
    if (!object_list_add_baseline(&list, &warrant->baseline.digest, false, error))
        return false;
    EACH (ground, warrant->decision.grounds) {
        const Check *check = ground->check;
        const bool is_shown = with_hidden || !check->label.hidden;
        Digest output;
        if (!evidence_check_envelope(ledger, ground->pass, &warrant->snapshot, &output, error))
            return false;
        if (is_shown && !object_list_add_check(&list, &check->label.digest, error))
            return false;
        object_list_add(&list, &ground->pass->evidence);
        /* Secrets are blotted out of an output, but not one that was printed in another form. So
         * the output of a check with secrets is treated as hidden. */
        if (is_shown && (with_hidden || check->secrets.count == 0))
            object_list_add(&list, &output);
    }
    if (!add_differences(&list, ledger, warrant, with_hidden, error))
        return false;
    VEC_SORT(&list.objects, compare_digests);
    *objects = list.objects;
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
    if (!sink->write(sink->context, line->bytes, line->size, error))
        return false;
    return sink->write(sink->context, "\n", 1, error);
}

static bool add_ledger(const Ledger *ledger, Sink sink, Error *error) {
    if (!begin_member(sink, PACK_LEDGER, ledger->size, error))
        return false;
    if (!ledger_revisit(ledger, (LedgerVisitor){send_line, &sink}, error))
        return false;
    return end_member(sink, ledger->size, error);
}

static bool add_object(const Store *store, const Digest *object, Sink sink, Error *error) {
    SCOPED_POOL(local);
    const char *path =
        pool_printf(local, "objects/%.2s/%s", digest_hex(object), digest_hex(object));
    uint64_t size = 0;

    if (!store_size(store, object, &size, error))
        return false;
    if (!begin_member(sink, path, size, error))
        return false;
    if (!store_read(store, object, sink, error))
        return false;
    return end_member(sink, size, error);
}

/* The manifest signs the ledger's head, so that nobody can cut off a revocation. */
static bool add_manifest(const PackOptions *options, Sink sink, Error *error) {
    SCOPED_POOL(local);
    const ChainHead *state = &options->ledger->state;
    const char *time = clock_format(local, ledger_now(options->ledger));
    json_t *manifest =
        json_build("{si so so ss ss sb}", "version", 1, "warrant",
                   json_count(options->warrant->entry.seq), "entries", json_count(state->count),
                   "head", state->head.text, "time", time, "with_hidden", options->with_hidden);
    const Buf envelope = envelope_seal(local, PACK_TYPE, manifest, options->key);

    if (!begin_member(sink, PACK_MANIFEST, envelope.size, error))
        return false;
    if (!send_buf(sink, &envelope, error))
        return false;
    return end_member(sink, envelope.size, error);
}

static bool count_bytes(void *total, const void *bytes, size_t size, Error *error) {
    (void)bytes;
    (void)error;
    *(uint64_t *)total += size;
    return true;
}

typedef struct {
    const char *path;
    Digest digest;
    uint64_t size;
} PackedSnapshot;

typedef VEC(PackedSnapshot) PackedSnapshots;

/* Reads each snapshot once before anything is written. A tar header needs the size, and a damaged
 * snapshot is found before half a pack has gone out. */
static bool measure_snapshots(Pool *pool, const PackOptions *options, PackedSnapshots *snapshots,
                              Error *error) {
    const Digests pinned = pack_pinned(pool, options->warrant, options->with_hidden);
    EACH (digest, pinned)
        VEC_PUSH(pool, snapshots,
                 (PackedSnapshot){.path = pool_printf(pool, PACK_PINNED, digest_hex(digest)),
                                  .digest = *digest});
    VEC_PUSH(pool, snapshots,
             (PackedSnapshot){.path = PACK_SNAPSHOT, .digest = options->warrant->snapshot});
    EACH (snapshot, *snapshots)
        if (!chunks_read(&options->ledger->store, &snapshot->digest,
                         (Sink){count_bytes, &snapshot->size}, error))
            return false;
    return true;
}

static bool add_snapshot(const Store *store, const PackedSnapshot *snapshot, Sink sink,
                         Error *error) {
    if (!begin_member(sink, snapshot->path, snapshot->size, error))
        return false;
    if (!chunks_read(store, &snapshot->digest, sink, error))
        return false;
    return end_member(sink, snapshot->size, error);
}

bool pack_write(const PackOptions *options, Sink sink, Error *error) {
    SCOPED_POOL(local);
    const Store *store = &options->ledger->store;
    Buf end = buf_new(local);
    PackedSnapshots snapshots = {0};
    Digests objects;

    if (!pack_objects(local, options->ledger, options->warrant, options->with_hidden, &objects,
                      error))
        return false;
    if (!measure_snapshots(local, options, &snapshots, error))
        return false;
    if (!add_ledger(options->ledger, sink, error))
        return false;
    EACH (object, objects)
        if (!add_object(store, object, sink, error))
            return false;
    if (!add_manifest(options, sink, error))
        return false;
    EACH (snapshot, snapshots)
        if (!add_snapshot(store, snapshot, sink, error))
            return false;
    tar_add_end(&end);
    return send_buf(sink, &end, error);
}
