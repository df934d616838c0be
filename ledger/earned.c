#include "ledger/earned.h"

#include "ledger/bonds.h"

#include <string.h>

/* If so many in a row are withdrawn, none counts as standing. */
enum { KEPT_WARRANTS = 16 };

typedef struct {
    Buf bytes;
    Line line;
    bool is_revoked;
} Kept;

typedef struct {
    const char *action; /* as the data of its decisions begins */
    const Digest *snapshot;
    Kept ring[KEPT_WARRANTS];
    size_t count;
    Kept same_snapshot;
} Search;

static void keep(Kept *kept, const Line *line) {
    buf_set_size(&kept->bytes, 0);
    buf_add(&kept->bytes, line->bytes, line->size);
    kept->line = *line;
    kept->line.bytes = kept->bytes.data;
    kept->is_revoked = false;
}

static bool look(void *context, const Ledger *ledger, const Line *line, Error *error) {
    SCOPED_POOL(local);
    Search *search = context;
    Revocation revocation;
    Entry entry;
    (void)ledger;
    if (line->type == ENTRY_WARRANT &&
        memmem(line->bytes, line->size, search->action, strlen(search->action)))
        keep(&search->ring[search->count++ % KEPT_WARRANTS], line);
    if (line->type == ENTRY_WARRANT && search->snapshot && line_is_about(line, search->snapshot))
        keep(&search->same_snapshot, line);
    if (line->type != ENTRY_REVOKE)
        return true;
    if (!entry_parse(local, line, &entry, error))
        return false;
    for (size_t i = 0; i < KEPT_WARRANTS && i < search->count; i++)
        search->ring[i].is_revoked |= revocation_read(&entry, &revocation) &&
                                      line_is_about(&search->ring[i].line, &revocation.snapshot);
    return true;
}

bool earned_read(Pool *pool, const Ledger *ledger, const char *action, const Digest *snapshot,
                 Earned *earned, Error *error) {
    SCOPED_POOL(local);
    Search search = {.action = pool_printf(local, "\"data\":{\"action\":\"%s\",", action),
                     .snapshot = snapshot,
                     .same_snapshot.bytes = buf_new(local)};
    *earned = (Earned){0};
    for (size_t i = 0; i < KEPT_WARRANTS; i++)
        search.ring[i].bytes = buf_new(local);
    if (ledger->state.count > 0 && !ledger_revisit(ledger, (LedgerVisitor){look, &search}, error))
        return false;
    for (size_t age = 0; age < KEPT_WARRANTS && age < search.count && earned->standing.seq == 0;
         age++) {
        const Kept *kept = &search.ring[(search.count - 1 - age) % KEPT_WARRANTS];
        Entry entry;
        if (!ledger_read_entry(pool, ledger, &kept->line, &entry, error))
            return false;
        if (age == 0)
            earned->latest = entry;
        if (!kept->is_revoked && roster_member(&ledger->roster, &entry.key)->compromised == 0)
            earned->standing = entry;
    }
    return !search.same_snapshot.line.bytes ||
           ledger_read_entry(pool, ledger, &search.same_snapshot.line, &earned->same_snapshot,
                             error);
}

bool earned_target(const Entry *entry, Target *target) {
    const char *builder = json_string_value(json_object_get(entry->data, "builder"));
    *target = (Target){.warrant = entry->seq,
                       .builder = builder ? builder : UNNAMED_BUILDER,
                       .harness = json_string_value(json_object_get(entry->data, "harness"))};
    return entry->type == ENTRY_WARRANT && json_get_text(entry->data, "action", &target->action) &&
           json_get_digest(entry->data, "snapshot", &target->snapshot);
}
