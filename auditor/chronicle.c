#include "auditor/chronicle.h"

#include "auditor/restore.h"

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

struct Chronicle {
    Pool *pool;
    const Ledger *ledger;
    Index subjects;
    VEC(LedgerView) views;
    size_t current; /* the view of the present entry; those between the first and it are done */
    KeptBaseline baselines[KEPT_BASELINES];
    size_t restored;
    Pool passing;   /* of the latest retrial */
    Entry pending;  /* its decision, which is yet to be followed; its data is ours, or NULL */
    Subject *spent; /* which that was the last of */
};

static bool is_in_view(const Chronicle *chronicle, size_t view, const Digest *key) {
    if (view > 0 && view < chronicle->current)
        return false;
    const uint64_t before = chronicle->views.items[view].before;
    return view == 0 || !roster_is_compromised(&chronicle->ledger->roster, key, before);
}

static bool follow_in_common(Chronicle *chronicle, Event *event) {
    const size_t principals = roster_principals(&chronicle->ledger->roster, event->seq);
    bool is_sound = true;
    for (size_t view = 0; view < chronicle->views.count; view++) {
        Facts *common = &chronicle->views.items[view].common;
        common->principals = principals;
        if (is_in_view(chronicle, view, &event->key))
            is_sound &= facts_follow(chronicle->pool, common, event);
    }
    return is_sound;
}

/* A decision is followed only now, so that its retrial has seen the facts before it. */
static void end_retrial(Chronicle *chronicle) {
    if (chronicle->pending.data) {
        Event event;
        event_of_entry(&event, &chronicle->passing, &chronicle->pending, NULL);
        if (!follow_in_common(chronicle, &event))
            die("a decision is never malformed as a fact");
    }
    chronicle->pending.data = NULL;
    pool_release(&chronicle->passing);
    if (chronicle->spent) {
        pool_release(&chronicle->spent->pool);
        chronicle->spent->facts = NULL;
    }
    chronicle->spent = NULL;
}

static void release(void *thing) {
    Chronicle *chronicle = thing;
    pool_release(&chronicle->passing);
    for (size_t i = 0; i < KEPT_BASELINES; i++)
        pool_release(&chronicle->baselines[i].pool);
}

static void release_subject(void *subject) {
    pool_release(&((Subject *)subject)->pool);
}

static void add_view(Chronicle *chronicle, uint64_t before) {
    VEC_PUSH(chronicle->pool, &chronicle->views,
             (LedgerView){before, {.skipped = TOPIC_SNAPSHOT | TOPIC_QUESTIONS}});
}

Chronicle *chronicle_new(Pool *pool, const Ledger *ledger) {
    Chronicle *chronicle = POOL_NEW(pool, Chronicle);
    *chronicle = (Chronicle){.pool = pool, .ledger = ledger};
    pool_defer(pool, release, chronicle);
    add_view(chronicle, 0);
    return chronicle;
}

/* A line that misleads this is derived from no facts, and so earns no warrant. */
void chronicle_foresee(Chronicle *chronicle, const Line *line) {
    Digest snapshot;
    if (line->type == ENTRY_REVOKE_KEY &&
        roster_declares_compromise(&chronicle->ledger->roster, line->seq))
        add_view(chronicle, line->seq + 1);
    if (!entry_is_decision(line->type) ||
        !json_span_digest(json_scan_find(line_data(line), "snapshot"), &snapshot))
        return;
    Subject *subject = index_get(&chronicle->subjects, snapshot.text);
    if (!subject) {
        subject = POOL_NEW(chronicle->pool, Subject);
        subject->snapshot = snapshot;
        pool_defer(chronicle->pool, release_subject, subject);
        index_put(chronicle->pool, &chronicle->subjects, subject->snapshot.text, subject);
    }
    subject->last_decision = line->seq;
}

static Facts facts_of_snapshot(const Digest *snapshot) {
    return (Facts){.skipped = ~(unsigned)TOPIC_SNAPSHOT, .snapshot = *snapshot};
}

/* NULL unless a decision on the entry's snapshot is yet to come. */
static Subject *subject_of(Chronicle *chronicle, const Entry *entry) {
    const char *snapshot = NULL;
    if (!json_get_text(entry->data, "snapshot", &snapshot))
        return NULL;
    Subject *subject = index_get(&chronicle->subjects, snapshot);
    if (!subject || subject->last_decision < entry->seq)
        return NULL;
    if (subject->facts)
        return subject;
    subject->facts = pool_alloc(&subject->pool, chronicle->views.count, sizeof(Facts));
    for (size_t view = 0; view < chronicle->views.count; view++)
        subject->facts[view] = facts_of_snapshot(&subject->snapshot);
    return subject;
}

static bool follow_in_subject(Chronicle *chronicle, Event *event) {
    Subject *subject = subject_of(chronicle, &event->entry);
    if (!subject) {
        /* No decision needs it, but it must still be well formed. */
        Facts unwanted = facts_of_snapshot(&event_scan(event)->snapshot);
        return facts_follow(event->scratch, &unwanted, event);
    }
    bool is_sound = true;
    for (size_t view = 0; view < chronicle->views.count; view++)
        if (is_in_view(chronicle, view, &event->key))
            is_sound &= facts_follow(&subject->pool, &subject->facts[view], event);
    return is_sound;
}

static void follow_compromise(Chronicle *chronicle, const Entry *entry) {
    KeyRevocation revocation;
    if (!key_revocation_read(entry->data, &revocation) || !revocation.is_compromised)
        return;
    for (size_t i = 0; i < chronicle->subjects.capacity; i++) {
        Subject *subject = chronicle->subjects.slots[i].value;
        for (size_t view = 0; subject && subject->facts && view < chronicle->views.count; view++)
            facts_void(&subject->pool, &subject->facts[view], &revocation.id);
    }
    if (chronicle->current + 1 < chronicle->views.count)
        chronicle->current++;
}

bool chronicle_add(Chronicle *chronicle, const Line *line, const Entry *entry) {
    SCOPED_POOL(scratch);
    Event event;
    end_retrial(chronicle);
    event_of_entry(&event, scratch, entry, line);
    const bool is_sound_in_common = follow_in_common(chronicle, &event);
    const bool is_sound_in_subject = follow_in_subject(chronicle, &event);
    if (entry->type == ENTRY_REVOKE_KEY)
        follow_compromise(chronicle, entry);
    return is_sound_in_common && is_sound_in_subject;
}

static Facts *facts_in_view(Chronicle *chronicle, const Subject *subject, const Entry *entry,
                            size_t view) {
    const bool has_change = json_is_string(json_object_get(entry->data, "change"));
    Facts *facts = POOL_NEW(&chronicle->passing, Facts);
    *facts = facts_join(&chronicle->views.items[view].common, &subject->facts[view], has_change);
    facts->principals = roster_principals(&chronicle->ledger->roster, entry->seq);
    return facts;
}

static bool find_baseline(Chronicle *chronicle, const Digest *digest, const Baseline **baseline,
                          Error *error) {
    for (size_t i = 0; i < KEPT_BASELINES; i++)
        if (digest_equal(&chronicle->baselines[i].baseline.digest, digest)) {
            *baseline = &chronicle->baselines[i].baseline;
            return true;
        }
    KeptBaseline *kept = &chronicle->baselines[chronicle->restored++ % KEPT_BASELINES];
    pool_release(&kept->pool);
    *baseline = &kept->baseline;
    if (restore_baseline(&kept->pool, &chronicle->ledger->store, digest, &kept->baseline, error))
        return true;
    kept->baseline = (Baseline){0};
    return false;
}

/* Few decisions do, and the others are spared a scan. */
static bool adds_facts(const Chronicle *chronicle, const Entry *decision) {
    uint64_t edition = 0;
    if (json_is_object(json_object_get(decision->data, "bond")))
        return true;
    return json_get_count(decision->data, "edition", &edition) &&
           edition > chronicle->views.items[0].common.edition;
}

bool chronicle_derive(Chronicle *chronicle, const Entry *entry, Retrial *retrial, Error *error) {
    Digest baseline;
    end_retrial(chronicle);
    if (adds_facts(chronicle, entry))
        chronicle->pending =
            (Entry){.seq = entry->seq,
                    .time = entry->time,
                    .type = entry->type,
                    .key = entry->key,
                    .data = json_own(&chronicle->passing, json_incref(entry->data))};
    Subject *subject = subject_of(chronicle, entry);
    *retrial = (Retrial){.derivation.falsehood = "its data is malformed"};
    if (!subject || !json_get_digest(entry->data, "baseline", &baseline))
        return true;
    if (subject->last_decision == entry->seq)
        chronicle->spent = subject;
    if (!find_baseline(chronicle, &baseline, &retrial->baseline, error))
        return false;
    Facts *facts = facts_in_view(chronicle, subject, entry, 0);
    if (chronicle->current > 0)
        facts->sound = facts_in_view(chronicle, subject, entry, chronicle->current);
    retrial->facts = facts;
    retrial->derivation = derive_decision(&chronicle->passing, entry, retrial->baseline, facts);
    return true;
}
