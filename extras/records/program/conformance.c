#include "extras/records/program/conformance.h"

#include "base/common_types.h"
#include "base/ijson.h"
#include "extras/records/program/body.h"
#include "extras/records/program/signature.h"
#include "extras/records/program/verify.h"
#include "ledger/base64.h"

#define PROTOCOL "warrant_conformance"

typedef struct {
    json_t *input;
    json_t *operand;
    Buf bytes; /* what the operand spells, if it is base64 */
} Question;

static json_t *refusal(const char *why) {
    return json_build("{ss}", "error", why);
}

static const char *hex_of(Pool *pool, const Buf *bytes) {
    return digest_spell(pool, (const unsigned char *)bytes->data, bytes->size);
}

static json_t *answer_canon(Pool *pool, const Question *question) {
    Buf bytes = buf_new(pool);
    Digest id;
    Error error;
    if (!json_write_canonical(&bytes, question->operand, &error))
        return refusal(error.text);
    if (!body_identify(question->operand, &id, &error))
        return refusal(error.text);
    return json_build("{ss ss}", "canon_hex", hex_of(pool, &bytes), "warrant_id", digest_hex(&id));
}

static json_t *answer_validate(Pool *pool, const Question *question) {
    Problems problems = {.pool = pool};
    json_t *messages = json_build("[]");
    body_validate(question->operand, &problems);
    EACH (problem, problems.list)
        json_push(messages, json_string(problem->message));
    return json_build("{sb so}", "valid", problems.errors == 0, "errors", messages);
}

static json_t *answer_blob_hash(Pool *pool, const Question *question) {
    (void)pool;
    const Digest digest = digest_of(question->bytes.data, question->bytes.size);
    return json_build("{ss}", "hash", digest_hex(&digest));
}

static json_t *answer_sig_message(Pool *pool, const Question *question) {
    Buf message;
    if (!signature_message(pool, ijson_word(question->operand), &message))
        return refusal("an ID is 64 lowercase hex digits");
    return json_build("{ss}", "message_hex", hex_of(pool, &message));
}

static json_t *answer_verify_sig(Pool *pool, const Question *question) {
    (void)pool;
    const SignatureState state = signature_judge(ijson_word(question->operand), question->input);
    return json_build("{sb}", "valid", state == SIGNATURE_VALID);
}

static json_t *answer_parse(Pool *pool, const Question *question) {
    json_t *value = NULL;
    Error error;
    if (!ijson_parse(pool, question->bytes.data, question->bytes.size, &value, &error))
        return json_build("{sb ss}", "ok", false, "error", error.text);
    return json_build("{sb}", "ok", true);
}

static json_t *answer_verify_store(Pool *pool, const Question *question) {
    const StoreReport report = verify_store(pool, ijson_word(question->operand));
    if (!report.is_store)
        return refusal(report.problems.list.items[0].message);
    return json_build("{so so}", "errors", json_count(report.problems.errors), "warnings",
                      json_count(report.problems.warnings));
}

typedef struct {
    const char *name;
    const char *operand;
    json_t *(*answer)(Pool *pool, const Question *question);
} Class;

static const Class CLASSES[] = {
    {"canon", "body", answer_canon},
    {"validate", "body", answer_validate},
    {"blob-hash", "bytes_base64", answer_blob_hash},
    {"sig-message", "warrant_id", answer_sig_message},
    {"verify-sig", "warrant_id", answer_verify_sig},
    {"parse", "bytes_base64", answer_parse},
    {"verify-store", "store_path", answer_verify_store},
};

static json_t *capabilities(void) {
    json_t *names = json_build("[]");
    for (size_t i = 0; i < LENGTH(CLASSES); i++)
        json_push(names, json_string(CLASSES[i].name));

    json_t *object = json_build("{}");
    json_put(object, "name", json_string("warrant records"));
    json_put(object, "version", json_string(WARRANT_VERSION));
    json_put(object, "grade", json_string("base"));
    json_put(object, "classes", names);
    return object;
}

/* NULL if the request is beyond the base grade. */
static const Class *find_class(const char *name, const json_t *input) {
    if (json_object_get(input, "grade") && !same(ijson_member(input, "grade"), "base"))
        return NULL;
    for (size_t i = 0; i < LENGTH(CLASSES); i++)
        if (same(name, CLASSES[i].name))
            return &CLASSES[i];
    return NULL;
}

static bool read_bytes(Pool *pool, const json_t *text, Buf *bytes) {
    *bytes = buf_new(pool);
    if (!json_is_string(text))
        return false;
    if (json_string_length(text) == 0)
        return true;
    return base64_decode(pool, ijson_word(text), bytes);
}

static bool read_question(Pool *pool, const Class *class, json_t *input, Question *question) {
    *question = (Question){.input = input, .operand = json_object_get(input, class->operand)};
    if (!question->operand)
        return false;
    if (same(class->operand, "bytes_base64"))
        return read_bytes(pool, question->operand, &question->bytes);
    return true;
}

static bool answer(const Class *class, json_t *input, json_t *response, Error *error) {
    SCOPED_POOL(local);
    Question question;
    if (!read_question(local, class, input, &question))
        return FAIL(error, "the request's input.%s is missing or malformed", class->operand);
    json_put(response, "output", class->answer(local, &question));
    return true;
}

bool conformance_answer(Pool *pool, const Buf *request, json_t **response, Error *error) {
    json_t *asked = NULL;
    if (!ijson_parse(pool, request->data, request->size, &asked, error))
        return FAIL_WITHIN(error, "the request");
    json_t *id = json_object_get(asked, "id");
    json_t *input = json_object_get(asked, "input");
    const char *name = ijson_member(asked, "class");
    const bool is_our_protocol = same(ijson_member(asked, PROTOCOL), "1");
    const bool is_complete = json_is_string(id) && *name != '\0' && json_is_object(input);
    if (!is_our_protocol || !is_complete)
        return FAIL(error, "a request has \"" PROTOCOL "\": \"1\", an id, a class and an input");

    *response = json_own(pool, json_build("{ss sO}", PROTOCOL, "1", "id", id));
    const Class *class = find_class(name, input);
    if (class)
        return answer(class, input, *response, error);
    if (same(name, "capabilities"))
        json_put(*response, "output", capabilities());
    else
        json_put(*response, "unsupported", json_string("only the base grade is implemented"));
    return true;
}
