#include "extras/records/program/body.h"

#include "base/common_types.h"
#include "base/ijson.h"

enum { LONGEST_NOTE = 200 }; /* in code points */

static bool is_among(const json_t *value, const char *const *words) {
    return term_find(words, ijson_word(value)) >= 0;
}

static bool has_only(json_t *object, const char *const *keys) {
    size_t known = 0;
    for (const char *const *key = keys; *key; key++)
        known += json_object_get(object, *key) != NULL;
    return json_is_object(object) && known == json_object_size(object);
}

static bool is_hash(json_t *value) {
    return ijson_is_hash(ijson_word(value));
}

static bool is_hashes(json_t *list) {
    for (size_t i = 0; i < json_array_size(list); i++)
        if (!is_hash(json_array_get(list, i)))
            return false;
    return json_is_array(list);
}

static bool is_some_hashes(json_t *list) {
    return json_array_size(list) > 0 && is_hashes(list);
}

static bool is_version(json_t *value) {
    return is_among(value, (const char *const[]){"0.1", "0.2", NULL});
}

static bool is_decision(json_t *value) {
    return is_among(value, (const char *const[]){"propose", "accept", "reject", "supersede", NULL});
}

static bool is_subject(json_t *value) {
    return has_only(value, (const char *const[]){"hash", "note", NULL}) &&
           json_object_get(value, "hash");
}

static bool is_actor(json_t *value) {
    return json_object_size(value) == 1 && json_string_length(json_object_get(value, "id")) > 0;
}

static bool is_list(json_t *value) {
    return json_is_array(value);
}

static bool is_time(json_t *value) {
    return json_is_integer(value) && json_integer_value(value) >= 0 &&
           json_integer_value(value) <= (json_int_t)JSON_MAX_INTEGER;
}

static bool is_note(const json_t *value) {
    const char *text = json_string_value(value);
    size_t characters = 0;
    if (!text)
        return false;
    /* Every byte of UTF-8 but a continuation byte starts a character. */
    for (size_t i = 0; i < json_string_length(value); i++)
        characters += ((unsigned char)text[i] & 0xc0) != 0x80;
    return characters <= LONGEST_NOTE;
}

static const struct {
    const char *name;
    bool (*fits)(json_t *value);
    const char *demand;
} FIELDS[] = {
    {"warrant", is_version, "0.1 or 0.2, as a string"},
    {"decision", is_decision, "propose, accept, reject or supersede"},
    {"subject", is_subject, "an object with a hash, and at most a note besides"},
    {"under", is_some_hashes, "a list of one hash or more"},
    {"because", is_list, "a list"},
    {"evidence", is_hashes, "a list of hashes"},
    {"actor", is_actor, "an object with only an id, which is not empty"},
    {"prior", is_hashes, "a list of records' IDs"},
    {"ts", is_time, "an integer from 0 to 2^53 - 1"},
};

static bool is_field(const char *key) {
    for (size_t i = 0; i < LENGTH(FIELDS); i++)
        if (same(key, FIELDS[i].name))
            return true;
    return false;
}

static bool check_field_names(json_t *body, Problems *problems) {
    const size_t before = problems->errors;
    for (void *at = json_object_iter(body); at; at = json_object_iter_next(body, at))
        if (!is_field(json_object_iter_key(at)))
            problems_add(problems, LEVEL_ERROR, "the body has the unknown field %.40s",
                         json_object_iter_key(at));
    for (size_t i = 0; i < LENGTH(FIELDS); i++)
        if (!json_object_get(body, FIELDS[i].name))
            problems_add(problems, LEVEL_ERROR, "the body lacks the field %s", FIELDS[i].name);
    return problems->errors == before;
}

static void check_subject(json_t *subject, Problems *problems) {
    const json_t *note = json_object_get(subject, "note");
    if (!is_hash(json_object_get(subject, "hash")))
        problems_add(problems, LEVEL_ERROR, "subject.hash must be a hash");
    if (note && !is_note(note))
        problems_add(problems, LEVEL_ERROR, "subject.note must be a text of at most %d characters",
                     LONGEST_NOTE);
}

static void demand(bool holds, size_t place, const char *what, Problems *problems) {
    if (!holds)
        problems_add(problems, LEVEL_ERROR, "because[%zu] must have %s", place, what);
}

static void check_cited_check(json_t *reason, size_t place, bool admits_ski, Problems *problems) {
    static const char *const VERDICTS[] = {"pass", "fail", NULL};
    const char *runtime = ijson_member(reason, "runtime");
    const bool is_known_runtime =
        same(runtime, "cmd@v1") || (admits_ski && same(runtime, "ski@v1"));
    json_t *transcript = json_object_get(reason, "transcript");
    demand(is_hash(json_object_get(reason, "check")), place, "a hash as its check", problems);
    demand(is_known_runtime, place, "the runtime cmd@v1, or from version 0.2 ski@v1", problems);
    demand(is_among(json_object_get(reason, "verdict"), VERDICTS), place,
           "the verdict pass or fail", problems);
    demand(!transcript || is_hash(transcript), place, "a hash as its transcript", problems);
}

static void check_reason(json_t *reason, size_t place, bool admits_ski, Problems *problems) {
    static const char *const MEMBERS[] = {"kind",    "check",      "runtime",
                                          "verdict", "transcript", NULL};
    const char *kind = ijson_member(reason, "kind");
    if (same(kind, "prose")) {
        const bool is_only_text =
            json_object_size(reason) == 2 && json_is_string(json_object_get(reason, "text"));
        demand(is_only_text, place, "a text, and nothing more", problems);
    } else if (same(kind, "check") && has_only(reason, MEMBERS)) {
        check_cited_check(reason, place, admits_ski, problems);
    } else {
        demand(false, place, "the kind prose or check, and only that kind's fields", problems);
    }
}

void body_validate(json_t *body, Problems *problems) {
    if (!json_is_object(body)) {
        problems_add(problems, LEVEL_ERROR, "the body must be an object");
        return;
    }
    if (!check_field_names(body, problems))
        return;
    for (size_t i = 0; i < LENGTH(FIELDS); i++)
        if (!FIELDS[i].fits(json_object_get(body, FIELDS[i].name)))
            problems_add(problems, LEVEL_ERROR, "%s must be %s", FIELDS[i].name, FIELDS[i].demand);
    if (is_subject(json_object_get(body, "subject")))
        check_subject(json_object_get(body, "subject"), problems);

    const json_t *reasons = json_object_get(body, "because");
    const char *decision = ijson_member(body, "decision");
    const bool admits_ski = !same(ijson_member(body, "warrant"), "0.1");
    for (size_t i = 0; i < json_array_size(reasons); i++)
        check_reason(json_array_get(reasons, i), i, admits_ski, problems);
    if (json_array_size(reasons) == 0 && (same(decision, "reject") || same(decision, "supersede")))
        problems_add(problems, LEVEL_ERROR, "a %s must have a reason", decision);
}

bool body_identify(json_t *body, Digest *id, Error *error) {
    SCOPED_POOL(local);
    Buf bytes = buf_new(local);
    if (!json_write_canonical(&bytes, body, error))
        return false;
    *id = digest_of(bytes.data, bytes.size);
    return true;
}
