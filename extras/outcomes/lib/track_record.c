#include "extras/outcomes/lib/track_record.h"

#include "base/text.h"
#include "examiner/read_facts.h"
#include "ledger/line_scan.h"
#include "policy/policy.h"

#include <inttypes.h>
#include <string.h>

#define OWN_ID "urn:warrant:"

typedef struct {
    OutcomeVerdict verdict;
    Digest key;
} SignedVerdict;

typedef struct {
    Bond bond;
    const char *harness;
} TrackedBond;

/* All the warrants of one action and snapshot, so that asking a gate again earns nothing. One that
 * is known only from files has no attempts. */
struct TrackedWarrant {
    BuilderTrack track;
    Digest baseline;
    size_t attempts;
    size_t incidents;
    VEC(SignedVerdict) verdicts;
    VEC(TrackedBond) bonds;
};

typedef struct {
    uint64_t seq;
    TrackedWarrant *tracked;
    const char *harness;
} Grant;

/* What is kept of a ledger. */
typedef struct {
    uint64_t count;
    KeyRegistry registry;
    VEC(Grant) grants; /* in the ledger's order */
} LedgerSummary;

typedef struct {
    Pool *pool;
    Pool *scratch; /* for the indexes */
    Tracks *tracks;
    LedgerSummary *summary;
    Map warrants;       /* TrackedWarrants, by action and snapshot */
    Map examined;       /* a set of changes and snapshots */
    Map attempt_counts; /* of each change's snapshots; with an action, as of its last warrant */
    const char *domain; /* of the latest outcome */
} Reading;

static const char *copy_text(Pool *pool, const char *text) {
    return text ? pool_printf(pool, "%s", text) : NULL;
}

/* The value of `name`, which starts as `size` zeros. */
static void *slot(Pool *pool, Map *index, const char *name, size_t size) {
    void *value = map_get(index, name);
    if (!value) {
        value = pool_alloc(pool, 1, size);
        map_put(pool, index, copy_text(pool, name), value);
    }
    return value;
}

static TrackedWarrant *warrant_named(Pool *pool, Tracks *tracks, Pool *scratch, Map *index,
                                     const char *name) {
    TrackedWarrant *tracked = map_get(index, name);
    if (!tracked) {
        tracked = POOL_NEW(pool, TrackedWarrant);
        map_put(scratch, index, copy_text(scratch, name), tracked);
        VEC_PUSH(pool, &tracks->warrants, tracked);
    }
    return tracked;
}

static const Grant *grant_at(const LedgerSummary *summary, uint64_t seq) {
    for (size_t low = 0, high = summary->grants.count; low < high;) {
        const size_t middle = low + (high - low) / 2;
        const Grant *grant = &summary->grants.items[middle];
        if (grant->seq == seq)
            return grant;
        if (grant->seq < seq)
            low = middle + 1;
        else
            high = middle;
    }
    return NULL;
}

static bool follow_verify(Reading *reading, const Ledger *ledger, const Line *line, Error *error) {
    SCOPED_POOL(local);
    LineScan scan;
    line_scan(line, &scan);
    if (!map_add(reading->scratch, &reading->examined,
                 pool_printf(local, "%s\n%s", scan.change, scan.snapshot.text)))
        return true;
    size_t *attempt_count =
        slot(reading->scratch, &reading->attempt_counts, scan.change, sizeof *attempt_count);
    ++*attempt_count;
    if (!entry_check_signature(line, &ledger->registry, error))
        return ledger_damaged(ledger, line->seq, error);
    return true;
}

/* A snapshot that was examined for another change still took one attempt. */
static size_t take_attempts(Reading *reading, const Entry *warrant, const char *action) {
    SCOPED_POOL(local);
    const char *named = json_string_value(json_object_get(warrant->data, "change"));
    const char *change = named ? named : "";
    const size_t *attempt_count =
        slot(reading->scratch, &reading->attempt_counts, change, sizeof *attempt_count);
    size_t *taken = slot(reading->scratch, &reading->attempt_counts,
                         pool_printf(local, "%s\n%s", change, action), sizeof *taken);
    const size_t attempts = *attempt_count - *taken;
    *taken = *attempt_count;
    return attempts > 0 ? attempts : 1;
}

static bool follow_warrant(Reading *reading, const Entry *entry) {
    SCOPED_POOL(local);
    Pool *pool = reading->pool;
    Target target;
    Digest baseline;
    if (!warrant_target(entry, &target))
        return false;
    if (!json_get_digest(entry->data, "baseline", &baseline))
        return false;
    TrackedWarrant *tracked =
        warrant_named(pool, reading->tracks, reading->scratch, &reading->warrants,
                      pool_printf(local, "%s\n%s", target.action, target.snapshot.text));
    const char *harness = copy_text(pool, target.harness);
    if (tracked->attempts == 0) {
        tracked->attempts = take_attempts(reading, entry, target.action);
        tracked->baseline = baseline;
    }
    /* The first name stays, so that asking again moves neither credit nor blame. */
    if (!tracked->track.builder || same(tracked->track.builder, UNNAMED_BUILDER)) {
        tracked->track.builder = copy_text(pool, target.builder);
        tracked->track.harness = harness;
    }
    VEC_PUSH(pool, &reading->summary->grants, (Grant){entry->seq, tracked, harness});
    return true;
}

static bool follow_outcome(Reading *reading, const Entry *entry) {
    SCOPED_POOL(local);
    WorldOutcome outcome;
    if (!outcome_read(local, entry, &outcome))
        return false;
    const Grant *grant = grant_at(reading->summary, outcome.warrant);
    if (!grant)
        return false;
    reading->domain = copy_text(reading->pool, outcome.domain);
    if (!grant->tracked->track.domain)
        grant->tracked->track.domain = reading->domain;
    VEC_PUSH(reading->pool, &grant->tracked->verdicts,
             (SignedVerdict){outcome.verdict, entry->key});
    return true;
}

static bool follow_incident(Reading *reading, const Entry *entry) {
    SCOPED_POOL(local);
    Incident incident;
    if (!incident_read(local, entry, &incident))
        return false;
    const Grant *grant = grant_at(reading->summary, incident.against.warrant);
    if (grant)
        grant->tracked->incidents++;
    return grant || incident.against.warrant == 0;
}

static bool follow(void *context, const Ledger *ledger, const Line *line, Error *error) {
    static bool (*const FOLLOWERS[ENTRY_TYPE_COUNT])(Reading *, const Entry *) = {
        [ENTRY_WARRANT] = follow_warrant,
        [ENTRY_OUTCOME] = follow_outcome,
        [ENTRY_INCIDENT] = follow_incident};
    SCOPED_POOL(local);
    Entry entry;
    if (line->type == ENTRY_VERIFY)
        return follow_verify(context, ledger, line, error);
    if (!FOLLOWERS[line->type])
        return true;
    if (!ledger_read_entry(local, ledger, line, &entry, error))
        return false;
    if (FOLLOWERS[line->type](context, &entry))
        return true;
    /* As for a gate, a stolen key's malformed entry is no damage. */
    if (key_registry_member(&ledger->registry, &entry.key)->compromised > 0)
        return true;
    error_set(error, "its data is malformed");
    return ledger_damaged(ledger, line->seq, error);
}

/* Leaves `domain` as it is if the ledger has come without that baseline. */
static bool recall_domain(Pool *pool, const Store *store, const Digest *baseline,
                          const char **domain, Error *error) {
    SCOPED_POOL(local);
    json_t *value = NULL;
    Digest policy;
    if (!file_exists(store_path(local, store, "objects", baseline)))
        return true;
    if (!store_get_json(local, store, baseline, &value, error))
        return false;
    if (!json_get_digest(value, "policy", &policy))
        return FAIL(error, "the baseline %s is malformed", baseline->text);
    if (!store_get_json(local, store, &policy, &value, error))
        return false;
    const json_t *named = json_object_get(json_object_get(value, "project"), "domain");
    *domain = copy_text(pool, policy_domain(&(Policy){.domain = json_string_value(named)}));
    return true;
}

/* Finds a domain for each warrant that has not got one from an outcome. */
static bool settle_domains(Reading *reading, const Store *store, const char *otherwise,
                           Error *error) {
    Map known = {0};
    EACH (grant, reading->summary->grants) {
        TrackedWarrant *tracked = grant->tracked;
        if (tracked->track.domain)
            continue;
        const char **domain =
            slot(reading->scratch, &known, tracked->baseline.text, sizeof *domain);
        if (!*domain && !recall_domain(reading->pool, store, &tracked->baseline, domain, error))
            return false;
        tracked->track.domain = *domain ? *domain : otherwise;
    }
    return true;
}

void track_note_compromised_keys(Pool *pool, Tracks *tracks, const KeyRegistry *registry) {
    EACH (member, *registry)
        if (member->compromised > 0)
            digests_add(pool, &tracks->compromised, key_id(member->key));
}

bool track_add_ledger(Pool *pool, Tracks *tracks, const Ledger *ledger, const Bonds *bonds,
                      const char *domain, Error *error) {
    SCOPED_POOL(local);
    LedgerSummary *summary =
        slot(pool, &tracks->ledgers, digest_hex(&ledger->state.first), sizeof *summary);
    Reading reading = {.pool = pool,
                       .scratch = local,
                       .tracks = tracks,
                       .summary = summary,
                       .domain = policy_domain(&(Policy){0})};
    *summary = (LedgerSummary){.count = ledger->state.count, .registry = ledger->registry};
    track_note_compromised_keys(pool, tracks, &ledger->registry);
    if (!ledger_revisit(ledger, (LedgerVisitor){follow, &reading}, error))
        return false;
    if (!settle_domains(&reading, &ledger->store, domain ? domain : reading.domain, error))
        return false;
    EACH (bond, bonds->bonds) {
        const Grant *grant = grant_at(summary, bond->warrant);
        if (grant)
            VEC_PUSH(pool, &grant->tracked->bonds, (TrackedBond){*bond, grant->harness});
    }
    return true;
}

/* Reads "urn:warrant:LEDGER:WARRANT:OUTCOME". False if the ID is not one that Warrant gives. */
static bool parse_own_id(Pool *pool, const char *id, Digest *first, uint64_t *warrant) {
    const Strings parts = strings_split(pool, id, ':');
    const char *rest = "";
    if (!starts_with(id, OWN_ID) || parts.count != 5)
        return false;
    if (!digest_parse_typed(parts.items[2], first))
        return false;
    if (!text_number(parts.items[3], JSON_MAX_INTEGER, warrant, &rest))
        return false;
    return *rest == '\0';
}

bool track_add_outcome(Pool *pool, Tracks *tracks, const char *id, BuilderTrack track,
                       OutcomeVerdict verdict, const Digest *key, Error *error) {
    SCOPED_POOL(local);
    Digest first;
    uint64_t warrant = 0;
    const bool is_own = parse_own_id(local, id, &first, &warrant);
    const LedgerSummary *summary = is_own ? map_get(&tracks->ledgers, digest_hex(&first)) : NULL;
    TrackedWarrant *tracked = NULL;
    if (summary && warrant <= summary->count) {
        const Grant *grant = grant_at(summary, warrant);
        const RegisteredKey *member = key_registry_member(&summary->registry, key);
        if (!grant)
            return FAIL(error, "entry %" PRIu64 " of the ledger that it names is no warrant",
                        warrant);
        if (!member || !(member->roles & ROLE_GATEKEEPER))
            return FAIL(error, "its key is no gatekeeper's in the ledger that it names");
        tracked = grant->tracked;
    } else if (is_own) {
        const char *name = pool_printf(local, "%s %" PRIu64, first.text, warrant);
        tracked = warrant_named(pool, tracks, pool, &tracks->by_name, name);
    } else {
        const char *name = pool_printf(local, "%s\n%s", key->text, id);
        tracked = warrant_named(pool, tracks, pool, &tracks->by_name, name);
    }
    if (!tracked->track.builder)
        tracked->track = track;
    VEC_PUSH(pool, &tracked->verdicts, (SignedVerdict){verdict, *key});
    return true;
}

static int compare_tracks(const BuilderTrack *left, const BuilderTrack *right) {
    int order = strcmp(left->builder, right->builder);
    if (order == 0)
        order = strcmp(left->domain, right->domain);
    if (order != 0)
        return order;
    if (left->harness && right->harness)
        return strcmp(left->harness, right->harness);
    return (left->harness != NULL) - (right->harness != NULL);
}

static int compare_rows(const void *left, const void *right) {
    return compare_tracks(&((const TrackRow *)left)->track, &((const TrackRow *)right)->track);
}

static TrackRow *row_of(Pool *pool, TrackRows *rows, BuilderTrack track, bool by_harness) {
    if (!by_harness)
        track.harness = NULL;
    EACH (row, *rows)
        if (compare_tracks(&row->track, &track) == 0)
            return row;
    VEC_PUSH(pool, rows, (TrackRow){.track = track});
    return &rows->items[rows->count - 1];
}

/* The verdict that counts, or -1. A compromised key can still refute, but cannot warrant. */
static int verdict_of(const Tracks *tracks, const TrackedWarrant *tracked) {
    int greatest = -1;
    EACH (given, tracked->verdicts) {
        const bool is_void =
            given->verdict == OUTCOME_WARRANTED && digests_has(&tracks->compromised, &given->key);
        if (!is_void && (int)given->verdict > greatest)
            greatest = (int)given->verdict;
    }
    return greatest;
}

TrackRows track_rows(Pool *pool, const Tracks *tracks, bool by_harness, int64_t now) {
    TrackRows rows = {0};
    EACH (each, tracks->warrants) {
        const TrackedWarrant *tracked = *each;
        const int verdict = verdict_of(tracks, tracked);
        TrackRow *row = row_of(pool, &rows, tracked->track, by_harness);
        row->warrants += tracked->attempts > 0;
        row->attempts += tracked->attempts;
        row->incidents += tracked->incidents;
        if (verdict >= 0)
            row->outcomes[verdict]++;
        EACH (held, tracked->bonds) {
            const BuilderTrack holder = {.builder = held->bond.builder,
                                         .harness = held->harness,
                                         .domain = tracked->track.domain};
            TrackRow *holder_row = row_of(pool, &rows, holder, by_harness);
            holder_row->bonds[bond_state(&held->bond, now)]++;
        }
    }
    VEC_SORT(&rows, compare_rows);
    return rows;
}

/* The bound is the least rate from which the score lies at most Z standard errors away. Halving the
 * interval finds it to the last bit, with no need of libm. */
bool track_score(const TrackRow *row, double *score, double *lower_bound) {
    enum { HALVINGS = 64 };
    static const double Z = 1.959963984540054;
    const size_t trials = row->outcomes[OUTCOME_WARRANTED] + row->outcomes[OUTCOME_REFUTED];
    if (trials == 0)
        return false;
    const double observed = (double)row->outcomes[OUTCOME_WARRANTED] / (double)trials;
    double low = 0;
    double high = observed;
    for (int i = 0; i < HALVINGS; i++) {
        const double rate = (low + high) / 2;
        if ((observed - rate) * (observed - rate) * (double)trials > Z * Z * rate * (1 - rate))
            low = rate;
        else
            high = rate;
    }
    *score = observed;
    *lower_bound = low;
    return true;
}
