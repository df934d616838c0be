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
} Thread;

typedef struct {
    Map by_name;
    VEC(Thread *) marked; /* those that have a `latest` */
} Threads;

typedef struct {
    Pool *pool;
    const char *change;
    const Digest *snapshot;
    Threads snapshots;
    Threads actions;
} Survey;

static Thread *thread_of(Pool *pool, Threads *threads, const char *name) {
    Thread *thread = map_get(&threads->by_name, name);
    if (!thread) {
        thread = POOL_NEW(pool, Thread);
        thread->name = pool_printf(pool, "%s", name);
        map_put(pool, &threads->by_name, thread->name, thread);
    }
    return thread;
}

static void mark_latest(Pool *pool, Threads *threads, Thread *thread, Bookmark bookmark) {
    if (thread->latest.seq == 0)
        VEC_PUSH(pool, &threads->marked, thread);
    thread->latest = bookmark;
}

static void note_warrant(Survey *survey, const LineScan *scan, Bookmark bookmark) {
    Thread *action = thread_of(survey->pool, &survey->actions, scan->action);
    const bool is_present = digest_equal(&scan->snapshot, survey->snapshot);
    if (is_present || !action->is_present)
        mark_latest(survey->pool, &survey->actions, action, bookmark);
    action->is_present |= is_present;
}

static bool note_line(void *context, const Ledger *ledger, const Line *line, Error *error) {
    Survey *survey = context;
    const Bookmark bookmark = {line->seq, ledger->size - line->size - 1, line->size};
    LineScan scan;
    (void)error;
    if (line->type != ENTRY_WARRANT && line->type != ENTRY_VERIFY && line->type != ENTRY_REOPEN)
        return true;
    line_scan(line, &scan);
    if (line->type == ENTRY_WARRANT) {
        note_warrant(survey, &scan, bookmark);
        return true;
    }
    Thread *snapshot = thread_of(survey->pool, &survey->snapshots, scan.snapshot.text);
    VEC_PUSH(survey->pool, &snapshot->all, bookmark);
    if (line->type == ENTRY_VERIFY && same(scan.change, survey->change))
        mark_latest(survey->pool, &survey->snapshots, snapshot, bookmark);
    return true;
}

static bool read_entry(Pool *pool, const Ledger *ledger, const Bookmark *bookmark, Entry *entry,
                       Error *error) {
    char *bytes = pool_alloc(pool, bookmark->size + 1, 1);
    Line line;
    if (pread(ledger->fd, bytes, bookmark->size, (off_t)bookmark->start) !=
            (ssize_t)bookmark->size ||
        !entry_skim(bytes, bookmark->size, &line, error) || line.seq != bookmark->seq)
        return FAIL(error, "%s changed while it was being read", ledger->file);
    return ledger_read_entry(pool, ledger, &line, entry, error);
}

static bool read_snapshot(Pool *pool, const Ledger *ledger, const Thread *thread,
                          Examined *examined, Error *error) {
    *examined = (Examined){.seq = thread->latest.seq, .facts.skipped = ~(unsigned)TOPIC_SNAPSHOT};
    const bool is_sound = digest_parse(thread->name, &examined->facts.snapshot);
    EACH (bookmark, thread->all) {
        SCOPED_POOL(local);
        Entry entry;
        if (!read_entry(local, ledger, bookmark, &entry, error))
            return false;
        if (entry.seq == examined->seq)
            examined->time = entry.time;
        /* As for a gate, a stolen key's malformed entry is no damage. */
        if ((is_sound && facts_add(pool, &examined->facts, &entry)) ||
            key_registry_member(&ledger->registry, &entry.key)->compromised > 0)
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
    const uint64_t first = (*(Thread *const *)left)->latest.seq;
    const uint64_t second = (*(Thread *const *)right)->latest.seq;
    return (first < second) - (first > second);
}

/* Sorts them, and tells how many to show. */
static size_t choose(Threads *threads, size_t most) {
    VEC_SORT(&threads->marked, newest_first);
    return threads->marked.count < most ? threads->marked.count : most;
}

bool timeline_read(Pool *pool, const Ledger *ledger, const char *change, const Digest *snapshot,
                   Timeline *timeline, Error *error) {
    SCOPED_POOL(local);
    Survey survey = {.pool = local, .change = change, .snapshot = snapshot};
    if (!ledger_revisit(ledger, (LedgerVisitor){note_line, &survey}, error))
        return false;
    const size_t snapshots = choose(&survey.snapshots, TIMELINE_MOST_SNAPSHOTS);
    const size_t warrants = choose(&survey.actions, TIMELINE_MOST_WARRANTS);
    *timeline = (Timeline){.left_out = survey.snapshots.marked.count - snapshots};
    for (size_t i = snapshots; i-- > 0;) {
        Examined examined;
        if (!read_snapshot(pool, ledger, survey.snapshots.marked.items[i], &examined, error))
            return false;
        VEC_PUSH(pool, &timeline->snapshots, examined);
    }
    for (size_t i = 0; i < warrants; i++) {
        Entry entry;
        if (!read_entry(pool, ledger, &survey.actions.marked.items[i]->latest, &entry, error))
            return false;
        VEC_PUSH(pool, &timeline->warrants, entry);
    }
    return true;
}
