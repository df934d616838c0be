#include "ledger/entry.h"

#include "base/clock.h"
#include "base/common_types.h"
#include "base/text.h"

#include <ctype.h>
#include <string.h>

/* Signed before each entry, so that an entry's signature cannot pass for that of anything else. */
static const char DOMAIN[] = "warrant-ledger-entry-v1\n";
static const char SIG[] = ",\"sig\":\"";
enum { ENTRY_FIELDS = 9 };

/* Who may sign each type. A gatekeeper may sign a delivery or an incident, since those only make
 * gates stricter. */
static const struct {
    const char *name;
    unsigned signers;
    ExtraId extra;
} TYPES[ENTRY_TYPE_COUNT] = {
    [ENTRY_GENESIS] = {"genesis", ROLE_PRINCIPAL, EXTRA_NONE},
    [ENTRY_APPROVE] = {"approve", ROLE_PRINCIPAL, EXTRA_NONE},
    [ENTRY_VERIFY] = {"verify", ROLE_EXAMINER, EXTRA_NONE},
    [ENTRY_WARRANT] = {"warrant", ROLE_GATEKEEPER, EXTRA_NONE},
    [ENTRY_DENIAL] = {"denial", ROLE_GATEKEEPER, EXTRA_NONE},
    [ENTRY_OVERRIDDEN] = {"overridden", ROLE_GATEKEEPER, EXTRA_NONE},
    [ENTRY_OVERRIDE] = {"override", ROLE_PRINCIPAL, EXTRA_NONE},
    [ENTRY_REOPEN] = {"reopen", ROLE_PRINCIPAL, EXTRA_NONE},
    [ENTRY_DELIVER] = {"deliver", ROLE_PRINCIPAL | ROLE_GATEKEEPER, EXTRA_NONE},
    [ENTRY_INCIDENT] = {"incident", ROLE_PRINCIPAL | ROLE_GATEKEEPER, EXTRA_NONE},
    [ENTRY_CLOSE] = {"close", ROLE_PRINCIPAL, EXTRA_NONE},
    [ENTRY_RECOVER] = {"recover", ROLE_ANY, EXTRA_NONE},
    [ENTRY_ACCEPT] = {"accept", ROLE_PRINCIPAL, EXTRA_NONE},
    [ENTRY_PRUNE] = {"prune", ROLE_PRINCIPAL | ROLE_GATEKEEPER, EXTRA_NONE},
    [ENTRY_ADD_KEY] = {"add_key", ROLE_PRINCIPAL, EXTRA_NONE},
    [ENTRY_REVOKE_KEY] = {"revoke_key", ROLE_PRINCIPAL, EXTRA_NONE},
    [ENTRY_REVOKE] = {"revoke", ROLE_PRINCIPAL, EXTRA_NONE},
    [ENTRY_REINSTATE] = {"reinstate", ROLE_PRINCIPAL, EXTRA_NONE},
    [ENTRY_ATTEMPT] = {"attempt", ROLE_EXAMINER, EXTRA_NONE},
    [ENTRY_RESET] = {"reset", ROLE_PRINCIPAL, EXTRA_NONE},
    [ENTRY_BUILD] = {"build", ROLE_EXAMINER, EXTRA_NONE},
    [ENTRY_FINISH] = {"finish", ROLE_EXAMINER, EXTRA_NONE},
    [ENTRY_CALL] = {"call", ROLE_EXAMINER, EXTRA_NONE},
    [ENTRY_VIOLATION] = {"violation", ROLE_EXAMINER, EXTRA_CONTRACTS},
    [ENTRY_QUESTION] = {"question", ROLE_EXAMINER, EXTRA_NONE},
    [ENTRY_CONTROLS] = {"controls", ROLE_EXAMINER, EXTRA_NONE},
    [ENTRY_MUTATION] = {"mutation", ROLE_EXAMINER, EXTRA_MUTATION},
    [ENTRY_DEPLOY] = {"deploy", ROLE_GATEKEEPER, EXTRA_NONE},
    [ENTRY_SIGNOFF] = {"signoff", ROLE_PRINCIPAL, EXTRA_NONE},
    [ENTRY_CREDIT] = {"credit", ROLE_PRINCIPAL, EXTRA_OUTCOMES},
    [ENTRY_OUTCOME] = {"outcome", ROLE_GATEKEEPER, EXTRA_OUTCOMES},
    [ENTRY_PIN] = {"pin", ROLE_PRINCIPAL, EXTRA_NONE},
};

const char *entry_type_name(EntryType type) {
    return TYPES[type].name;
}

ExtraId entry_type_extra(EntryType type) {
    return TYPES[type].extra;
}

bool entry_require_extra(EntryType type, Error *error) {
    if (extra_is_built(TYPES[type].extra))
        return true;
    SCOPED_POOL(local);
    const char *user = pool_printf(local, "the ledger's entry of the type %s", TYPES[type].name);
    return extra_require(TYPES[type].extra, user, error);
}

bool entry_is_decision(EntryType type) {
    return type == ENTRY_WARRANT || type == ENTRY_DENIAL || type == ENTRY_OVERRIDDEN;
}

bool entry_concerns_keys(EntryType type) {
    return type == ENTRY_GENESIS || type == ENTRY_ADD_KEY || type == ENTRY_REVOKE_KEY;
}

Buf entry_format(Pool *pool, const Entry *entry, const Key *key) {
    SCOPED_POOL(local);
    json_t *value = json_build("{si so ss ss ss ss ss sO}", "v", 1, "seq", json_count(entry->seq),
                               "time", clock_format(local, entry->time), "type",
                               TYPES[entry->type].name, "actor", entry->actor, "key",
                               key_id(key)->text, "prev", entry->prev.text, "data", entry->data);
    /* The signature covers the canonical form of the entry without "sig". */
    const Buf body = json_canonical(local, json_incref(value));
    Buf message = buf_new(local);
    buf_puts(&message, DOMAIN);
    buf_add(&message, body.data, body.size);
    json_put(value, "sig", json_string(key_sign(local, key, &message)));
    return json_canonical(pool, value);
}

typedef struct {
    const char *start;
    const char *end;
} Span;

/* Takes `width` characters, and the text `before` that must precede them, off the span's end. */
static bool take_last(Span *span, const char *before, size_t width) {
    const size_t length = strlen(before);
    if ((size_t)(span->end - span->start) < length + width)
        return false;
    span->end -= length + width;
    return memcmp(span->end, before, length) == 0;
}

static bool take_type(Span *span, EntryType *type) {
    const char *quote = memrchr(span->start, '"', (size_t)(span->end - span->start));
    if (!quote)
        return false;
    const size_t length = (size_t)(span->end - quote) - 1;
    for (size_t i = 0; i < LENGTH(TYPES); i++)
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
    if (!text_number(digits, JSON_MAX_INTEGER, seq, &rest))
        return false;
    return take_last(span, "\",\"seq\":", (size_t)(span->end - digits));
}

static bool take_digest(Span *span, const char *before, Digest *digest) {
    if (!take_last(span, before, DIGEST_LENGTH))
        return false;
    memcpy(digest->text, span->end + strlen(before), DIGEST_LENGTH);
    digest->text[DIGEST_LENGTH] = '\0';
    return true;
}

/* Reads the members that follow "data", from the last one backwards. A line ends like this:
 *
 *     ,"key":"...","prev":"...","seq":7,"sig":"...","time":"...","type":"verify","v":1} */
static bool skim_end(Span span, Line *line) {
    if (!take_last(&span, "\",\"v\":1}", 0))
        return false;

    /* An unknown type may tighten a gate, so it is refused rather than passed over. */
    if (!take_type(&span, &line->type))
        return false;
    if (!take_last(&span, "\",\"time\":\"", CLOCK_TEXT_LENGTH))
        return false;
    if (!take_last(&span, SIG, KEY_SIGNATURE_LENGTH))
        return false;
    line->signature = (size_t)(span.end - span.start);
    if (!take_seq(&span, &line->seq))
        return false;
    if (!take_digest(&span, "\",\"prev\":\"", &line->prev))
        return false;
    return take_digest(&span, ",\"key\":\"", &line->key);
}

bool entry_skim(const char *bytes, size_t size, Line *line, Error *error) {
    Line skimmed = {.bytes = bytes, .size = size};
    if (!skim_end((Span){bytes, bytes + size}, &skimmed))
        return FAIL(error, "it was altered, or written by a newer warrant");
    *line = skimmed;
    return true;
}

static bool read_fields(const json_t *value, Entry *entry) {
    const char *time = NULL;
    entry->data = json_object_get(value, "data");
    if (json_object_size(value) != ENTRY_FIELDS || !json_is_object(entry->data))
        return false;
    if (!json_get_text(value, "actor", &entry->actor))
        return false;
    if (!json_get_digest(value, "key", &entry->key))
        return false;
    if (!json_get_digest(value, "prev", &entry->prev))
        return false;
    if (!json_get_text(value, "time", &time))
        return false;
    return clock_parse(time, &entry->time);
}

bool entry_parse(Pool *pool, const Line *line, Entry *entry, Error *error) {
    Entry read = {.seq = line->seq, .type = line->type};
    json_t *value = NULL;
    if (!json_read_canonical(pool, line->bytes, line->size, &value, error))
        return false;
    if (!read_fields(value, &read))
        return FAIL(error, "its fields are not those of an entry");
    *entry = read;
    return true;
}

bool entry_check_signature(const Line *line, const KeyRegistry *registry, Error *error) {
    SCOPED_POOL(local);
    const Key *key = key_registry_find(registry, &line->key, TYPES[line->type].signers, line->seq);

    if (!key)
        return FAIL(error, "its key has no role that may sign \"%s\", or was revoked",
                    TYPES[line->type].name);

    /* A canonical line without its "sig" member is the canonical form of the other members. So the
     * signed bytes can be cut out of the line, without parsing it. */
    const char *signature = line->bytes + line->signature + strlen(SIG);
    const char *rest = signature + KEY_SIGNATURE_LENGTH + 1;
    Buf message = buf_new(local);
    buf_puts(&message, DOMAIN);
    buf_add(&message, line->bytes, line->signature);
    buf_add(&message, rest, (size_t)(line->bytes + line->size - rest));
    if (!key_verifies(key, &message, pool_copy(local, signature, KEY_SIGNATURE_LENGTH)))
        return FAIL(error, "it was altered: its signature does not match");
    return true;
}

bool entry_read(Pool *pool, const Line *line, const KeyRegistry *registry, Entry *entry,
                Error *error) {
    if (!entry_check_signature(line, registry, error))
        return false;
    return entry_parse(pool, line, entry, error);
}

bool entry_enrol(Pool *pool, const Line *line, KeyRegistry *registry, Error *error) {
    SCOPED_POOL(local);
    Entry entry = {0};

    if ((line->seq == 1) != (line->type == ENTRY_GENESIS))
        return FAIL(error, "a ledger is founded by its first entry, and by no other");
    if (entry_concerns_keys(line->type)) {
        /* The size is limited because this parses a line before its signature is checked. */
        if (line->size > MIB)
            return FAIL(error, "it is longer than any entry about keys");
        if (!entry_parse(local, line, &entry, error))
            return false;
    }

    /* The first entry is signed by a key that it names itself, so its keys are added first. */
    const json_t *founders = line->seq == 1 ? json_object_get(entry.data, "keys") : NULL;
    for (size_t i = 0; i < json_array_size(founders); i++)
        if (!key_registry_add(pool, registry, json_array_get(founders, i), 1, &line->key, error))
            return false;

    /* Any later entry is checked against the keys as they were before it, and only then applied. */
    if (!entry_check_signature(line, registry, error))
        return false;
    EACH (member, *registry)
        if (member->roles == ROLE_PRINCIPAL && digest_equal(key_id(member->key), &line->key))
            member->has_signed = true;
    if (line->type == ENTRY_ADD_KEY)
        return key_registry_add(pool, registry, entry.data, line->seq, &line->key, error);
    if (line->type == ENTRY_REVOKE_KEY)
        return key_registry_revoke(registry, entry.data, line->seq, error);
    return true;
}

bool line_mentions(const Line *line, const Digest *digest) {
    return memmem(line->bytes, line->size, digest->text, DIGEST_LENGTH) != NULL;
}

Line line_keep(Pool *pool, const Line *line) {
    Line kept = *line;
    kept.bytes = pool_copy(pool, line->bytes, line->size);
    return kept;
}
