#include "ledger/earned.h"

#include "ledger/bonds.h"
#include "ledger/glance.h"

#include <string.h>

/* If the warrants of so many snapshots in a row are in doubt, there is no base. */
enum { KEPT_WARRANTS = 16 };

typedef struct {
    Buf bytes;
    Line line;
} Kept;

typedef struct {
    Pool *pool;
    const char *action; /* as the data of its entries begins */
    const Digest *snapshot;
    Earned *earned;
    Index firsts; /* the first warrant's entry, by snapshot */
    Digest latest_snapshot;
    Kept latest;
    Kept own;
    Kept same_snapshot;
    Kept sound[KEPT_WARRANTS]; /* the top of a stack of those that are not in doubt */
    size_t bottom;
    size_t top;
} Search;

static bool has(const Line *line, const char *text) {
    return memmem(line->bytes, line->size, text, strlen(text)) != NULL;
}

static void keep(const Search *search, Kept *kept, const Line *line) {
    if (!kept->bytes.data)
        kept->bytes = buf_new(search->pool);
    buf_set_size(&kept->bytes, 0);
    buf_add(&kept->bytes, line->bytes, line->size);
    kept->line = *line;
    kept->line.bytes = kept->bytes.data;
}

static void follow_warrant(Search *search, const Line *line, const Digest *snapshot) {
    const bool is_same = search->snapshot && digest_equal(snapshot, search->snapshot);
    if (is_same)
        keep(search, &search->same_snapshot, line);
    if (!has(line, search->action))
        return;
    if (is_same)
        keep(search, &search->own, line);
    if (!index_get(&search->firsts, snapshot->text)) {
        uint64_t *first = POOL_NEW(search->pool, uint64_t);
        *first = line->seq;
        index_put(search->pool, &search->firsts, pool_printf(search->pool, "%s", snapshot->text),
                  first);
    }
    keep(search, &search->latest, line);
    if (search->top > search->bottom &&
        line_is_about(&search->sound[(search->top - 1) % KEPT_WARRANTS].line, snapshot))
        search->top--;
    keep(search, &search->sound[search->top++ % KEPT_WARRANTS], line);
    search->bottom += search->top - search->bottom > KEPT_WARRANTS;
    search->latest_snapshot = *snapshot;
    search->earned->hindrance =
        has(line, "\"deploys\":true") ? HINDRANCE_DEPLOYING : HINDRANCE_NONE;
}

/* Each later warrant was measured from that one, and may still hold what it let through. */
static void doubt_since(Search *search, uint64_t seq) {
    while (search->top > search->bottom &&
           search->sound[(search->top - 1) % KEPT_WARRANTS].line.seq >= seq)
        search->top--;
}

static Hindrance hindrance_after(const Search *search, const Line *line) {
    const Hindrance before = search->earned->hindrance;
    if (!search->latest.line.bytes ||
        (line->type != ENTRY_REVOKE && line->type != ENTRY_OVERRIDDEN &&
         line->type != ENTRY_DEPLOY))
        return before;
    const bool is_same = line_is_about(line, &search->latest_snapshot);
    if (line->type == ENTRY_REVOKE)
        return is_same ? HINDRANCE_REVOKED : before;
    if (!has(line, search->action))
        return before;
    if (line->type == ENTRY_OVERRIDDEN)
        return is_same ? before : HINDRANCE_OVERRIDDEN;
    if (!is_same || before != HINDRANCE_DEPLOYING)
        return before;
    return has(line, "\"started\":false") ? HINDRANCE_UNSTARTED : HINDRANCE_NONE;
}

static bool look(void *context, const Ledger *ledger, const Line *line, Error *error) {
    Search *search = context;
    Glance glance;
    (void)error;
    /* A warrant can rest on a key in many ways, and on other warrants that do. */
    if (line->type == ENTRY_REVOKE_KEY)
        EACH (member, ledger->roster)
            if (member->compromised == line->seq)
                doubt_since(search, 0);
    search->earned->hindrance = hindrance_after(search, line);
    if (line->type != ENTRY_WARRANT && line->type != ENTRY_REVOKE)
        return true;
    glance_at(line, &glance);
    const uint64_t *first = index_get(&search->firsts, glance.snapshot.text);
    if (line->type == ENTRY_WARRANT)
        follow_warrant(search, line, &glance.snapshot);
    else if (first)
        doubt_since(search, *first);
    return true;
}

static bool recall(Pool *pool, const Ledger *ledger, const Kept *kept, Entry *entry, Error *error) {
    return !kept->line.bytes || ledger_read_entry(pool, ledger, &kept->line, entry, error);
}

bool earned_read(Pool *pool, const Ledger *ledger, const char *action, const Digest *snapshot,
                 Earned *earned, Error *error) {
    SCOPED_POOL(local);
    Search search = {.pool = local,
                     .action = pool_printf(local, "\"data\":{\"action\":\"%s\",", action),
                     .snapshot = snapshot,
                     .earned = earned};
    *earned = (Earned){0};
    return (ledger->state.count == 0 ||
            ledger_revisit(ledger, (LedgerVisitor){look, &search}, error)) &&
           recall(pool, ledger, &search.latest, &earned->latest, error) &&
           recall(pool, ledger, &search.own, &earned->own, error) &&
           recall(pool, ledger, &search.same_snapshot, &earned->same_snapshot, error) &&
           (search.top == search.bottom ||
            recall(pool, ledger, &search.sound[(search.top - 1) % KEPT_WARRANTS], &earned->base,
                   error));
}

bool earned_target(const Entry *entry, Target *target) {
    const char *builder = json_string_value(json_object_get(entry->data, "builder"));
    *target = (Target){.warrant = entry->seq,
                       .builder = builder ? builder : UNNAMED_BUILDER,
                       .harness = json_string_value(json_object_get(entry->data, "harness"))};
    return entry->type == ENTRY_WARRANT && json_get_text(entry->data, "action", &target->action) &&
           json_get_digest(entry->data, "snapshot", &target->snapshot);
}
