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
} GateResult;

typedef struct {
    Bond bond;
    const char *harness;
} Pledge;

/* All the warrants of one action and snapshot, so that asking a gate again earns nothing. One that
 * is known only from files has no attempts. */
struct TrackedWarrant {
    BuilderTrack doer;
    Digest baseline;
    size_t attempts;
    size_t incidents;
    VEC(GateResult) rulings;
    VEC(Pledge) pledges;
};

typedef struct {
    uint64_t seq;
    TrackedWarrant *deed;
    const char *harness;
} Grant;

/* What is kept of a ledger. */
typedef struct {
    uint64_t count;
    KeyRegistry registry;
    VEC(Grant) grants; /* in its order */
} Book;

typedef struct {
    Pool *pool;
    Pool *scratch; /* for the indexes */
    Tracks *tracks;
    Book *book;
    Map deeds;          /* by action and snapshot */
    Map examined;       /* a set of changes and snapshots */
    Map tallies;        /* of each change's snapshots; with an action, as of its last warrant */
    const char *domain; /* of the latest outcome */
} Reading;

static const char *keep(Pool *pool, const char *text) {
    return text ? pool_printf(pool, "%s", text) : NULL;
}

/* The value of `name`, which starts as `size` zeros. */
static void *slot(Pool *pool, Map *index, const char *name, size_t size) {
    void *value = map_get(index, name);
    if (!value) {
        value = pool_alloc(pool, 1, size);
        map_put(pool, index, keep(pool, name), value);
    }
    return value;
}

static TrackedWarrant *deed_named(Pool *pool, Tracks *tracks, Pool *scratch, Map *index,
                                  const char *name) {
    TrackedWarrant *deed = map_get(index, name);
    if (!deed) {
        deed = POOL_NEW(pool, TrackedWarrant);
        map_put(scratch, index, keep(scratch, name), deed);
        VEC_PUSH(pool, &tracks->deeds, deed);
    }
    return deed;
}

static const Grant *grant_at(const Book *book, uint64_t seq) {
    for (size_t low = 0, high = book->grants.count; low < high;) {
        const size_t middle = low + (high - low) / 2;
        const Grant *grant = &book->grants.items[middle];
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
    size_t *tally = slot(reading->scratch, &reading->tallies, scan.change, sizeof *tally);
    ++*tally;
    return entry_check_signature(line, &ledger->registry, error) ||
           ledger_damaged(ledger, line->seq, error);
}

/* A snapshot that was examined for another change still took one attempt. */
static size_t take_attempts(Reading *reading, const Entry *warrant, const char *action) {
    SCOPED_POOL(local);
    const char *named = json_string_value(json_object_get(warrant->data, "change"));
    const char *change = named ? named : "";
    const size_t *tally = slot(reading->scratch, &reading->tallies, change, sizeof *tally);
    size_t *taken = slot(reading->scratch, &reading->tallies,
                         pool_printf(local, "%s\n%s", change, action), sizeof *taken);
    const size_t attempts = *tally - *taken;
    *taken = *tally;
    return attempts > 0 ? attempts : 1;
}

static bool follow_warrant(Reading *reading, const Entry *entry) {
    SCOPED_POOL(local);
    Pool *pool = reading->pool;
    Target target;
    Digest baseline;
    if (!warrant_target(entry, &target) || !json_get_digest(entry->data, "baseline", &baseline))
        return false;
    TrackedWarrant *deed =
        deed_named(pool, reading->tracks, reading->scratch, &reading->deeds,
                   pool_printf(local, "%s\n%s", target.action, target.snapshot.text));
    const char *harness = keep(pool, target.harness);
    if (deed->attempts == 0) {
        deed->attempts = take_attempts(reading, entry, target.action);
        deed->baseline = baseline;
    }
    /* The first name stays, so that asking again moves neither credit nor blame. */
    if (!deed->doer.builder || same(deed->doer.builder, UNNAMED_BUILDER)) {
        deed->doer.builder = keep(pool, target.builder);
        deed->doer.harness = harness;
    }
    VEC_PUSH(pool, &reading->book->grants, (Grant){entry->seq, deed, harness});
    return true;
}

static bool follow_outcome(Reading *reading, const Entry *entry) {
    SCOPED_POOL(local);
    WorldOutcome outcome;
    if (!outcome_read(local, entry, &outcome))
        return false;
    const Grant *grant = grant_at(reading->book, outcome.warrant);
    if (!grant)
        return false;
    reading->domain = keep(reading->pool, outcome.domain);
    if (!grant->deed->doer.domain)
        grant->deed->doer.domain = reading->domain;
    VEC_PUSH(reading->pool, &grant->deed->rulings, (GateResult){outcome.verdict, entry->key});
    return true;
}

static bool follow_incident(Reading *reading, const Entry *entry) {
    SCOPED_POOL(local);
    Incident incident;
    if (!incident_read(local, entry, &incident))
        return false;
    const Grant *grant = grant_at(reading->book, incident.against.warrant);
    if (grant)
        grant->deed->incidents++;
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
    /* As for a gate, a stolen key's malformed entry is no damage. */
    if (FOLLOWERS[line->type](context, &entry) ||
        key_registry_member(&ledger->registry, &entry.key)->compromised > 0)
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
    *domain = keep(pool, policy_domain(&(Policy){.domain = json_string_value(named)}));
    return true;
}

/* For the deeds that no outcome has given one. */
static bool settle_domains(Reading *reading, const Store *store, const char *otherwise,
                           Error *error) {
    Map known = {0};
    EACH (grant, reading->book->grants) {
        TrackedWarrant *deed = grant->deed;
        if (deed->doer.domain)
            continue;
        const char **domain = slot(reading->scratch, &known, deed->baseline.text, sizeof *domain);
        if (!*domain && !recall_domain(reading->pool, store, &deed->baseline, domain, error))
            return false;
        deed->doer.domain = *domain ? *domain : otherwise;
    }
    return true;
}

void track_heed(Pool *pool, Tracks *tracks, const KeyRegistry *registry) {
    EACH (member, *registry)
        if (member->compromised > 0)
            digests_add(pool, &tracks->compromised, key_id(member->key));
}

bool track_add_ledger(Pool *pool, Tracks *tracks, const Ledger *ledger, const Bonds *bonds,
                      const char *domain, Error *error) {
    SCOPED_POOL(local);
    Book *book = slot(pool, &tracks->ledgers, digest_hex(&ledger->state.first), sizeof *book);
    Reading reading = {.pool = pool,
                       .scratch = local,
                       .tracks = tracks,
                       .book = book,
                       .domain = policy_domain(&(Policy){0})};
    *book = (Book){.count = ledger->state.count, .registry = ledger->registry};
    track_heed(pool, tracks, &ledger->registry);
    if (!ledger_revisit(ledger, (LedgerVisitor){follow, &reading}, error) ||
        !settle_domains(&reading, &ledger->store, domain ? domain : reading.domain, error))
        return false;
    EACH (bond, bonds->bonds) {
        const Grant *grant = grant_at(book, bond->warrant);
        if (grant)
            VEC_PUSH(pool, &grant->deed->pledges, (Pledge){*bond, grant->harness});
    }
    return true;
}

/* False if the ID is not one that Warrant gives. */
static bool parse_own_id(Pool *pool, const char *id, Digest *first, uint64_t *warrant) {
    const Strings parts = strings_split(pool, id, ':');
    const char *rest = "";
    return starts_with(id, OWN_ID) && parts.count == 5 &&
           digest_parse_typed(parts.items[2], first) &&
           text_number(parts.items[3], JSON_MAX_INTEGER, warrant, &rest) && *rest == '\0';
}

bool track_add_outcome(Pool *pool, Tracks *tracks, const char *id, BuilderTrack doer,
                       OutcomeVerdict verdict, const Digest *key, Error *error) {
    SCOPED_POOL(local);
    Digest first;
    uint64_t warrant = 0;
    const bool is_own = parse_own_id(local, id, &first, &warrant);
    const Book *book = is_own ? map_get(&tracks->ledgers, digest_hex(&first)) : NULL;
    TrackedWarrant *deed = NULL;
    if (book && warrant <= book->count) {
        const Grant *grant = grant_at(book, warrant);
        const RegisteredKey *member = key_registry_member(&book->registry, key);
        if (!grant)
            return FAIL(error, "entry %" PRIu64 " of the ledger that it names is no warrant",
                        warrant);
        if (!member || !(member->roles & ROLE_GATEKEEPER))
            return FAIL(error, "its key is no gatekeeper's in the ledger that it names");
        deed = grant->deed;
    } else {
        deed = deed_named(pool, tracks, pool, &tracks->by_name,
                          is_own ? pool_printf(local, "%s %" PRIu64, first.text, warrant)
                                 : pool_printf(local, "%s\n%s", key->text, id));
    }
    if (!deed->doer.builder)
        deed->doer = doer;
    VEC_PUSH(pool, &deed->rulings, (GateResult){verdict, *key});
    return true;
}

static int compare_doers(const BuilderTrack *left, const BuilderTrack *right) {
    int order = strcmp(left->builder, right->builder);
    if (order == 0)
        order = strcmp(left->domain, right->domain);
    if (order == 0 && left->harness && right->harness)
        return strcmp(left->harness, right->harness);
    return order != 0 ? order : (left->harness != NULL) - (right->harness != NULL);
}

static int compare_rows(const void *left, const void *right) {
    return compare_doers(&((const TrackRow *)left)->doer, &((const TrackRow *)right)->doer);
}

static TrackRow *row_of(Pool *pool, TrackRows *rows, BuilderTrack doer, bool by_harness) {
    doer.harness = by_harness ? doer.harness : NULL;
    EACH (row, *rows)
        if (compare_doers(&row->doer, &doer) == 0)
            return row;
    VEC_PUSH(pool, rows, (TrackRow){.doer = doer});
    return &rows->items[rows->count - 1];
}

/* The verdict that counts, or -1. */
static int verdict_of(const Tracks *tracks, const TrackedWarrant *deed) {
    int greatest = -1;
    EACH (ruling, deed->rulings)
        if ((int)ruling->verdict > greatest && !(ruling->verdict == OUTCOME_WARRANTED &&
                                                 digests_has(&tracks->compromised, &ruling->key)))
            greatest = (int)ruling->verdict;
    return greatest;
}

TrackRows track_rows(Pool *pool, const Tracks *tracks, bool by_harness, int64_t now) {
    TrackRows rows = {0};
    EACH (each, tracks->deeds) {
        const TrackedWarrant *deed = *each;
        const int verdict = verdict_of(tracks, deed);
        TrackRow *row = row_of(pool, &rows, deed->doer, by_harness);
        row->warrants += deed->attempts > 0;
        row->attempts += deed->attempts;
        row->incidents += deed->incidents;
        if (verdict >= 0)
            row->outcomes[verdict]++;
        EACH (pledge, deed->pledges) {
            const BuilderTrack holder = {pledge->bond.builder, pledge->harness, deed->doer.domain};
            row_of(pool, &rows, holder, by_harness)->bonds[bond_state(&pledge->bond, now)]++;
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
    const double share = (double)row->outcomes[OUTCOME_WARRANTED] / (double)trials;
    double low = 0;
    double high = share;
    for (int i = 0; i < HALVINGS; i++) {
        const double rate = (low + high) / 2;
        if ((share - rate) * (share - rate) * (double)trials > Z * Z * rate * (1 - rate))
            low = rate;
        else
            high = rate;
    }
    *score = share;
    *lower_bound = low;
    return true;
}
