#include "extras/outcomes/lib/views.h"

#include "base/clock.h"
#include "extras/outcomes/lib/bond_view.h"
#include "extras/outcomes/lib/probes_key.h"
#include "extras/outcomes/lib/rule.h"
#include "extras/outcomes/lib/track_view.h"

#include <inttypes.h>

static Topic topic_of_track(Pool *pool, const TrackRow *row) {
    const TrackWords words = track_words(pool, row);
    Topic topic = {.label = row->track.builder, .gloss = words.where};
    VEC_PUSH(pool, &topic.lines,
             pool_printf(pool, "Score: %s. Outcomes: %s.", words.score, words.outcomes));
    VEC_PUSH(pool, &topic.lines,
             pool_printf(pool, "Warrants: %s. Incidents: %s. Bonds: %s.", words.warrants,
                         words.incidents, words.bonds));
    return topic;
}

static bool add_track_records(Pool *pool, const Ledger *ledger, const Policy *policy,
                              const Facts *facts, Topics *topics, Error *error) {
    Tracks tracks = {0};
    if (!track_add_ledger(pool, &tracks, ledger, bonds_of(facts), policy_domain(policy), error))
        return false;
    const TrackRows rows = track_rows(pool, &tracks, false, clock_now());
    EACH (row, rows)
        VEC_PUSH(pool, topics, topic_of_track(pool, row));
    return true;
}

static void print_policy(Out *out, const Policy *policy) {
    SCOPED_POOL(local);
    const Probes *probes = probes_of(policy);
    if (probes->count == 0)
        return;
    out_heading(out, "Probes");
    EACH (probe, *probes) {
        out_part(out, STYLE_BOLD, "  %-7s", probe->id);
        out_line(out, STYLE_PLAIN, "  after %s, for %s%s", probe->gate,
                 text_list(local, &probe->covers),
                 probe->is_independent ? "" : "; not independent");
    }
}

static void add_to_risk_line(Buf *line, const Decision *decision) {
    SCOPED_POOL(local);
    const BondDemand *demand = bond_demand_of(decision);
    if (decision_holds_bond(decision))
        buf_printf(line, "; holds %" PRIu64 " of %s's credit until %s", demand->bond.amount,
                   demand->bond.builder, clock_format(local, demand->bond.until));
    else if (demand->covering)
        buf_printf(line, "; under the bond of entry %" PRIu64, demand->covering->warrant);
}

static const char *describe_demand(Pool *pool, const BondDemand *demand) {
    if (demand->bond.amount == 0)
        return "none";
    if (demand->covering)
        return pool_printf(pool, "%" PRIu64 ", which entry %" PRIu64 " holds already",
                           demand->bond.amount, demand->covering->warrant);
    return pool_printf(pool, "%" PRIu64 "; %s has %" PRId64 "%s", demand->bond.amount,
                       demand->bond.builder, demand->available,
                       bond_demand_lacks_credit(demand) ? ", so a sign-off takes its place" : "");
}

static void print_quote(Out *out, const Decision *decision) {
    SCOPED_POOL(local);
    out_label(out, "bond");
    out_line(out, STYLE_PLAIN, "%s", describe_demand(local, bond_demand_of(decision)));
}

static void put_quote(json_t *value, const Decision *decision) {
    const BondDemand *demand = bond_demand_of(decision);
    json_put(value, "bond", json_count(demand->bond.amount));
    json_put(value, "available",
             demand->bond.amount > 0 ? json_integer(demand->available) : json_null());
}

/* The bond that answers for a warrant, as it stands now; or NULL. */
static const Bond *bond_of_warrant(const DecisionCase *traced) {
    const Bond *covering = bond_demand_of(&traced->decision)->covering;
    const uint64_t holder = covering ? covering->warrant : traced->entry.seq;
    if (traced->entry.type != ENTRY_WARRANT)
        return NULL;
    EACH (bond, bonds_of(&traced->now)->bonds)
        if (bond->warrant == holder)
            return bond;
    return NULL;
}

static void print_why(Out *out, const DecisionCase *traced, int64_t now) {
    const Bond *bond = bond_of_warrant(traced);
    if (bond)
        out_line(out, STYLE_PLAIN, "  Its bond is %s.", BOND_NAMES[bond_state(bond, now)]);
}

static void put_why(json_t *value, const DecisionCase *traced, int64_t now) {
    const Bond *bond = bond_of_warrant(traced);
    json_put(value, "bond", bond ? bond_json(bond, now) : json_null());
}

static void print_incident(Out *out, const Facts *facts, uint64_t entry) {
    EACH (bond, bonds_of(facts)->bonds)
        if (bond->settled == entry)
            out_line(out, STYLE_BAD, "%s's bond of %" PRIu64 " is slashed.", bond->builder,
                     bond->amount);
}

const ExtraViews OUTCOMES_VIEWS = {.add_track_records = add_track_records,
                                   .print_policy = print_policy,
                                   .add_to_risk_line = add_to_risk_line,
                                   .print_quote = print_quote,
                                   .put_quote = put_quote,
                                   .print_why = print_why,
                                   .put_why = put_why,
                                   .print_incident = print_incident};
