#include "gatekeeper/latest_warrants.h"

#include "base/map.h"
#include "ledger/line_scan.h"

/* If the warrants of so many snapshots in a row are in doubt, there is no base. */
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
    Map firsts; /* the first warrant's entry, by snapshot */
    WarrantCaveat caveat;
    KeptLine latest;
    KeptLine own;
    KeptLine same_snapshot;
    /* The top of a stack of the warrants that are not in doubt. */
    KeptLine sound[KEPT_WARRANTS];
    size_t bottom;
    size_t top;
};

WarrantSearch *latest_warrants_start(Pool *pool, const char *action, const Digest *snapshot) {
    WarrantSearch *search = POOL_NEW(pool, WarrantSearch);
    *search = (WarrantSearch){.pool = pool, .action = action, .snapshot = snapshot};
    return search;
}

static void keep(Pool *pool, KeptLine *kept, const Line *line, const LineScan *scan) {
    if (!kept->bytes.data)
        kept->bytes = buf_new(pool);
    buf_set_size(&kept->bytes, 0);
    buf_add(&kept->bytes, line->bytes, line->size);
    kept->line = *line;
    kept->line.bytes = kept->bytes.data;
    kept->snapshot = scan->snapshot;
}

static const KeptLine *latest_sound(const WarrantSearch *search) {
    if (search->top == search->bottom)
        return NULL;
    return &search->sound[(search->top - 1) % KEPT_WARRANTS];
}

static void push_sound(WarrantSearch *search, const Line *line, const LineScan *scan) {
    const KeptLine *last = latest_sound(search);
    if (last && digest_equal(&last->snapshot, &scan->snapshot))
        search->top--;
    keep(search->pool, &search->sound[search->top % KEPT_WARRANTS], line, scan);
    search->top++;
    if (search->top - search->bottom > KEPT_WARRANTS)
        search->bottom++;
}

static void follow_warrant(WarrantSearch *search, const Line *line, const LineScan *scan) {
    const bool is_same = search->snapshot && digest_equal(&scan->snapshot, search->snapshot);
    if (is_same)
        keep(search->pool, &search->same_snapshot, line, scan);
    if (!same(scan->action, search->action))
        return;
    if (is_same)
        keep(search->pool, &search->own, line, scan);
    uint64_t *first = map_slot(search->pool, &search->firsts, scan->snapshot.text, sizeof *first);
    if (*first == 0)
        *first = line->seq;
    keep(search->pool, &search->latest, line, scan);
    push_sound(search, line, scan);
    search->caveat = scan->deploys ? CAVEAT_DEPLOYING : CAVEAT_NONE;
}

/* Each later warrant was measured against that one, and may still hold what it let through. */
static void doubt_since(WarrantSearch *search, uint64_t seq) {
    while (latest_sound(search) && latest_sound(search)->line.seq >= seq)
        search->top--;
}

static void follow_aftermath(WarrantSearch *search, EntryType type, const LineScan *scan) {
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

void latest_warrants_follow(WarrantSearch *search, const Line *line, const KeyRegistry *registry) {
    const EntryType type = line->type;
    LineScan scan;
    /* A warrant can rest on a key in many ways, and on other warrants that do. */
    if (type == ENTRY_REVOKE_KEY && key_registry_declares_compromise(registry, line->seq))
        doubt_since(search, 0);
    const bool is_aftermath =
        type == ENTRY_REVOKE || type == ENTRY_OVERRIDDEN || type == ENTRY_DEPLOY;
    if (type != ENTRY_WARRANT && !is_aftermath)
        return;
    line_scan(line, &scan);
    if (type == ENTRY_WARRANT)
        follow_warrant(search, line, &scan);
    else if (search->latest.line.bytes)
        follow_aftermath(search, type, &scan);
    const uint64_t *first = map_get(&search->firsts, scan.snapshot.text);
    if (type == ENTRY_REVOKE && first)
        doubt_since(search, *first);
}

static const Line *line_of(const KeptLine *kept) {
    return kept && kept->line.bytes ? &kept->line : NULL;
}

WarrantLines latest_warrants_finish(const WarrantSearch *search) {
    return (WarrantLines){.latest = line_of(&search->latest),
                          .base = line_of(latest_sound(search)),
                          .own = line_of(&search->own),
                          .same_snapshot = line_of(&search->same_snapshot),
                          .caveat = search->caveat};
}

bool warrant_target(const Entry *entry, Target *target) {
    const char *builder = json_string_value(json_object_get(entry->data, "builder"));
    *target = (Target){.warrant = entry->seq,
                       .builder = builder ? builder : UNNAMED_BUILDER,
                       .harness = json_string_value(json_object_get(entry->data, "harness"))};
    return entry->type == ENTRY_WARRANT && json_get_text(entry->data, "action", &target->action) &&
           json_get_digest(entry->data, "snapshot", &target->snapshot);
}
