#include "auditor/chronicle.h"

#include "auditor/restore.h"

#include <string.h>

enum { KEPT_BASELINES = 4 };

typedef struct {
    Digest snapshot;
    uint64_t last_decision;
    Pool pool;
    Facts *facts; /* of this snapshot alone; NULL while there are none */
} Subject;

typedef struct {
    Pool pool;
    Baseline baseline;
} KeptBaseline;

struct Chronicle {
    Pool *pool;
    const Ledger *ledger;
    Index subjects;
    Facts common;
    KeptBaseline baselines[KEPT_BASELINES];
    size_t restored;
    Pool passing;   /* of the latest retrial */
    Entry unheld;   /* its warrant, whose bond is yet to be held; its data is ours, or NULL */
    Subject *spent; /* which that was the last of */
};

static void end_retrial(Chronicle *chronicle) {
    if (chronicle->unheld.data &&
        !facts_add(chronicle->pool, &chronicle->common, &chronicle->unheld))
        die("a warrant is never malformed as a fact");
    chronicle->unheld.data = NULL;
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

Chronicle *chronicle_new(Pool *pool, const Ledger *ledger) {
    Chronicle *chronicle = POOL_NEW(pool, Chronicle);
    *chronicle = (Chronicle){.pool = pool, .ledger = ledger};
    pool_defer(pool, release, chronicle);
    return chronicle;
}

/* A line that misleads this is derived from no facts, and so earns no warrant. */
void chronicle_foresee(Chronicle *chronicle, const Line *line) {
    static const char MEMBER[] = "\"snapshot\":\"";
    const char *member = entry_is_decision(line->type)
                             ? memmem(line->bytes, line->signature, MEMBER, strlen(MEMBER))
                             : NULL;
    Digest snapshot = DIGEST_ZERO;
    if (!member)
        return;
    /* The signature follows, and is longer than a digest. */
    memcpy(snapshot.text, member + strlen(MEMBER), DIGEST_LENGTH);
    Subject *subject = index_get(&chronicle->subjects, snapshot.text);
    if (!subject) {
        subject = POOL_NEW(chronicle->pool, Subject);
        subject->snapshot = snapshot;
        pool_defer(chronicle->pool, release_subject, subject);
        index_put(chronicle->pool, &chronicle->subjects, subject->snapshot.text, subject);
    }
    subject->last_decision = line->seq;
}

/* NULL unless a decision on the entry's snapshot is yet to come. */
static Subject *subject_of(Chronicle *chronicle, const Entry *entry) {
    const char *snapshot = NULL;
    Subject *subject = json_get_text(entry->data, "snapshot", &snapshot)
                           ? index_get(&chronicle->subjects, snapshot)
                           : NULL;
    if (!subject || subject->last_decision < entry->seq)
        return NULL;
    if (!subject->facts) {
        subject->facts = POOL_NEW(&subject->pool, Facts);
        subject->facts->snapshot = subject->snapshot;
    }
    return subject;
}

static void void_everywhere(const Chronicle *chronicle, const Digest *key) {
    for (size_t i = 0; i < chronicle->subjects.capacity; i++) {
        Subject *subject = chronicle->subjects.slots[i].value;
        if (subject && subject->facts)
            facts_void(&subject->pool, subject->facts, key);
    }
}

bool chronicle_add(Chronicle *chronicle, const Line *line, const Entry *entry) {
    SCOPED_POOL(local);
    const FactKind kind = facts_kind(entry->type);
    KeyRevocation revocation;
    Error malformed;
    end_retrial(chronicle);
    if (!conduct_follow(chronicle->pool, &chronicle->common.conduct, &(Focus){0}, line,
                        &chronicle->ledger->roster, &malformed))
        return false;
    if (kind == FACT_OF_SNAPSHOT) {
        Subject *subject = subject_of(chronicle, entry);
        return subject ? facts_add(&subject->pool, subject->facts, entry)
                       : facts_add(local, &(Facts){0}, entry);
    }
    if (entry->type == ENTRY_REVOKE_KEY && key_revocation_read(entry->data, &revocation) &&
        revocation.is_compromised)
        void_everywhere(chronicle, &revocation.id);
    chronicle->common.principals = roster_principals(&chronicle->ledger->roster, entry->seq);
    return kind == FACT_NONE || facts_add(chronicle->pool, &chronicle->common, entry);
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

bool chronicle_derive(Chronicle *chronicle, const Entry *entry, Retrial *retrial, Error *error) {
    Digest baseline;
    end_retrial(chronicle);
    if (entry->type == ENTRY_WARRANT)
        chronicle->unheld =
            (Entry){.seq = entry->seq,
                    .time = entry->time,
                    .type = entry->type,
                    .data = json_own(&chronicle->passing, json_incref(entry->data))};
    Subject *subject = subject_of(chronicle, entry);
    *retrial = (Retrial){.derivation.falsehood = "its data is malformed"};
    if (!subject || !json_get_digest(entry->data, "baseline", &baseline))
        return true;
    if (subject->last_decision == entry->seq)
        chronicle->spent = subject;
    if (!find_baseline(chronicle, &baseline, &retrial->baseline, error))
        return false;
    Facts *facts = POOL_NEW(&chronicle->passing, Facts);
    *facts = *subject->facts;
    facts->approvals = chronicle->common.approvals;
    facts->incidents = chronicle->common.incidents;
    facts->delivered = chronicle->common.delivered;
    facts->controls = chronicle->common.controls;
    facts->bonds = chronicle->common.bonds;
    if (json_is_string(json_object_get(entry->data, "change")))
        facts->conduct = chronicle->common.conduct;
    facts->principals = roster_principals(&chronicle->ledger->roster, entry->seq);
    retrial->facts = facts;
    retrial->derivation = derive_decision(&chronicle->passing, entry, retrial->baseline, facts);
    return true;
}
