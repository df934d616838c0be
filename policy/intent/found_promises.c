#include "policy/intent/found_promises.h"

#include "base/common_types.h"
#include "base/digest.h"
#include "base/map.h"
#include "policy/intent/label.h"

#include <ctype.h>
#include <string.h>

enum { HASH_LENGTH = 8, LONGEST_ID = 64, LONGEST_SPEC = 30 };

static const char *short_hash(Pool *pool, const char *text) {
    const Digest digest = digest_of(text, strlen(text));
    return pool_copy(pool, digest_hex(&digest), HASH_LENGTH);
}

/* `start`, a hyphen and a short hash of `whole`. `start` is cut so that all fits in `most`
 * bytes. */
static const char *with_hash(Pool *pool, const char *start, const char *whole, size_t most) {
    size_t length = strnlen(start, most - HASH_LENGTH - 1);
    while (length > 0 && !isalnum((unsigned char)start[length - 1]))
        length--;
    return pool_printf(pool, "%.*s-%s", (int)length, start, short_hash(pool, whole));
}

const char *found_id_of_sentence(Pool *pool, const char *sentence) {
    return with_hash(pool, "R", sentence, LONGEST_ID);
}

/* Whether the name loses only harmless punctuation when it becomes an ID. Other signs can reverse a
 * meaning, as in "x < 0", "C++" and "-1", so the ID of such a name gets a hash. */
static bool is_plain_name(const char *name) {
    for (const char *at = name; *at; at++) {
        const bool starts_word = at == name || at[-1] == ' ';
        const bool is_minus = *at == '-' && starts_word && isdigit((unsigned char)at[1]);
        if (is_minus || (!isalnum((unsigned char)*at) && !strchr(" -_.,:;'\"`()/", *at)))
            return false;
    }
    return true;
}

static const char *id_of_name(Pool *pool, const char *name, size_t most) {
    Buf id = buf_new(pool);
    for (const char *at = name; *at; at++) {
        if (!isalnum((unsigned char)*at))
            continue;
        if (id.size > 0 && !isalnum((unsigned char)at[-1]))
            buf_puts(&id, "-");
        buf_printf(&id, "%c", tolower((unsigned char)*at));
    }
    if (id.size == 0)
        return found_id_of_sentence(pool, name);
    if (id.size > most || !is_plain_name(name))
        return with_hash(pool, id.data, name, most);
    return id.data;
}

Found found_named(Pool *pool, const char *name, const char *words) {
    Found found = {.context = "", .section = ""};
    const Label label = label_read(pool, name);
    const bool is_spelt_as_id = label.spelling == SPELLING_OPEN || label.spelling == SPELLING_ID;
    const bool is_set_off =
        label.form >= LABEL_SET_OFF || (label.form > LABEL_JOINT && label.is_usual);
    found.is_derived = !is_spelt_as_id || !is_set_off || label.look_alike != 0;
    if (!found.is_derived) {
        found.id = label.id;
        name = label.rest + strspn(label.rest, " ");
    } else if (name[0] != '\0') {
        found.id = id_of_name(pool, name, LONGEST_ID);
    } else {
        found.id = found_id_of_sentence(pool, words);
    }
    const bool has_both = name[0] != '\0' && words[0] != '\0';
    found.text = pool_printf(pool, "%s%s%s", name, has_both ? ": " : "", words);
    return found;
}

void found_qualify(Pool *pool, Found *found, const char *spec) {
    found->id = pool_printf(pool, "%s.%s", id_of_name(pool, spec, LONGEST_SPEC), found->id);
    if (!is_identifier(found->id))
        found->id = with_hash(pool, found->id, found->id, LONGEST_ID);
}

/* The ID together with its spec's path, since "api/auth" and "web/auth" give their requirements the
 * same IDs. */
static const char *full_name(Pool *pool, const Found *found) {
    return pool_printf(pool, "%s\n%s", found->subject, found->id);
}

/* Drops each requirement that an OpenSpec change restates under "MODIFIED Requirements". */
static Founds without_replaced(Pool *pool, const Founds *all) {
    SCOPED_POOL(local);
    Map replaced = {0};
    Founds kept = {0};
    EACH (found, *all)
        if (found->replaces)
            (void)map_add(local, &replaced, full_name(local, found));
    EACH (found, *all)
        if (found->replaces || !map_get(&replaced, full_name(local, found)))
            VEC_PUSH(pool, &kept, *found);
    return kept;
}

static const char *all_words(Pool *pool, const Found *found) {
    return pool_printf(pool, "%s\n%s\n%s", found->id, found->context, found->text);
}

/* Drops a promise with a derived ID that repeats another word for word and in the same context. */
static Founds without_repeats(Pool *pool, const Founds *all) {
    SCOPED_POOL(local);
    Map seen = {0};
    Founds kept = {0};
    EACH (found, *all)
        if (!found->is_derived || map_add(local, &seen, all_words(local, found)))
            VEC_PUSH(pool, &kept, *found);
    return kept;
}

/* Adds a hash to every derived ID that several promises share. If the first kept the plain ID, the
 * promises' order would decide which of them a check covers. */
static void tell_apart(Pool *pool, Founds *all) {
    SCOPED_POOL(local);
    Map seen = {0};
    Map shared = {0};
    EACH (found, *all)
        if (!map_add(local, &seen, found->id))
            (void)map_add(local, &shared, found->id);
    EACH (found, *all)
        if (found->is_derived && map_get(&shared, found->id))
            found->id = with_hash(pool, found->id, all_words(local, found), LONGEST_ID);
}

bool found_settle(Pool *pool, Founds *all, Error *error) {
    SCOPED_POOL(local);
    Map by_id = {0};
    const Founds current = without_replaced(local, all);
    *all = without_repeats(pool, &current);
    tell_apart(pool, all);
    EACH (found, *all) {
        const Found *earlier = map_get(&by_id, found->id);
        if (earlier)
            return FAIL(error, "%s:%zu: the ID %s is already used at %s:%zu", found->file,
                        found->line, found->id, earlier->file, earlier->line);
        map_put(local, &by_id, found->id, found);
    }
    return true;
}
