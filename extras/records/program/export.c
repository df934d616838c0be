#include "extras/records/program/export.h"

#include "extras/records/program/citation.h"
#include "extras/records/program/decision_body.h"
#include "extras/records/program/signature.h"

#include <inttypes.h>
#include <stdlib.h>

/* An exported warrant. */
typedef struct {
    uint64_t seq;
    int64_t time;
    const char *action;
    Digest snapshot;
    Digest record;
    json_t *under;
    bool is_withdrawn;
} Grant;

typedef VEC(Grant) Grants;

typedef struct {
    Digest record;
    int64_t time;
} Link;

struct Exporter {
    Pool *pool;
    const Ledger *ledger;
    const Key *key;
    Writer *writer;
    VEC(Link) chain; /* the last record and its priors, oldest first */
    Grants grants;
    ExportCounts counts;
};

bool export_start(Pool *pool, const Ledger *ledger, const Key *key, const char *path,
                  Exporter **exporter, Error *error) {
    *exporter = POOL_NEW(pool, Exporter);
    **exporter = (Exporter){.pool = pool, .ledger = ledger, .key = key};
    return writer_open(pool, path, &(*exporter)->writer, error);
}

/* The actor is the role, which any gatekeeper's key may sign for. Were it the exporter's key,
 * another machine would export other IDs, and its supersedes would miss the first one's accepts. */
static json_t *actor_json(const Ledger *ledger) {
    SCOPED_POOL(local);
    return json_build("{ss}", "id",
                      pool_printf(local, "gatekeeper@%.32s", digest_hex(&ledger->state.first)));
}

static bool add_origin(const Ledger *ledger, const Entry *entry, json_t *body, Error *error) {
    SCOPED_POOL(local);
    const RegisteredKey *signer = key_registry_member(&ledger->registry, &entry->key);
    if (!signer)
        return FAIL(error, "the ledger does not name the key that signed it");
    json_push(json_object_get(body, "because"),
              citation_prose(pool_printf(local,
                                         "Decided by the key %s, in entry %" PRIu64
                                         " of the ledger. Any other key that signs as this "
                                         "record's actor has only exported it.",
                                         signature_key_text(local, signer->key), entry->seq)));
    return true;
}

/* Drops from the chain the records that are dated after `time`, and gives the last that is left, or
 * NULL. A clock can be set back, and in the format no record may be dated before its prior. */
static const Link *rewind_chain(Exporter *exporter, int64_t time) {
    while (exporter->chain.count > 0) {
        const Link *link = &exporter->chain.items[exporter->chain.count - 1];
        if (link->time <= time)
            return link;
        exporter->chain.count--;
    }
    return NULL;
}

/* A record follows the last one in the chain. A supersede also follows the accept it withdraws. */
static json_t *priors_json(Exporter *exporter, int64_t time, const Grant *withdrawn) {
    json_t *priors = json_build("[]");
    const Link *last = rewind_chain(exporter, time);
    if (last)
        json_push(priors, json_string(digest_hex(&last->record)));
    if (!withdrawn || withdrawn->time > time)
        return priors;

    const bool is_listed = last && digest_equal(&last->record, &withdrawn->record);
    if (!is_listed)
        json_push(priors, json_string(digest_hex(&withdrawn->record)));
    return priors;
}

/* Completes a body with what every record has, and writes it. */
static bool finish_record(Exporter *exporter, const Entry *entry, const Grant *withdrawn,
                          json_t *body, Digest *record, Error *error) {
    if (entry->time < 0)
        return FAIL(error, "it is dated before 1970");
    json_put(body, "warrant", json_string("0.2"));
    json_put(body, "actor", actor_json(exporter->ledger));
    json_put(body, "ts", json_count((uint64_t)entry->time));
    json_put(body, "prior", priors_json(exporter, entry->time, withdrawn));
    if (!add_origin(exporter->ledger, entry, body, error))
        return false;
    if (!writer_put_record(exporter->writer, body, exporter->key, record, error))
        return false;
    VEC_PUSH(exporter->pool, &exporter->chain, (Link){*record, entry->time});
    return true;
}

bool export_decision(Exporter *exporter, const Entry *entry, Error *error) {
    SCOPED_POOL(local);
    Pool *pool = exporter->pool;
    const Store *store = &exporter->ledger->store;
    json_t *body = json_own(local, json_build("{}"));
    PublicDecision decision;
    Digest record;
    if (!disclosure_read(local, store, entry, &decision, error))
        return false;
    if (!decision_body_fill(store, exporter->writer, entry, &decision, body, error))
        return false;
    if (!finish_record(exporter, entry, NULL, body, &record, error))
        return false;
    if (entry->type != ENTRY_WARRANT) {
        exporter->counts.rejects++;
        return true;
    }
    exporter->counts.accepts++;
    VEC_PUSH(pool, &exporter->grants,
             (Grant){.seq = entry->seq,
                     .time = entry->time,
                     .action = pool_printf(pool, "%s", decision.action),
                     .snapshot = decision.snapshot,
                     .record = record,
                     .under = json_own(pool, json_incref(json_object_get(body, "under")))});
    return true;
}

static int compare_seq(const void *seq, const void *grant) {
    const uint64_t left = *(const uint64_t *)seq;
    const uint64_t right = ((const Grant *)grant)->seq;
    return (left > right) - (left < right);
}

static Grant *find_grant(const Grants *grants, uint64_t seq) {
    if (grants->count == 0)
        return NULL;
    return bsearch(&seq, grants->items, grants->count, sizeof(Grant), compare_seq);
}

bool export_withdrawal(Exporter *exporter, uint64_t seq, const Entry *cause, const char *why,
                       Error *error) {
    SCOPED_POOL(local);
    Grant *grant = find_grant(&exporter->grants, seq);
    if (!grant)
        return FAIL(error, "it withdraws entry %" PRIu64 ", which is no earlier warrant", seq);
    if (grant->is_withdrawn)
        return true;
    const char *note =
        pool_printf(local, "Withdrew %s for snapshot %s", grant->action, grant->snapshot.text);
    json_t *body = json_own(local, json_build("{}"));
    json_put(body, "decision", json_string("supersede"));
    json_put(body, "subject",
             json_build("{ss ss}", "hash", digest_hex(&grant->record), "note", note));
    json_put(body, "under", json_incref(grant->under));
    json_put(body, "evidence", json_build("[]"));
    json_put(body, "because", json_build("[o]", citation_prose(why)));
    Digest record;
    if (!finish_record(exporter, cause, grant, body, &record, error))
        return false;
    grant->is_withdrawn = true;
    exporter->counts.supersedes++;
    return true;
}

ExportCounts export_counts(const Exporter *exporter) {
    ExportCounts counts = exporter->counts;
    counts.written = writer_written(exporter->writer);
    return counts;
}
