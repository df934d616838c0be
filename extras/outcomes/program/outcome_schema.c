#include "extras/outcomes/program/outcome_schema.h"

#include "base/common_types.h"
#include "base/ijson.h"
#include "extras/outcomes/lib/outcome_entry.h"

typedef enum {
    FORM_ANY,
    FORM_TEXT,
    FORM_NAME,
    FORM_LABEL,
    FORM_CHOICE,
    FORM_FLAG,
    FORM_FRACTION,
    FORM_TEXTS,
    FORM_OBJECT,
    FORM_OBJECTS,
} Form;

static const char *const FORM_WORDS[] = {
    [FORM_ANY] = "a value",
    [FORM_TEXT] = "a string",
    [FORM_NAME] = "a string that is not empty and has no NUL",
    [FORM_LABEL] = "a string with no NUL",
    [FORM_CHOICE] = "a value that version 0 allows",
    [FORM_FLAG] = "true or false",
    [FORM_FRACTION] = "a number from 0 to 1",
    [FORM_TEXTS] = "a list of strings",
    [FORM_OBJECT] = "an object",
    [FORM_OBJECTS] = "a list of one or more objects",
};

typedef enum { MAY, MUST } Need;

/* Each table of them ends with a NULL key. */
typedef struct Field {
    const char *key;
    Need need;
    Form form;
    const struct Field *fields;
    const char *const *choices;
} Field;

static const char *const VERSIONS[] = {"0", NULL};
static const char *const CLAIM_SOURCES[] = {"self-report", NULL};
static const char *const METHODS[] = {"world-state-probe", "post-condition", "judge", "none", NULL};
static const char *const MATCHES[] = {"match", "mismatch", "absent", "inconclusive", NULL};

static const Field PARTY[] = {
    {"id", MUST, .form = FORM_NAME},
    {"name", MAY, .form = FORM_LABEL},
    {"key_id", MAY, .form = FORM_TEXT},
    {0},
};
static const Field CONTEXT[] = {
    {"domain", MUST, .form = FORM_LABEL},
    {"capability", MAY, .form = FORM_TEXT},
    {"tags", MAY, .form = FORM_TEXTS},
    {0},
};
static const Field INTENT[] = {
    {"description", MUST, .form = FORM_TEXT},
    {"parameters", MAY, .form = FORM_OBJECT},
    {"success_criteria", MAY, .form = FORM_TEXTS},
    {0},
};
static const Field CLAIM[] = {
    {"status", MUST, .form = FORM_TEXT},
    {"summary", MAY, .form = FORM_TEXT},
    {"asserted_facts", MAY, .form = FORM_OBJECT},
    {"source", MUST, FORM_CHOICE, .choices = CLAIM_SOURCES},
    {0},
};
static const Field EVIDENCE[] = {
    {"source", MUST, .form = FORM_TEXT},
    {"independent", MUST, .form = FORM_FLAG},
    {"probe", MAY, .form = FORM_TEXT},
    {"observed", MUST, .form = FORM_ANY},
    {"match", MUST, FORM_CHOICE, .choices = MATCHES},
    {0},
};
static const Field VERIFICATION[] = {
    {"method", MUST, FORM_CHOICE, .choices = METHODS},
    {"checked_at", MUST, .form = FORM_TEXT},
    {"verifier_note", MAY, .form = FORM_TEXT},
    {"evidence", MUST, FORM_OBJECTS, .fields = EVIDENCE},
    {0},
};
static const Field VERDICT[] = {
    {"value", MUST, FORM_CHOICE, .choices = OUTCOME_NAMES},
    {"confidence", MAY, .form = FORM_FRACTION},
    {"reasoning", MUST, .form = FORM_TEXT},
    {"evaluator", MAY, .form = FORM_TEXT},
    {0},
};
static const Field SIGNATURE[] = {
    {"alg", MUST, .form = FORM_TEXT},
    {"key_id", MUST, .form = FORM_TEXT},
    {"value", MUST, .form = FORM_TEXT},
    {0},
};
static const Field DOCUMENT[] = {
    {"warrant_version", MUST, FORM_CHOICE, .choices = VERSIONS},
    {"warrant_id", MUST, .form = FORM_NAME},
    {"issued_at", MUST, .form = FORM_NAME},
    {"issuer", MUST, FORM_OBJECT, .fields = PARTY},
    {"subject", MUST, FORM_OBJECT, .fields = PARTY},
    {"caller", MAY, FORM_OBJECT, .fields = PARTY},
    {"task_context", MUST, FORM_OBJECT, .fields = CONTEXT},
    {"intent", MUST, FORM_OBJECT, .fields = INTENT},
    {"claimed_outcome", MUST, FORM_OBJECT, .fields = CLAIM},
    {"verification", MUST, FORM_OBJECT, .fields = VERIFICATION},
    {"verdict", MUST, FORM_OBJECT, .fields = VERDICT},
    {"body", MAY, .form = FORM_OBJECT},
    {"nonce", MAY, .form = FORM_TEXT},
    {"signature", MAY, FORM_OBJECT, .fields = SIGNATURE},
    {0},
};

static bool is_list_of(const json_t *list, json_type type) {
    for (size_t i = 0; i < json_array_size(list); i++)
        if (json_typeof(json_array_get(list, i)) != type)
            return false;
    return json_is_array(list);
}

static bool has_form(const json_t *value, const Field *field) {
    switch (field->form) {
    case FORM_ANY:
        return true;
    case FORM_TEXT:
        return json_is_string(value);
    case FORM_NAME:
        return *ijson_word(value) != '\0';
    case FORM_LABEL:
        return json_is_string(value) && (*ijson_word(value) || json_string_length(value) == 0);
    case FORM_CHOICE:
        return term_find(field->choices, ijson_word(value)) >= 0;
    case FORM_FLAG:
        return json_is_boolean(value);
    case FORM_FRACTION:
        return json_is_number(value) && json_number_value(value) >= 0 &&
               json_number_value(value) <= 1;
    case FORM_TEXTS:
        return is_list_of(value, JSON_STRING);
    case FORM_OBJECT:
        return json_is_object(value);
    case FORM_OBJECTS:
        return is_list_of(value, JSON_OBJECT) && json_array_size(value) > 0;
    }
    return false;
}

static bool check_fields(const json_t *object, const Field *fields, const char *place,
                         Error *error) {
    SCOPED_POOL(local);
    for (const Field *field = fields; field && field->key; field++) {
        const json_t *value = json_object_get(object, field->key);
        const char *name = pool_printf(local, "%s%s", place, field->key);
        if (!value && field->need == MUST)
            return FAIL(error, "it lacks %s", name);
        if (value && !has_form(value, field))
            return FAIL(error, "%s is not %s", name, FORM_WORDS[field->form]);
        if (json_is_object(value) &&
            !check_fields(value, field->fields, pool_printf(local, "%s.", name), error))
            return false;
        for (size_t i = 0; field->fields && i < json_array_size(value); i++)
            if (!check_fields(json_array_get(value, i), field->fields,
                              pool_printf(local, "%s[%zu].", name, i), error))
                return false;
    }
    return true;
}

bool outcome_schema_check(const json_t *document, Error *error) {
    if (!json_is_object(document))
        return FAIL(error, "it is not a JSON object");
    return check_fields(document, DOCUMENT, "", error);
}
