#include "ledger/facts.h"

#include <string.h>

typedef struct {
    Pool *pool;
    const Digest *snapshot;
    VEC(Line) lines;
    Buf approval; /* the bytes of the latest one */
    Line approval_line;
} Gathering;

/* A signed entry is canonical, so it can spell the snapshot's digest in one way only. */
static bool is_wanted(const Gathering *gathering, const Line *line) {
    switch (line->type) {
    case ENTRY_VERIFY:
    case ENTRY_REOPEN:
    case ENTRY_OVERRIDE:
        return gathering->snapshot &&
               memmem(line->bytes, line->size, gathering->snapshot->text, DIGEST_LENGTH);
    case ENTRY_DELIVER:
    case ENTRY_INCIDENT:
    case ENTRY_CLOSE:
        return true;
    default:
        return false;
    }
}

static bool gather(void *context, const Ledger *ledger, const Line *line, Error *error) {
    Gathering *gathering = context;
    Line kept = {.size = line->size, .seq = line->seq, .type = line->type};
    (void)ledger;
    (void)error;
    if (line->type == ENTRY_APPROVE) {
        buf_set_size(&gathering->approval, 0);
        buf_add(&gathering->approval, line->bytes, line->size);
        kept.bytes = gathering->approval.data;
        gathering->approval_line = kept;
    } else if (is_wanted(gathering, line)) {
        kept.bytes = pool_copy(gathering->pool, line->bytes, line->size);
        VEC_PUSH(gathering->pool, &gathering->lines, kept);
    }
    return true;
}

static History *history_of(Pool *pool, Facts *facts, const Digest *check) {
    History *history = index_get(&facts->histories, check->text);
    if (!history) {
        history = POOL_NEW(pool, History);
        index_put(pool, &facts->histories, pool_copy(pool, check->text, DIGEST_LENGTH), history);
    }
    return history;
}

void facts_add_verification(Pool *pool, Facts *facts, const Verification *verification) {
    if (!digest_equal(&verification->snapshot, &facts->snapshot))
        return;
    EACH (finding, verification->findings) {
        History *history = history_of(pool, facts, &finding->check_digest);
        Finding kept = *finding;
        kept.check = history->findings.count > 0 ? history->findings.items[0].check
                                                 : pool_printf(pool, "%s", finding->check);
        VEC_PUSH(pool, &history->findings, kept);
    }
}

void facts_add_reopening(Pool *pool, Facts *facts, const Reopening *reopening) {
    if (digest_equal(&reopening->snapshot, &facts->snapshot))
        history_of(pool, facts, &reopening->check_digest)->reopening = *reopening;
}

void facts_add_override(Pool *pool, Facts *facts, const Override *override) {
    if (digest_equal(&override->snapshot, &facts->snapshot))
        VEC_PUSH(pool, &facts->overrides, *override);
}

/* False if the entry's data is malformed. */
static bool add_entry(Pool *pool, Pool *passing, Facts *facts, const Entry *entry) {
    Verification verification;
    Reopening reopening;
    Override override;
    Incident incident;
    Closing closing;
    const char *promise = NULL;
    if (entry->type == ENTRY_APPROVE)
        return approval_read(entry, &facts->approval);
    if (entry->type == ENTRY_VERIFY && verification_read(passing, entry, &verification))
        facts_add_verification(pool, facts, &verification);
    else if (entry->type == ENTRY_REOPEN && reopening_read(entry, &reopening))
        facts_add_reopening(pool, facts, &reopening);
    else if (entry->type == ENTRY_OVERRIDE && override_read(entry, &override))
        facts_add_override(pool, facts, &override);
    else if (entry->type == ENTRY_DELIVER && delivery_read(entry, &promise))
        VEC_PUSH(pool, &facts->delivered, promise);
    else if (entry->type == ENTRY_INCIDENT && incident_read(pool, entry, &incident))
        VEC_PUSH(pool, &facts->incidents, incident);
    else if (entry->type == ENTRY_CLOSE && closing_read(entry, &closing)) {
        EACH (known, facts->incidents)
            if (same(known->id, closing.incident))
                known->closing = closing;
    } else
        return false;
    return true;
}

static bool add_line(Pool *pool, const Ledger *ledger, const Line *line, Facts *facts,
                     Error *error) {
    /* Verifications are the bulk, so only their findings are kept, not their JSON. */
    SCOPED_POOL(local);
    Entry entry;
    if (!ledger_read_entry(line->type == ENTRY_VERIFY ? local : pool, ledger, line, &entry, error))
        return false;
    if (add_entry(pool, local, facts, &entry))
        return true;
    error_set(error, "its data is malformed");
    return ledger_damaged(ledger, line->seq, error);
}

bool facts_read(Pool *pool, Ledger *ledger, LedgerMode mode, const Digest *snapshot, Facts *facts,
                Error *error) {
    SCOPED_POOL(local);
    Gathering gathering = {.pool = local, .snapshot = snapshot, .approval = buf_new(local)};
    Facts read = {.snapshot = snapshot ? *snapshot : DIGEST_ZERO};
    /* These errors name entries by their numbers, and quote nothing of them. */
    if (!ledger_open(ledger, mode, (LedgerVisitor){gather, &gathering}, error))
        return FAIL_OPENLY(error);
    if (gathering.approval_line.bytes)
        VEC_PUSH(local, &gathering.lines, gathering.approval_line);
    EACH (line, gathering.lines)
        if (!add_line(pool, ledger, line, &read, error))
            return FAIL_OPENLY(error);
    *facts = read;
    return true;
}

const History *facts_history(const Facts *facts, const Digest *check) {
    return index_get(&facts->histories, check->text);
}

const Incident *facts_incident(const Facts *facts, const char *id) {
    EACH (incident, facts->incidents)
        if (same(incident->id, id))
            return incident;
    return NULL;
}
