#include "gatekeeper/latest_warrants.h"

#include "base/map.h"
#include "ledger/line_scan.h"

/* How many snapshots the base can go back. If all of these lose our trust, there is no base. */
enum { KEPT_WARRANTS = 16 };

typedef struct {
    Buf bytes;
    Line line;
    Digest snapshot;
} KeptLine;

struct WarrantSearch {
    Pool *pool;
    const char *action;
    const Digest *snapshot;
    Map first_warrants; /* the first warrant's entry, by snapshot */
    WarrantCaveat caveat;
    KeptLine latest;
    KeptLine own;
    KeptLine same_snapshot;
    /* A stack of the warrants that could be the base, one for each run of the same snapshot. It is
     * kept in a ring, so the oldest are forgotten. */
    KeptLine trusted[KEPT_WARRANTS];
    size_t bottom;
    size_t top;
};

WarrantSearch *latest_warrants_start(Pool *pool, const char *action, const Digest *snapshot) {
    WarrantSearch *search = POOL_NEW(pool, WarrantSearch);
    *search = (WarrantSearch){.pool = pool, .action = action, .snapshot = snapshot};
    return search;
}

static void copy_line(Pool *pool, KeptLine *kept, const Line *line, const LineScan *scan) {
    if (!kept->bytes.data)
        kept->bytes = buf_new(pool);
    buf_set_size(&kept->bytes, 0);
    buf_add(&kept->bytes, line->bytes, line->size);
    kept->line = *line;
    kept->line.bytes = kept->bytes.data;
    kept->snapshot = scan->snapshot;
}

static const KeptLine *latest_trusted(const WarrantSearch *search) {
    if (search->top == search->bottom)
        return NULL;
    return &search->trusted[(search->top - 1) % KEPT_WARRANTS];
}

static void push_trusted(WarrantSearch *search, const Line *line, const LineScan *scan) {
    const KeptLine *last = latest_trusted(search);
    if (last && digest_equal(&last->snapshot, &scan->snapshot))
        search->top--;
    copy_line(search->pool, &search->trusted[search->top % KEPT_WARRANTS], line, scan);
    search->top++;
    if (search->top - search->bottom > KEPT_WARRANTS)
        search->bottom++;
}

static void follow_warrant(WarrantSearch *search, const Line *line, const LineScan *scan) {
    const bool is_same = search->snapshot && digest_equal(&scan->snapshot, search->snapshot);
    if (is_same)
        copy_line(search->pool, &search->same_snapshot, line, scan);
    if (!same(scan->action, search->action))
        return;
    if (is_same)
        copy_line(search->pool, &search->own, line, scan);

    uint64_t *first =
        map_slot(search->pool, &search->first_warrants, scan->snapshot.text, sizeof *first);
    if (*first == 0)
        *first = line->seq;
    copy_line(search->pool, &search->latest, line, scan);
    push_trusted(search, line, scan);
    search->caveat = scan->deploys ? CAVEAT_DEPLOYING : CAVEAT_NONE;
}

/* Drops the warrants from entry `seq` on. Risk is measured against the last warranted snapshot, so
 * after a revocation we go back to before the revoked code, which then counts as changed again.
 * Later warrants go too, since their snapshots may still contain that code. */
static void distrust_since(WarrantSearch *search, uint64_t seq) {
    while (latest_trusted(search) && latest_trusted(search)->line.seq >= seq)
        search->top--;
}

static void update_caveat(WarrantSearch *search, EntryType type, const LineScan *scan) {
    const bool is_same_snapshot = digest_equal(&scan->snapshot, &search->latest.snapshot);
    const bool is_same_gate = same(scan->action, search->action);
    const bool is_deploying = search->caveat == CAVEAT_DEPLOYING;
    if (type == ENTRY_REVOKE && is_same_snapshot)
        search->caveat = CAVEAT_REVOKED;
    else if (type == ENTRY_OVERRIDDEN && is_same_gate && !is_same_snapshot)
        search->caveat = CAVEAT_OVERRIDDEN;
    else if (type == ENTRY_DEPLOY && is_same_gate && is_same_snapshot && is_deploying)
        search->caveat = scan->is_unstarted ? CAVEAT_UNSTARTED : CAVEAT_NONE;
}

static void follow_revocation(WarrantSearch *search, const Digest *snapshot) {
    const uint64_t *first = map_get(&search->first_warrants, snapshot->text);
    if (first)
        distrust_since(search, *first);
}

void latest_warrants_follow(WarrantSearch *search, const Line *line, const KeyRegistry *registry) {
    const EntryType type = line->type;
    /* A warrant can depend on a key in many ways, also through other warrants. Rather than trace
     * them, we trust no warrant from before a compromise. */
    if (type == ENTRY_REVOKE_KEY && key_registry_declares_compromise(registry, line->seq))
        distrust_since(search, 0);

    const bool affects_caveat =
        type == ENTRY_REVOKE || type == ENTRY_OVERRIDDEN || type == ENTRY_DEPLOY;
    if (type != ENTRY_WARRANT && !affects_caveat)
        return;

    LineScan scan;
    line_scan(line, &scan);
    if (type == ENTRY_WARRANT)
        follow_warrant(search, line, &scan);
    else if (search->latest.line.bytes)
        update_caveat(search, type, &scan);
    if (type == ENTRY_REVOKE)
        follow_revocation(search, &scan.snapshot);
}

static const Line *line_of(const KeptLine *kept) {
    if (!kept || !kept->line.bytes)
        return NULL;
    return &kept->line;
}

WarrantLines latest_warrants_finish(const WarrantSearch *search) {
    return (WarrantLines){.latest = line_of(&search->latest),
                          .base = line_of(latest_trusted(search)),
                          .own = line_of(&search->own),
                          .same_snapshot = line_of(&search->same_snapshot),
                          .caveat = search->caveat};
}

bool warrant_target(const Entry *entry, Target *target) {
    const char *builder = json_string_value(json_object_get(entry->data, "builder"));
    *target = (Target){.warrant = entry->seq,
                       .builder = builder ? builder : UNNAMED_BUILDER,
                       .harness = json_string_value(json_object_get(entry->data, "harness"))};
    if (entry->type != ENTRY_WARRANT)
        return false;
    if (!json_get_text(entry->data, "action", &target->action))
        return false;
    return json_get_digest(entry->data, "snapshot", &target->snapshot);
}
