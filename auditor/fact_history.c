#include "auditor/fact_history.h"

#include "auditor/baseline_restore.h"
#include "gatekeeper/fact_gathering.h"

enum { KEPT_BASELINES = 4 };

typedef struct {
    Digest snapshot;
    uint64_t last_decision;
    Pool pool;
    Facts *facts; /* of this snapshot alone, one for each view; NULL while there are none */
} Subject;

/* The ledger without the entries of the keys that were declared compromised before some entry. A
 * decision needs the view that leaves out nothing, which is the first, and that of its own time. */
typedef struct {
    uint64_t before;
    Facts common;
} LedgerView;

typedef struct {
    Pool pool;
    Baseline baseline;
} KeptBaseline;

struct FactHistory {
    Pool *pool;
    const Ledger *ledger;
    Map subjects;
    VEC(LedgerView) views;
    size_t current; /* the view of the present entry; those between the first and it are done */
    KeptBaseline baselines[KEPT_BASELINES];
    size_t restored;
    Pool passing;   /* of the latest rederived */
    Entry pending;  /* its decision, which is yet to be followed; its data is ours, or NULL */
    Subject *spent; /* which that was the last of */
};

static bool is_in_view(const FactHistory *fact_history, size_t view, const Digest *key) {
    if (view > 0 && view < fact_history->current)
        return false;
    const uint64_t before = fact_history->views.items[view].before;
    return view == 0 || !key_registry_is_compromised(&fact_history->ledger->registry, key, before);
}

static bool follow_in_common(FactHistory *fact_history, Event *event) {
    const size_t principals = key_registry_principals(&fact_history->ledger->registry, event->seq);
    bool is_sound = true;
    for (size_t view = 0; view < fact_history->views.count; view++) {
        Facts *common = &fact_history->views.items[view].common;
        common->principals = principals;
        if (is_in_view(fact_history, view, &event->key))
            is_sound &= facts_follow(fact_history->pool, common, event);
    }
    return is_sound;
}

/* A decision is followed only now, so that its rederived has seen the facts before it. */
static void end_retrial(FactHistory *fact_history) {
    if (fact_history->pending.data) {
        Event event;
        event_of_entry(&event, &fact_history->passing, &fact_history->pending, NULL);
        if (!follow_in_common(fact_history, &event))
            die("a decision is never malformed as a fact");
    }
    fact_history->pending.data = NULL;
    pool_release(&fact_history->passing);
    if (fact_history->spent) {
        pool_release(&fact_history->spent->pool);
        fact_history->spent->facts = NULL;
    }
    fact_history->spent = NULL;
}

static void release(void *thing) {
    FactHistory *fact_history = thing;
    pool_release(&fact_history->passing);
    for (size_t i = 0; i < KEPT_BASELINES; i++)
        pool_release(&fact_history->baselines[i].pool);
}

static void release_subject(void *subject) {
    pool_release(&((Subject *)subject)->pool);
}

static void add_view(FactHistory *fact_history, uint64_t before) {
    VEC_PUSH(fact_history->pool, &fact_history->views,
             (LedgerView){before, {.skipped = TOPIC_SNAPSHOT | TOPIC_QUESTIONS | TOPIC_LINEAGE}});
}

FactHistory *fact_history_new(Pool *pool, const Ledger *ledger) {
    FactHistory *fact_history = POOL_NEW(pool, FactHistory);
    *fact_history = (FactHistory){.pool = pool, .ledger = ledger};
    pool_defer(pool, release, fact_history);
    add_view(fact_history, 0);
    return fact_history;
}

/* A line that misleads this is derived from no facts, and so earns no warrant. */
void fact_history_foresee(FactHistory *fact_history, const Line *line) {
    Digest snapshot;
    if (line->type == ENTRY_REVOKE_KEY &&
        key_registry_declares_compromise(&fact_history->ledger->registry, line->seq))
        add_view(fact_history, line->seq + 1);
    if (!entry_is_decision(line->type) ||
        !json_span_digest(json_scan_find(line_data(line), "snapshot"), &snapshot))
        return;
    Subject *subject = map_get(&fact_history->subjects, snapshot.text);
    if (!subject) {
        subject = POOL_NEW(fact_history->pool, Subject);
        subject->snapshot = snapshot;
        pool_defer(fact_history->pool, release_subject, subject);
        map_put(fact_history->pool, &fact_history->subjects, subject->snapshot.text, subject);
    }
    subject->last_decision = line->seq;
}

static Facts facts_of_snapshot(const Digest *snapshot) {
    return (Facts){.skipped = ~(unsigned)TOPIC_SNAPSHOT, .snapshot = *snapshot};
}

/* NULL unless a decision on the entry's snapshot is yet to come. */
static Subject *subject_of(FactHistory *fact_history, const Entry *entry) {
    const char *snapshot = NULL;
    if (!json_get_text(entry->data, "snapshot", &snapshot))
        return NULL;
    Subject *subject = map_get(&fact_history->subjects, snapshot);
    if (!subject || subject->last_decision < entry->seq)
        return NULL;
    if (subject->facts)
        return subject;
    subject->facts = pool_alloc(&subject->pool, fact_history->views.count, sizeof(Facts));
    for (size_t view = 0; view < fact_history->views.count; view++)
        subject->facts[view] = facts_of_snapshot(&subject->snapshot);
    return subject;
}

static bool follow_in_subject(FactHistory *fact_history, Event *event) {
    Subject *subject = subject_of(fact_history, &event->entry);
    if (!subject) {
        /* No decision needs it, but it must still be well formed. */
        Facts unwanted = facts_of_snapshot(&event_scan(event)->snapshot);
        return facts_follow(event->scratch, &unwanted, event);
    }
    bool is_sound = true;
    for (size_t view = 0; view < fact_history->views.count; view++)
        if (is_in_view(fact_history, view, &event->key))
            is_sound &= facts_follow(&subject->pool, &subject->facts[view], event);
    return is_sound;
}

static void follow_compromise(FactHistory *fact_history, const Entry *entry) {
    KeyRevocation revocation;
    if (!key_revocation_read(entry->data, &revocation) || !revocation.is_compromised)
        return;
    for (size_t i = 0; i < fact_history->subjects.capacity; i++) {
        Subject *subject = fact_history->subjects.slots[i].value;
        for (size_t view = 0; subject && subject->facts && view < fact_history->views.count; view++)
            facts_void(&subject->pool, &subject->facts[view], &revocation.id);
    }
    if (fact_history->current + 1 < fact_history->views.count)
        fact_history->current++;
}

bool fact_history_add(FactHistory *fact_history, const Line *line, const Entry *entry) {
    SCOPED_POOL(scratch);
    Event event;
    end_retrial(fact_history);
    event_of_entry(&event, scratch, entry, line);
    const bool is_sound_in_common = follow_in_common(fact_history, &event);
    const bool is_sound_in_subject = follow_in_subject(fact_history, &event);
    if (entry->type == ENTRY_REVOKE_KEY)
        follow_compromise(fact_history, entry);
    return is_sound_in_common && is_sound_in_subject;
}

static Facts *facts_in_view(FactHistory *fact_history, const Subject *subject, const Entry *entry,
                            size_t view) {
    const bool has_change = json_is_string(json_object_get(entry->data, "change"));
    Facts *facts = POOL_NEW(&fact_history->passing, Facts);
    *facts = facts_join(&fact_history->views.items[view].common, &subject->facts[view], has_change);
    facts->principals = key_registry_principals(&fact_history->ledger->registry, entry->seq);
    return facts;
}

static bool find_baseline(FactHistory *fact_history, const Digest *digest,
                          const Baseline **baseline, Error *error) {
    for (size_t i = 0; i < KEPT_BASELINES; i++)
        if (digest_equal(&fact_history->baselines[i].baseline.digest, digest)) {
            *baseline = &fact_history->baselines[i].baseline;
            return true;
        }
    KeptBaseline *kept = &fact_history->baselines[fact_history->restored++ % KEPT_BASELINES];
    pool_release(&kept->pool);
    *baseline = &kept->baseline;
    if (restore_baseline(&kept->pool, &fact_history->ledger->store, digest, &kept->baseline, error))
        return true;
    kept->baseline = (Baseline){0};
    return false;
}

bool fact_history_derive(FactHistory *fact_history, const Entry *entry, Rederivation *rederived,
                         Error *error) {
    Digest baseline;
    end_retrial(fact_history);
    if (facts_learn_from(&fact_history->views.items[0].common, entry->type, entry->data))
        fact_history->pending =
            (Entry){.seq = entry->seq,
                    .time = entry->time,
                    .type = entry->type,
                    .key = entry->key,
                    .data = json_own(&fact_history->passing, json_incref(entry->data))};
    Subject *subject = subject_of(fact_history, entry);
    *rederived = (Rederivation){.derivation.falsehood = "its data is malformed"};
    if (!subject || !json_get_digest(entry->data, "baseline", &baseline))
        return true;
    if (subject->last_decision == entry->seq)
        fact_history->spent = subject;
    if (!find_baseline(fact_history, &baseline, &rederived->baseline, error))
        return false;
    Facts *facts = facts_in_view(fact_history, subject, entry, 0);
    if (fact_history->current > 0)
        facts->uncompromised = facts_in_view(fact_history, subject, entry, fact_history->current);
    rederived->facts = facts;
    rederived->derivation =
        derive_decision(&fact_history->passing, entry, rederived->baseline, facts);
    return true;
}
