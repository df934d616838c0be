#include "extras/outcomes/lib/bond_view.h"

#include "base/clock.h"
#include "base/map.h"
#include "report/shared_rows.h"

#include <inttypes.h>

static Strings builders_of(Pool *pool, const Bonds *bonds, const char *only) {
    Strings names = {0};
    Map seen = {0};
    if (only) {
        VEC_PUSH(pool, &names, only);
        return names;
    }

    EACH (credit, bonds->credits)
        if (map_add(pool, &seen, credit->builder))
            VEC_PUSH(pool, &names, credit->builder);
    EACH (bond, bonds->bonds)
        if (map_add(pool, &seen, bond->builder))
            VEC_PUSH(pool, &names, bond->builder);
    strings_sort(&names);
    return names;
}

/* When a bond has ended, or will. */
static const char *end_text(Pool *pool, const Bond *bond, BondState state) {
    if (bond->settled > 0)
        return pool_printf(pool, "by entry %" PRIu64, bond->settled);
    if (state == BOND_HELD)
        return pool_printf(pool, "until %s", clock_format(pool, bond->until));
    return pool_printf(pool, "at %s", clock_format(pool, bond->until));
}

static void print_bond(Out *out, const Bond *bond, int64_t now) {
    static const Style STYLES[] = {[BOND_HELD] = STYLE_WARNING,
                                   [BOND_HONORED] = STYLE_GOOD,
                                   [BOND_SLASHED] = STYLE_BAD,
                                   [BOND_RECLAIMED] = STYLE_FAINT};
    SCOPED_POOL(local);
    const BondState state = bond_state(bond, now);
    out_part(out, STYLES[state], "  %-9s", BOND_NAMES[state]);
    out_line(out, STYLE_PLAIN, " %6" PRIu64 "  %s of snapshot %s (entry %" PRIu64 "), %s",
             bond->amount, bond->action, digest_short(local, &bond->snapshot), bond->warrant,
             end_text(local, bond, state));
}

void bonds_print(Out *out, const Bonds *bonds, const char *only, int64_t now) {
    SCOPED_POOL(local);
    const Strings names = builders_of(local, bonds, only);
    EACH (name, names) {
        const Balance balance = bonds_balance(bonds, *name, now);
        out_part(out, STYLE_BOLD, "%s", *name);
        out_line(out, STYLE_PLAIN,
                 ": %" PRIu64 " granted = %" PRId64 " available + %" PRIu64 " held + %" PRIu64
                 " slashed",
                 balance.granted, balance.available, balance.amounts[BOND_HELD],
                 balance.amounts[BOND_SLASHED]);
        EACH (bond, bonds->bonds)
            if (same(bond->builder, *name))
                print_bond(out, bond, now);
    }
    if (names.count == 0)
        out_line(out, STYLE_PLAIN,
                 "No builder has credit. `warrant bond grant BUILDER AMOUNT` gives some.");
}

json_t *bond_json(const Bond *bond, int64_t now) {
    SCOPED_POOL(local);

    json_t *object = json_build("{}");
    json_put(object, "warrant", json_count(bond->warrant));
    json_put(object, "builder", json_string(bond->builder));
    json_put(object, "action", json_string(bond->action));
    json_put(object, "snapshot", json_string(bond->snapshot.text));
    json_put(object, "amount", json_count(bond->amount));
    json_put(object, "state", json_string(BOND_NAMES[bond_state(bond, now)]));
    json_put(object, "until", json_string(clock_format(local, bond->until)));
    json_put(object, "settled", entry_number_json(bond->settled));
    return object;
}

json_t *bonds_json(const Bonds *bonds, const char *only, int64_t now) {
    SCOPED_POOL(local);
    const Strings names = builders_of(local, bonds, only);
    json_t *builders = json_build("[]");
    json_t *list = json_build("[]");
    EACH (name, names) {
        const Balance balance = bonds_balance(bonds, *name, now);

        json_t *row = json_build("{}");
        json_put(row, "builder", json_string(*name));
        json_put(row, "granted", json_count(balance.granted));
        json_put(row, "available", json_integer(balance.available));
        for (BondState state = 0; state < BOND_STATES; state++)
            json_put(row, BOND_NAMES[state], json_count(balance.amounts[state]));
        json_push(builders, row);
    }
    EACH (bond, bonds->bonds)
        if (!only || same(bond->builder, only))
            json_push(list, bond_json(bond, now));
    return json_build("{so so}", "builders", builders, "bonds", list);
}
