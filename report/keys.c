#include "report/keys.h"

#include "report/shared_rows.h"

#include <inttypes.h>
#include <string.h>

/* Whether this machine has the private half. */
static bool is_held(const KeyRow *row) {
    return row->kept && row->kept->has_private;
}

KeyRows keys_view(Pool *pool, const KeyRegistry *registry, const KeptKeys *kept) {
    KeyRows rows = {0};
    EACH (member, *registry)
        VEC_PUSH(pool, &rows, (KeyRow){.member = member});
    EACH (key, *kept) {
        const RegisteredKey *member = key_registry_member(registry, key_id(key->key));
        if (!member || !rows.items) {
            VEC_PUSH(pool, &rows, (KeyRow){.kept = key});
            continue;
        }
        /* Of several copies of one key, show one that can sign. */
        KeyRow *row = &rows.items[member - registry->items];
        if (!is_held(row))
            row->kept = key;
    }
    return rows;
}

static const char *name_of(const KeyRow *row) {
    if (row->member)
        return row->member->name;
    if (row->kept)
        return row->kept->name;
    return "";
}

static const Digest *id_of(const KeyRow *row) {
    if (row->member)
        return key_id(row->member->key);
    if (row->kept)
        return key_id(row->kept->key);
    return &DIGEST_ZERO;
}

static const char *state_of(const RegisteredKey *member) {
    if (!member)
        return "unlisted";
    if (member->compromised > 0)
        return "compromised";
    if (member->revoked > 0)
        return "revoked";
    return "active";
}

static bool is_revoked(const KeyRow *row) {
    return row->member && row->member->revoked > 0;
}

static Strings remarks_on(Pool *pool, const KeyRow *row) {
    Strings remarks = {0};
    if (is_revoked(row)) {
        const RegisteredKey *member = row->member;
        const uint64_t entry = member->compromised > 0 ? member->compromised : member->revoked;
        VEC_PUSH(pool, &remarks,
                 pool_printf(pool, "%s in entry %" PRIu64, state_of(member), entry));
    }
    if (is_held(row) && same(row->kept->name, name_of(row)))
        VEC_PUSH(pool, &remarks, "held here");
    else if (is_held(row))
        VEC_PUSH(pool, &remarks, pool_printf(pool, "held here as %s", row->kept->name));
    if (row->kept && row->kept->is_locked)
        VEC_PUSH(pool, &remarks, "with a passphrase");
    return remarks;
}

static const char *roles_text(Pool *pool, const RegisteredKey *member) {
    if (!member)
        return "no role";
    const Strings roles = roles_names(pool, member->roles);
    return strings_join(pool, &roles, ", ");
}

static void print_row(Out *out, int width, const KeyRow *row) {
    SCOPED_POOL(local);
    const char *roles = roles_text(local, row->member);
    const Strings remarks = remarks_on(local, row);
    out_part(out, is_revoked(row) ? STYLE_BAD : STYLE_BOLD, "%-*s", width, name_of(row));
    out_part(out, STYLE_FAINT, "  %s", digest_short(local, id_of(row)));
    if (remarks.count == 0)
        out_line(out, STYLE_PLAIN, "  %s", roles);
    else
        out_line(out, STYLE_PLAIN, "  %-*s  %s", (int)strlen("examiner, gatekeeper"), roles,
                 strings_join(local, &remarks, ", "));
}

void keys_print(Out *out, const KeyRows *rows) {
    size_t width = 0;
    EACH (row, *rows)
        if (strlen(name_of(row)) > width)
            width = strlen(name_of(row));
    EACH (row, *rows)
        print_row(out, (int)width, row);
    if (rows->count == 0)
        out_line(out, STYLE_PLAIN, "There is no key yet. The first approval makes two.");
}

static json_t *key_row_json(const KeyRow *row) {
    SCOPED_POOL(local);
    const RegisteredKey member = row->member ? *row->member : (RegisteredKey){0};
    const Strings roles = roles_names(local, member.roles);

    json_t *object = json_build("{}");
    json_put(object, "name", json_string(name_of(row)));
    json_put(object, "id", json_string(id_of(row)->text));
    json_put(object, "roles", json_strings(&roles));
    json_put(object, "state", json_string(state_of(row->member)));
    json_put(object, "added", entry_number_json(member.added));
    json_put(object, "revoked", entry_number_json(member.revoked));
    json_put(object, "held_as", json_text_or_null(is_held(row) ? row->kept->name : NULL));
    json_put(object, "passphrase", json_boolean(is_held(row) && row->kept->is_locked));
    return object;
}

json_t *keys_json(const KeyRows *rows) {
    json_t *list = json_build("[]");
    EACH (row, *rows)
        json_push(list, key_row_json(row));
    return json_build("{so}", "keys", list);
}

void keys_advise(Out *out, const KeyRegistry *registry) {
    if (key_registry_principals(registry, UINT64_MAX) != 1)
        return;
    out_line(
        out, STYLE_WARNING,
        "There is one principal's key. If it is lost, nobody can approve again on this ledger.");
    out_line(out, STYLE_PLAIN,
             "  Add a second key, and keep it elsewhere: warrant key new NAME --passphrase; "
             "warrant key add NAME --role principal");
}

const char *keys_name(const KeyRegistry *registry, const Digest *id) {
    const RegisteredKey *member = key_registry_member(registry, id);
    return member ? member->name : id->text;
}
