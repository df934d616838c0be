#include "extras/page/program/timeline.h"

#include "gatekeeper/fact_gathering.h"

#include <unistd.h>

/* Where a line lies. Lines are not kept, since few of them will be wanted. */
typedef struct {
    uint64_t seq;
    uint64_t start;
    size_t size;
} Bookmark;

typedef VEC(Bookmark) Bookmarks;

/* The lines about one snapshot, or one action. */
typedef struct {
    const char *name;
    Bookmark latest;
    Bookmarks all;   /* of a snapshot, whichever change they are of */
    bool is_present; /* an action's latest is for the present snapshot */
} LineGroup;

typedef struct {
    Map by_name;
    VEC(LineGroup *) marked; /* those that have a `latest` */
} LineGroups;

typedef struct {
    Pool *pool;
    const char *change;
    const Digest *snapshot;
    LineGroups snapshots;
    LineGroups actions;
} Walk;

static LineGroup *group_named(Pool *pool, LineGroups *groups, const char *name) {
    LineGroup *group = map_get(&groups->by_name, name);
    if (!group) {
        group = POOL_NEW(pool, LineGroup);
        group->name = pool_printf(pool, "%s", name);
        map_put(pool, &groups->by_name, group->name, group);
    }
    return group;
}

static void mark_latest(Pool *pool, LineGroups *groups, LineGroup *group, Bookmark bookmark) {
    if (group->latest.seq == 0)
        VEC_PUSH(pool, &groups->marked, group);
    group->latest = bookmark;
}

static void note_warrant(Walk *walk, const LineScan *scan, Bookmark bookmark) {
    LineGroup *action = group_named(walk->pool, &walk->actions, scan->action);
    const bool is_present = digest_equal(&scan->snapshot, walk->snapshot);
    if (is_present || !action->is_present)
        mark_latest(walk->pool, &walk->actions, action, bookmark);
    action->is_present |= is_present;
}

static bool note_line(void *context, const Ledger *ledger, const Line *line, Error *error) {
    Walk *walk = context;
    const Bookmark bookmark = {
        .seq = line->seq, .start = ledger->size - line->size - 1, .size = line->size};
    LineScan scan;
    (void)error;
    if (line->type != ENTRY_WARRANT && line->type != ENTRY_VERIFY && line->type != ENTRY_REOPEN)
        return true;
    line_scan(line, &scan);
    if (line->type == ENTRY_WARRANT) {
        note_warrant(walk, &scan, bookmark);
        return true;
    }
    LineGroup *snapshot = group_named(walk->pool, &walk->snapshots, scan.snapshot.text);
    VEC_PUSH(walk->pool, &snapshot->all, bookmark);
    if (line->type == ENTRY_VERIFY && same(scan.change, walk->change))
        mark_latest(walk->pool, &walk->snapshots, snapshot, bookmark);
    return true;
}

static bool read_line(Pool *pool, const Ledger *ledger, const Bookmark *bookmark, Line *line,
                      Error *error) {
    char *bytes = pool_alloc(pool, bookmark->size + 1, 1);
    const ssize_t size = pread(ledger->fd, bytes, bookmark->size, (off_t)bookmark->start);
    if (size != (ssize_t)bookmark->size)
        return false;
    if (!entry_skim(bytes, bookmark->size, line, error))
        return false;
    return line->seq == bookmark->seq;
}

static bool read_entry(Pool *pool, const Ledger *ledger, const Bookmark *bookmark, Entry *entry,
                       Error *error) {
    Line line;
    if (!read_line(pool, ledger, bookmark, &line, error))
        return FAIL(error, "%s changed while it was being read", ledger->file);
    return ledger_read_entry(pool, ledger, &line, entry, error);
}

static bool read_snapshot(Pool *pool, const Ledger *ledger, const LineGroup *group,
                          Examined *examined, Error *error) {
    *examined = (Examined){.seq = group->latest.seq, .facts.skipped = ~(unsigned)TOPIC_SNAPSHOT};
    const bool is_sound = digest_parse(group->name, &examined->facts.snapshot);
    EACH (bookmark, group->all) {
        SCOPED_POOL(local);
        Entry entry;
        if (!read_entry(local, ledger, bookmark, &entry, error))
            return false;
        if (entry.seq == examined->seq)
            examined->time = entry.time;
        if (is_sound && facts_add(pool, &examined->facts, &entry))
            continue;
        /* As for a gate, a stolen key's malformed entry is no damage. */
        if (key_registry_member(&ledger->registry, &entry.key)->compromised > 0)
            continue;
        error_set(error, "its data is malformed");
        return ledger_damaged(ledger, entry.seq, error);
    }
    EACH (member, ledger->registry)
        if (member->compromised > 0)
            facts_void(pool, &examined->facts, key_id(member->key));
    return true;
}

static int newest_first(const void *left, const void *right) {
    const uint64_t first = (*(LineGroup *const *)left)->latest.seq;
    const uint64_t second = (*(LineGroup *const *)right)->latest.seq;
    return (first < second) - (first > second);
}

/* Sorts the marked groups, newest first, and tells how many of them to show. */
static size_t choose(LineGroups *groups, size_t most) {
    VEC_SORT(&groups->marked, newest_first);
    return groups->marked.count < most ? groups->marked.count : most;
}

bool timeline_read(Pool *pool, const Ledger *ledger, const char *change, const Digest *snapshot,
                   Timeline *timeline, Error *error) {
    SCOPED_POOL(local);
    Walk walk = {.pool = local, .change = change, .snapshot = snapshot};
    if (!ledger_revisit(ledger, (LedgerVisitor){note_line, &walk}, error))
        return false;
    const size_t snapshots = choose(&walk.snapshots, TIMELINE_MOST_SNAPSHOTS);
    const size_t warrants = choose(&walk.actions, TIMELINE_MOST_WARRANTS);
    *timeline = (Timeline){.left_out = walk.snapshots.marked.count - snapshots};
    for (size_t i = snapshots; i > 0; i--) {
        Examined examined;
        if (!read_snapshot(pool, ledger, walk.snapshots.marked.items[i - 1], &examined, error))
            return false;
        VEC_PUSH(pool, &timeline->snapshots, examined);
    }
    for (size_t i = 0; i < warrants; i++) {
        Entry entry;
        if (!read_entry(pool, ledger, &walk.actions.marked.items[i]->latest, &entry, error))
            return false;
        VEC_PUSH(pool, &timeline->warrants, entry);
    }
    return true;
}
