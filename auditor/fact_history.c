#include "auditor/fact_history.h"

#include "auditor/baseline_restore.h"
#include "gatekeeper/fact_gathering.h"

enum { KEPT_BASELINES = 4 };

/* A snapshot that some decision is about. */
typedef struct {
    Digest snapshot;
    uint64_t last_decision;
    Pool pool;
    Facts *facts; /* of this snapshot alone, one for each view; NULL while there are none */
} Subject;

/* The ledger without the entries of the keys that were declared compromised before entry `before`.
 * Each declaration of a compromise starts a view. A decision needs two: the first view, which
 * leaves out nothing, and the view of its own time. */
typedef struct {
    uint64_t before;
    Facts common; /* the facts that do not depend on a snapshot */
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
    size_t current; /* the view of the present entry; earlier ones, but the first, are out of use */
    KeptBaseline baselines[KEPT_BASELINES];
    size_t restored;      /* how many baselines were read; the oldest one makes room for the next */
    Pool derivation_pool; /* holds the latest derivation */
    Entry pending;  /* the latest decision, yet to be added to the facts; its data may be NULL */
    Subject *spent; /* the subject that has no decision after the latest one, or NULL */
};

static bool is_in_view(const FactHistory *history, size_t view, const Digest *key) {
    if (view > 0 && view < history->current)
        return false;
    const uint64_t before = history->views.items[view].before;
    return view == 0 || !key_registry_is_compromised(&history->ledger->registry, key, before);
}

static bool follow_in_common(FactHistory *history, Event *event) {
    const size_t principals = key_registry_principals(&history->ledger->registry, event->seq);
    bool is_sound = true;

    for (size_t view = 0; view < history->views.count; view++) {
        Facts *common = &history->views.items[view].common;
        common->principals = principals;
        if (is_in_view(history, view, &event->key))
            is_sound &= facts_follow(history->pool, common, event);
    }
    return is_sound;
}

/* Frees the latest derivation. Only now is its decision added to the facts, because the caller had
 * to see the facts as they were before that decision. */
static void finish_derivation(FactHistory *history) {
    if (history->pending.data) {
        Event event;
        event_of_entry(&event, &history->derivation_pool, &history->pending, NULL);
        if (!follow_in_common(history, &event))
            die("a decision is never malformed as a fact");
    }
    history->pending.data = NULL;
    pool_release(&history->derivation_pool);
    if (history->spent) {
        pool_release(&history->spent->pool);
        history->spent->facts = NULL;
    }
    history->spent = NULL;
}

static void release_history(void *thing) {
    FactHistory *history = thing;
    pool_release(&history->derivation_pool);
    for (size_t i = 0; i < KEPT_BASELINES; i++)
        pool_release(&history->baselines[i].pool);
}

static void release_subject(void *subject) {
    pool_release(&((Subject *)subject)->pool);
}

static void add_view(FactHistory *history, uint64_t before) {
    VEC_PUSH(history->pool, &history->views,
             (LedgerView){.before = before,
                          .common.skipped = TOPIC_SNAPSHOT | TOPIC_QUESTIONS | TOPIC_LINEAGE});
}

FactHistory *fact_history_new(Pool *pool, const Ledger *ledger) {
    FactHistory *history = POOL_NEW(pool, FactHistory);
    *history = (FactHistory){.pool = pool, .ledger = ledger};
    pool_defer(pool, release_history, history);
    add_view(history, 0);
    return history;
}

/* The line is only scanned here. If the scan and the parsed entry name different snapshots, the
 * decision may find no subject, and then counts as false. */
void fact_history_foresee(FactHistory *history, const Line *line) {
    Digest snapshot;
    if (line->type == ENTRY_REVOKE_KEY &&
        key_registry_declares_compromise(&history->ledger->registry, line->seq))
        add_view(history, line->seq + 1);
    if (!entry_is_decision(line->type))
        return;
    if (!json_span_digest(json_scan_find(line_data(line), "snapshot"), &snapshot))
        return;

    Subject *subject = map_get(&history->subjects, snapshot.text);
    if (!subject) {
        subject = POOL_NEW(history->pool, Subject);
        subject->snapshot = snapshot;
        pool_defer(history->pool, release_subject, subject);
        map_put(history->pool, &history->subjects, subject->snapshot.text, subject);
    }
    subject->last_decision = line->seq;
}

static Facts facts_of_snapshot(const Digest *snapshot) {
    return (Facts){.skipped = ~(unsigned)TOPIC_SNAPSHOT, .snapshot = *snapshot};
}

/* NULL unless a decision on the entry's snapshot is yet to come. */
static Subject *subject_of(FactHistory *history, const Entry *entry) {
    const char *snapshot = NULL;
    if (!json_get_text(entry->data, "snapshot", &snapshot))
        return NULL;
    Subject *subject = map_get(&history->subjects, snapshot);
    if (!subject || subject->last_decision < entry->seq)
        return NULL;
    if (subject->facts)
        return subject;
    subject->facts = pool_alloc(&subject->pool, history->views.count, sizeof(Facts));
    for (size_t view = 0; view < history->views.count; view++)
        subject->facts[view] = facts_of_snapshot(&subject->snapshot);
    return subject;
}

static bool follow_in_subject(FactHistory *history, Event *event) {
    Subject *subject = subject_of(history, &event->entry);
    if (!subject) {
        /* No decision needs this entry, but it must still be well formed. */
        Facts unwanted = facts_of_snapshot(&event_scan(event)->snapshot);
        return facts_follow(event->scratch, &unwanted, event);
    }
    bool is_sound = true;
    for (size_t view = 0; view < history->views.count; view++)
        if (is_in_view(history, view, &event->key))
            is_sound &= facts_follow(&subject->pool, &subject->facts[view], event);
    return is_sound;
}

static void follow_compromise(FactHistory *history, const Entry *entry) {
    KeyRevocation revocation;
    if (!key_revocation_read(entry->data, &revocation) || !revocation.is_compromised)
        return;
    for (size_t i = 0; i < history->subjects.capacity; i++) {
        Subject *subject = history->subjects.slots[i].value;
        if (!subject || !subject->facts)
            continue;
        for (size_t view = 0; view < history->views.count; view++)
            facts_void(&subject->pool, &subject->facts[view], &revocation.id);
    }
    if (history->current + 1 < history->views.count)
        history->current++;
}

bool fact_history_add(FactHistory *history, const Line *line, const Entry *entry) {
    SCOPED_POOL(scratch);
    Event event;

    finish_derivation(history);
    event_of_entry(&event, scratch, entry, line);
    const bool is_sound_in_common = follow_in_common(history, &event);
    const bool is_sound_in_subject = follow_in_subject(history, &event);
    if (entry->type == ENTRY_REVOKE_KEY)
        follow_compromise(history, entry);
    return is_sound_in_common && is_sound_in_subject;
}

static Facts *facts_in_view(FactHistory *history, const Subject *subject, const Entry *entry,
                            size_t view) {
    const bool has_change = json_is_string(json_object_get(entry->data, "change"));
    Facts *facts = POOL_NEW(&history->derivation_pool, Facts);
    *facts = facts_join(&history->views.items[view].common, &subject->facts[view], has_change);
    facts->principals = key_registry_principals(&history->ledger->registry, entry->seq);
    return facts;
}

static bool find_baseline(FactHistory *history, const Digest *digest, const Baseline **baseline,
                          Error *error) {
    for (size_t i = 0; i < KEPT_BASELINES; i++)
        if (digest_equal(&history->baselines[i].baseline.digest, digest)) {
            *baseline = &history->baselines[i].baseline;
            return true;
        }

    KeptBaseline *kept = &history->baselines[history->restored % KEPT_BASELINES];
    history->restored++;
    pool_release(&kept->pool);
    *baseline = &kept->baseline;
    if (restore_baseline(&kept->pool, &history->ledger->store, digest, &kept->baseline, error))
        return true;

    /* A baseline that was read in part must not be found by the next call. */
    kept->baseline = (Baseline){0};
    return false;
}

bool fact_history_derive(FactHistory *history, const Entry *entry, Rederivation *rederived,
                         Error *error) {
    Digest baseline;
    finish_derivation(history);
    if (facts_learn_from(&history->views.items[0].common, entry->type, entry->data))
        history->pending =
            (Entry){.seq = entry->seq,
                    .time = entry->time,
                    .type = entry->type,
                    .key = entry->key,
                    .data = json_own(&history->derivation_pool, json_incref(entry->data))};
    Subject *subject = subject_of(history, entry);
    /* The decision counts as false until it has been derived. */
    *rederived = (Rederivation){.derivation.falsehood = "its data is malformed"};
    if (!subject || !json_get_digest(entry->data, "baseline", &baseline))
        return true;
    if (subject->last_decision == entry->seq)
        history->spent = subject;
    if (!find_baseline(history, &baseline, &rederived->baseline, error))
        return false;
    Facts *facts = facts_in_view(history, subject, entry, 0);
    if (history->current > 0)
        facts->uncompromised = facts_in_view(history, subject, entry, history->current);
    rederived->facts = facts;
    rederived->derivation =
        derive_decision(&history->derivation_pool, entry, rederived->baseline, facts);
    return true;
}
