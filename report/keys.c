#include "report/keys.h"

#include <inttypes.h>
#include <string.h>

KeyRows keys_view(Pool *pool, const KeyRegistry *registry, const KeptKeys *kept) {
    KeyRows rows = {0};
    EACH (member, *registry)
        VEC_PUSH(pool, &rows, (KeyRow){member, NULL});
    EACH (key, *kept) {
        const RegisteredKey *member = key_registry_member(registry, key_id(key->key));
        KeyRow *row = member && rows.items ? &rows.items[member - registry->items] : NULL;
        if (!row)
            VEC_PUSH(pool, &rows, (KeyRow){NULL, key});
        else if (!row->kept || !row->kept->has_private)
            row->kept = key;
    }
    return rows;
}

static const char *name_of(const KeyRow *row) {
    if (row->member)
        return row->member->name;
    return row->kept ? row->kept->name : "";
}

static const Digest *id_of(const KeyRow *row) {
    if (row->member)
        return key_id(row->member->key);
    return row->kept ? key_id(row->kept->key) : &DIGEST_ZERO;
}

static const char *state_of(const RegisteredKey *member) {
    if (!member)
        return "unlisted";
    return member->compromised > 0 ? "compromised" : member->revoked > 0 ? "revoked" : "active";
}

static void print_row(Out *out, int width, const KeyRow *row) {
    SCOPED_POOL(local);
    const RegisteredKey *member = row->member;
    const Strings roles = roles_names(local, member ? member->roles : 0);
    Strings notes = {0};
    if (member && member->revoked > 0)
        VEC_PUSH(local, &notes,
                 pool_printf(local, "%s in entry %" PRIu64, state_of(member),
                             member->compromised > 0 ? member->compromised : member->revoked));
    if (row->kept && row->kept->has_private)
        VEC_PUSH(local, &notes,
                 same(row->kept->name, name_of(row))
                     ? "held here"
                     : pool_printf(local, "held here as %s", row->kept->name));
    if (row->kept && row->kept->is_locked)
        VEC_PUSH(local, &notes, "with a passphrase");
    out_part(out, member && member->revoked > 0 ? STYLE_BAD : STYLE_BOLD, "%-*s", width,
             name_of(row));
    out_part(out, STYLE_FAINT, "  %s", digest_short(local, id_of(row)));
    out_part(out, STYLE_PLAIN, "  %-*s", notes.count > 0 ? (int)strlen("examiner, gatekeeper") : 0,
             member ? strings_join(local, &roles, ", ") : "no role");
    out_line(out, STYLE_PLAIN, "%s%s", notes.count > 0 ? "  " : "",
             strings_join(local, &notes, ", "));
}

void keys_print(Out *out, const KeyRows *rows) {
    size_t width = 0;
    EACH (row, *rows)
        width = strlen(name_of(row)) > width ? strlen(name_of(row)) : width;
    EACH (row, *rows)
        print_row(out, (int)width, row);
    if (rows->count == 0)
        out_line(out, STYLE_PLAIN, "There is no key yet. The first approval makes two.");
}

static json_t *entry_json(uint64_t seq) {
    return seq > 0 ? json_count(seq) : json_null();
}

json_t *keys_json(const KeyRows *rows) {
    SCOPED_POOL(local);
    json_t *list = json_build("[]");
    EACH (row, *rows) {
        const RegisteredKey member = row->member ? *row->member : (RegisteredKey){0};
        const Strings roles = roles_names(local, member.roles);
        const bool is_held = row->kept && row->kept->has_private;
        json_push(list, json_build("{ss ss so ss so so ss? sb}", "name", name_of(row), "id",
                                   id_of(row)->text, "roles", json_strings(&roles), "state",
                                   state_of(row->member), "added", entry_json(member.added),
                                   "revoked", entry_json(member.revoked), "held_as",
                                   is_held ? row->kept->name : NULL, "passphrase",
                                   is_held && row->kept->is_locked));
    }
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
