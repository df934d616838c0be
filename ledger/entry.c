#include "ledger/entry.h"

#include "base/clock.h"
#include "base/terms.h"
#include "base/text.h"

#include <ctype.h>
#include <string.h>

/* No signature over an entry can pass for one over anything else, nor the reverse. */
static const char DOMAIN[] = "warrant-ledger-entry-v1\n";
static const char *const ROLE_NAMES[] = {"principal", "examiner", "gatekeeper", NULL};
enum { ENTRY_FIELDS = 9 };

/* A gatekeeper may sign what only tightens: a delivery, an incident. */
static const struct {
    const char *name;
    unsigned signers;
} TYPES[] = {
    [ENTRY_GENESIS] = {"genesis", ROLE_PRINCIPAL},
    [ENTRY_APPROVE] = {"approve", ROLE_PRINCIPAL},
    [ENTRY_VERIFY] = {"verify", ROLE_EXAMINER},
    [ENTRY_WARRANT] = {"warrant", ROLE_GATEKEEPER},
    [ENTRY_DENIAL] = {"denial", ROLE_GATEKEEPER},
    [ENTRY_OVERRIDDEN] = {"overridden", ROLE_GATEKEEPER},
    [ENTRY_OVERRIDE] = {"override", ROLE_PRINCIPAL},
    [ENTRY_REOPEN] = {"reopen", ROLE_PRINCIPAL},
    [ENTRY_DELIVER] = {"deliver", ROLE_PRINCIPAL | ROLE_GATEKEEPER},
    [ENTRY_INCIDENT] = {"incident", ROLE_PRINCIPAL | ROLE_GATEKEEPER},
    [ENTRY_CLOSE] = {"close", ROLE_PRINCIPAL},
    [ENTRY_RECOVER] = {"recover", ROLE_PRINCIPAL | ROLE_EXAMINER | ROLE_GATEKEEPER},
    [ENTRY_ACCEPT] = {"accept", ROLE_PRINCIPAL},
    [ENTRY_PRUNE] = {"prune", ROLE_PRINCIPAL | ROLE_GATEKEEPER},
};

const char *entry_type_name(EntryType type) {
    return TYPES[type].name;
}

static Buf signed_message(Pool *pool, json_t *unsigned_entry) {
    const Buf body = json_canonical(pool, json_incref(unsigned_entry));
    Buf message = buf_new(pool);
    buf_puts(&message, DOMAIN);
    buf_add(&message, body.data, body.size);
    return message;
}

Buf entry_format(Pool *pool, const Entry *entry, const Key *key) {
    SCOPED_POOL(local);
    json_t *value = json_build("{si so ss ss ss ss ss sO}", "v", 1, "seq", json_count(entry->seq),
                               "time", clock_format(local, entry->time), "type",
                               TYPES[entry->type].name, "actor", entry->actor, "key",
                               key_id(key)->text, "prev", entry->prev.text, "data", entry->data);
    const Buf message = signed_message(local, value);
    json_put(value, "sig", json_string(key_sign(local, key, &message)));
    return json_canonical(pool, value);
}

typedef struct {
    const char *start;
    const char *end;
} Span;

/* Takes `before`, then `width` characters, off the end of the span. */
static bool take_last(Span *span, const char *before, size_t width) {
    const size_t length = strlen(before);
    if ((size_t)(span->end - span->start) < length + width)
        return false;
    span->end -= length + width;
    return memcmp(span->end, before, length) == 0;
}

static bool take_type(Span *span, EntryType *type) {
    const char *quote = memrchr(span->start, '"', (size_t)(span->end - span->start));
    const size_t length = quote ? (size_t)(span->end - quote) - 1 : 0;
    for (size_t i = 0; quote && i < LENGTH(TYPES); i++)
        if (strlen(TYPES[i].name) == length && memcmp(TYPES[i].name, quote + 1, length) == 0) {
            *type = (EntryType)i;
            return take_last(span, "\",\"type\":\"", length);
        }
    return false;
}

static bool take_seq(Span *span, uint64_t *seq) {
    const char *digits = span->end;
    while (digits > span->start && isdigit((unsigned char)digits[-1]))
        digits--;
    const char *rest = NULL;
    return text_number(digits, JSON_MAX_INTEGER, seq, &rest) &&
           take_last(span, "\",\"seq\":", (size_t)(span->end - digits));
}

bool entry_skim(const char *bytes, size_t size, Line *line, Error *error) {
    static const char PREV[] = ",\"prev\":\"";
    Span span = {bytes, bytes + size};
    Line skimmed = {.bytes = bytes, .size = size};
    /* An unknown type may tighten a gate, so it cannot be passed over. */
    if (!take_last(&span, "\",\"v\":1}", 0) || !take_type(&span, &skimmed.type) ||
        !take_last(&span, "\",\"time\":\"", CLOCK_TEXT_LENGTH) ||
        !take_last(&span, ",\"sig\":\"", KEY_SIGNATURE_LENGTH) || !take_seq(&span, &skimmed.seq) ||
        !take_last(&span, PREV, DIGEST_LENGTH))
        return FAIL(error, "it was altered, or written by a newer warrant");
    skimmed.prev = span.end + strlen(PREV);
    *line = skimmed;
    return true;
}

bool entry_read(Pool *pool, const Line *line, const Roster *roster, Entry *entry, Error *error) {
    SCOPED_POOL(local);
    Entry read = {.seq = line->seq, .type = line->type};
    json_t *value = NULL;
    const char *time = NULL;
    const char *signature = NULL;
    if (!json_read_canonical(pool, line->bytes, line->size, &value, error))
        return false;
    read.data = json_object_get(value, "data");
    if (json_object_size(value) != ENTRY_FIELDS || !json_is_object(read.data) ||
        !json_get_text(value, "actor", &read.actor) || !json_get_digest(value, "key", &read.key) ||
        !json_get_digest(value, "prev", &read.prev) || !json_get_text(value, "sig", &signature) ||
        !json_get_text(value, "time", &time) || !clock_parse(time, &read.time))
        return FAIL(error, "its fields are not those of an entry");

    const Key *key = roster_find(roster, &read.key, TYPES[read.type].signers);
    if (!key)
        return FAIL(error, "its key has no role that may sign \"%s\"", TYPES[read.type].name);
    signature = pool_printf(local, "%s", signature);
    if (json_object_del(value, "sig") != 0)
        return FAIL(error, "it is not signed");
    const Buf message = signed_message(local, value);
    if (!key_verifies(key, &message, signature))
        return FAIL(error, "it was altered: its signature does not match");
    *entry = read;
    return true;
}

static json_t *member_json(const char *name, const Key *key, unsigned roles) {
    SCOPED_POOL(local);
    json_t *names = json_build("[]");
    for (unsigned i = 0; ROLE_NAMES[i]; i++)
        if (roles & (1U << i))
            json_push(names, json_string(ROLE_NAMES[i]));
    return json_build("{ss ss ss so}", "name", name, "id", key_id(key)->text, "public",
                      key_public_text(local, key), "roles", names);
}

json_t *roster_json(const Key *principal, const Key *machine) {
    return json_build("{s[oo]}", "keys", member_json(KEY_PRINCIPAL, principal, ROLE_PRINCIPAL),
                      member_json(KEY_MACHINE, machine, ROLE_EXAMINER | ROLE_GATEKEEPER));
}

static bool read_member(Pool *pool, const json_t *value, Member *member) {
    const char *public = NULL;
    Strings roles = {0};
    Digest id;
    if (!json_get_text(value, "public", &public) || !json_get_digest(value, "id", &id) ||
        !json_get_strings(pool, value, "roles", &roles))
        return false;
    *member = (Member){key_from_public_text(pool, public), 0};
    EACH (role, roles) {
        const int place = term_find(ROLE_NAMES, *role);
        if (place < 0)
            return false;
        member->roles |= 1U << place;
    }
    return member->key && digest_equal(key_id(member->key), &id);
}

bool roster_read(Pool *pool, const Line *first, Roster *roster, Error *error) {
    json_t *value = NULL;
    if (!json_read_canonical(pool, first->bytes, first->size, &value, error))
        return false;
    const json_t *keys = json_object_get(json_object_get(value, "data"), "keys");
    Roster read = {0};
    for (size_t i = 0; i < json_array_size(keys); i++) {
        Member member;
        if (!read_member(pool, json_array_get(keys, i), &member))
            return FAIL(error, "it was altered: a key that it names is malformed");
        VEC_PUSH(pool, &read, member);
    }
    *roster = read;
    return true;
}

const Key *roster_find(const Roster *roster, const Digest *id, unsigned roles) {
    EACH (member, *roster)
        if (digest_equal(key_id(member->key), id) && (member->roles & roles) != 0)
            return member->key;
    return NULL;
}
