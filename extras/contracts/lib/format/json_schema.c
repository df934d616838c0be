#include "extras/contracts/lib/format/json_schema.h"

#include "extras/contracts/lib/format/regex.h"

#include <string.h>

/* References let a small schema ask for endless work. */
enum { MOST_FAULTS = 10, MOST_STEPS = 5000000, DEEPEST = 256 };
/* How many bytes or items that are only looked at count as one step. */
enum { CHEAP = 32 };

typedef struct {
    Pool *pool;
    json_t *root;
    Strings faults;
    size_t steps;
    size_t depth;
    bool gave_up;
} Walk;

/* The way to a value, from its end. It is spelled out only for a fault. */
typedef struct Trail {
    const struct Trail *parent;
    const char *name; /* NULL in an array */
    size_t index;
} Trail;

/* One keyword of a schema, put to one value. */
struct Trial {
    Walk *walk;
    const Trail *trail;
    bool is_quiet; /* within an alternative, where a no is not yet a fault */
    json_t *value;
    json_t *schema;
    const char *keyword;
    json_t *argument;
};

static Truth test_schema(const Trial *outer, json_t *schema);

static void spell_trail(Buf *text, const Trail *trail) {
    if (trail->parent)
        spell_trail(text, trail->parent);
    if (trail->name)
        buf_printf(text, "%s%.200s", trail->parent ? "." : "", trail->name);
    else
        buf_printf(text, "[%zu]", trail->index);
}

static bool wants_faults(const Trial *trial) {
    return !trial->is_quiet && trial->walk->faults.count < MOST_FAULTS;
}

static Truth fault(const Trial *trial, const char *what, const char *detail) {
    SCOPED_POOL(local);
    Walk *walk = trial->walk;
    if (!wants_faults(trial))
        return TRUTH_NO;
    Buf place = buf_new(local);
    spell_trail(&place, trial->trail);
    VEC_PUSH(walk->pool, &walk->faults,
             pool_printf(walk->pool, "%s %s%s", value_clip(local, place.data), what,
                         value_clip(local, detail)));
    return TRUTH_NO;
}

static int add_json(const char *bytes, size_t size, void *text) {
    buf_add(text, bytes, size);
    return 0;
}

/* Passes `truth` on. If it is a no, adds a fault that names the keyword and its argument. */
static Truth blame(const Trial *trial, Truth truth) {
    SCOPED_POOL(local);
    if (truth != TRUTH_NO || !wants_faults(trial))
        return truth;
    Buf rule = buf_new(local);
    buf_printf(&rule, "%s: ", trial->keyword);
    if (json_dump_callback(trial->argument, add_json, &rule, JSON_ENCODE_ANY) != 0)
        buf_puts(&rule, "...");
    return fault(trial, "does not meet ", rule.data);
}

static bool is_whole(const json_t *value) {
    const double real = json_real_value(value);
    const double always_whole = (double)JSON_MAX_INTEGER;
    return json_is_number(value) &&
           (real > always_whole || real < -always_whole || real == (double)(int64_t)real);
}

static bool has_type(const json_t *value, const char *type) {
    static const char *const NAMES[] = {
        [JSON_OBJECT] = "object",  [JSON_ARRAY] = "array", [JSON_STRING] = "string",
        [JSON_INTEGER] = "number", [JSON_REAL] = "number", [JSON_TRUE] = "boolean",
        [JSON_FALSE] = "boolean",  [JSON_NULL] = "null"};
    /* In `type: null`, YAML takes the name for a null value. */
    if (!type)
        return json_is_null(value);
    if (same(type, "integer"))
        return is_whole(value);
    return same(type, NAMES[json_typeof(value)]);
}

static Truth test_type(const Trial *trial) {
    const json_t *types = trial->argument;
    bool is_met = !json_is_array(types) && has_type(trial->value, json_string_value(types));
    for (size_t i = 0; i < json_array_size(types); i++)
        is_met |= has_type(trial->value, json_string_value(json_array_get(types, i)));
    return blame(trial, truth_of(is_met));
}

static Truth test_enum(const Trial *trial) {
    trial->walk->steps += json_array_size(trial->argument) / CHEAP;
    return blame(trial, truth_of(value_is_among(trial->value, trial->argument)));
}

static Truth test_const(const Trial *trial) {
    return blame(trial, truth_of(value_equal(trial->value, trial->argument)));
}

static Truth test_required(const Trial *trial) {
    Truth truth = TRUTH_YES;
    trial->walk->steps += json_array_size(trial->argument);
    for (size_t i = 0; i < json_array_size(trial->argument); i++) {
        const char *name = json_string_value(json_array_get(trial->argument, i));
        if (!json_object_get(trial->value, name))
            truth = fault(trial, "lacks the member ", name);
    }
    return truth;
}

/* The keyword's name tells which side of the bound is wanted. */
static Truth test_side(const Trial *trial, int order) {
    if (order == 0)
        return blame(trial, truth_of(!starts_with(trial->keyword, "exclusive")));
    return blame(trial, truth_of((order > 0) == (strcasestr(trial->keyword, "min") != NULL)));
}

static Truth test_bound(const Trial *trial) {
    return test_side(trial, value_compare_numbers(trial->value, trial->argument));
}

static Truth test_length(const Trial *trial) {
    const size_t bound = (size_t)json_integer_value(trial->argument);
    size_t length = 0;
    if (!value_length(trial->value, &length))
        return TRUTH_YES;
    trial->walk->steps += json_string_length(trial->value) / CHEAP;
    return test_side(trial, (length > bound) - (length < bound));
}

static Truth test_pattern(const Trial *trial) {
    SCOPED_POOL(local);
    Walk *walk = trial->walk;
    const size_t size = json_string_length(trial->value);
    Regex pattern;
    const bool is_compiled = regex_compile(local, json_string_value(trial->argument), &pattern);
    /* The search is paid for in advance, so one that would pass the limit never starts. */
    walk->steps += (size + CHEAP) * (pattern.count + 1) / CHEAP;
    walk->gave_up |= !is_compiled || walk->steps > MOST_STEPS;
    if (walk->gave_up)
        return TRUTH_UNKNOWN;
    return blame(trial, truth_of(regex_search(&pattern, json_string_value(trial->value), size)));
}

static Truth test_child(const Trial *trial, const Trail *trail, json_t *value, json_t *schema) {
    return test_schema(
        &(Trial){.walk = trial->walk, .trail = trail, .is_quiet = trial->is_quiet, .value = value},
        schema);
}

/* Both "properties", for the members that it names, and "additionalProperties", for the others. */
static Truth test_members(const Trial *trial) {
    const bool wants_named = same(trial->keyword, "properties");
    const json_t *named = json_object_get(trial->schema, "properties");
    const char *name = NULL;
    json_t *member = NULL;
    Truth truth = TRUTH_YES;
    trial->walk->steps += json_object_size(trial->value);
    json_object_foreach (trial->value, name, member) {
        json_t *own = json_object_get(named, name);
        if (wants_named == (own != NULL))
            truth = truth_and(truth, test_child(trial, &(Trail){trial->trail, name, 0}, member,
                                                own ? own : trial->argument));
    }
    return truth;
}

static Truth test_items(const Trial *trial) {
    Truth truth = TRUTH_YES;
    for (size_t i = 0; i < json_array_size(trial->value); i++)
        truth = truth_and(truth, test_child(trial, &(Trail){trial->trail, NULL, i},
                                            json_array_get(trial->value, i), trial->argument));
    return truth;
}

static Truth test_quietly(const Trial *trial, json_t *schema) {
    Trial quiet = *trial;
    quiet.is_quiet = true;
    return test_schema(&quiet, schema);
}

static Truth test_not(const Trial *trial) {
    return blame(trial, truth_not(test_quietly(trial, trial->argument)));
}

static Truth test_all(const Trial *trial) {
    Truth truth = TRUTH_YES;
    for (size_t i = 0; i < json_array_size(trial->argument); i++)
        truth = truth_and(truth, test_schema(trial, json_array_get(trial->argument, i)));
    return truth;
}

static Truth test_any(const Trial *trial) {
    Truth truth = TRUTH_NO;
    for (size_t i = 0; truth != TRUTH_YES && i < json_array_size(trial->argument); i++)
        truth = truth_or(truth, test_quietly(trial, json_array_get(trial->argument, i)));
    return blame(trial, truth);
}

static Truth test_one(const Trial *trial) {
    size_t counts[TRUTH_YES + 1] = {0};
    for (size_t i = 0; i < json_array_size(trial->argument); i++)
        counts[test_quietly(trial, json_array_get(trial->argument, i))]++;
    if (counts[TRUTH_UNKNOWN] > 0 && counts[TRUTH_YES] <= 1)
        return TRUTH_UNKNOWN;
    return blame(trial, truth_of(counts[TRUTH_YES] == 1));
}

static Truth test_reference(const Trial *trial) {
    return test_schema(trial,
                       json_schema_resolve(trial->walk->root, json_string_value(trial->argument)));
}

#define NOTE(name)                                                                                 \
    { name, FORM_NOTE, NULL, NULL, NULL }
#define UNSUPPORTED(name, type)                                                                    \
    { name, FORM_UNSUPPORTED, NULL, type, NULL }

const Keyword KEYWORDS[] = {
    {"type", FORM_TYPES, test_type, NULL, NULL},
    {"enum", FORM_LIST, test_enum, NULL, NULL},
    {"const", FORM_VALUE, test_const, NULL, NULL},
    {"required", FORM_NAMES, test_required, "object", NULL},
    {"properties", FORM_SCHEMA_MAP, test_members, "object", NULL},
    {"additionalProperties", FORM_SCHEMA, test_members, "object", "patternProperties"},
    {"minProperties", FORM_COUNT, test_length, "object", NULL},
    {"maxProperties", FORM_COUNT, test_length, "object", NULL},
    {"items", FORM_SCHEMA, test_items, "array", "prefixItems"},
    {"minItems", FORM_COUNT, test_length, "array", NULL},
    {"maxItems", FORM_COUNT, test_length, "array", NULL},
    {"minLength", FORM_COUNT, test_length, "string", NULL},
    {"maxLength", FORM_COUNT, test_length, "string", NULL},
    {"pattern", FORM_TEXT, test_pattern, "string", NULL},
    {"minimum", FORM_NUMBER, test_bound, "number", NULL},
    {"maximum", FORM_NUMBER, test_bound, "number", NULL},
    {"exclusiveMinimum", FORM_NUMBER, test_bound, "number", NULL},
    {"exclusiveMaximum", FORM_NUMBER, test_bound, "number", NULL},
    {"allOf", FORM_SCHEMA_LIST, test_all, NULL, NULL},
    {"anyOf", FORM_SCHEMA_LIST, test_any, NULL, NULL},
    {"oneOf", FORM_SCHEMA_LIST, test_one, NULL, NULL},
    {"not", FORM_SCHEMA, test_not, NULL, NULL},
    {"$ref", FORM_REFERENCE, test_reference, NULL, NULL},
    {"$defs", FORM_SCHEMA_MAP, NULL, NULL, NULL},
    {"definitions", FORM_SCHEMA_MAP, NULL, NULL, NULL},
    NOTE("$schema"),
    NOTE("$comment"),
    NOTE("title"),
    NOTE("description"),
    NOTE("examples"),
    UNSUPPORTED("format", "string"),
    UNSUPPORTED("multipleOf", "number"),
    UNSUPPORTED("prefixItems", "array"),
    UNSUPPORTED("additionalItems", "array"),
    UNSUPPORTED("unevaluatedItems", "array"),
    UNSUPPORTED("uniqueItems", "array"),
    UNSUPPORTED("contains", "array"),
    UNSUPPORTED("patternProperties", "object"),
    UNSUPPORTED("propertyNames", "object"),
    UNSUPPORTED("unevaluatedProperties", "object"),
    UNSUPPORTED("dependencies", "object"),
    UNSUPPORTED("dependentRequired", "object"),
    UNSUPPORTED("dependentSchemas", "object"),
    UNSUPPORTED("minContains", "array"),
    UNSUPPORTED("maxContains", "array"),
    UNSUPPORTED("if", NULL),
    UNSUPPORTED("then", NULL),
    UNSUPPORTED("else", NULL),
    UNSUPPORTED("$dynamicRef", NULL),
    UNSUPPORTED("$recursiveRef", NULL),
    {0},
};

/* The name in a reference to one of the root's definitions, if it has no escape in it. */
static const char *defined_name(const char *reference, const char *prefix) {
    if (!starts_with(reference, prefix))
        return NULL;
    const char *name = reference + strlen(prefix);
    if (strpbrk(name, "/~%"))
        return NULL;
    return name;
}

json_t *json_schema_resolve(json_t *root, const char *reference) {
    const char *name = defined_name(reference, "#/$defs/");
    if (name)
        return json_object_get(json_object_get(root, "$defs"), name);
    name = defined_name(reference, "#/definitions/");
    if (name)
        return json_object_get(json_object_get(root, "definitions"), name);
    return same(reference, "#") ? root : NULL;
}

static bool is_supported_here(const Keyword *keyword, json_t *schema) {
    SCOPED_POOL(local);
    Regex pattern;
    const json_t *argument = json_object_get(schema, keyword->name);
    const char *text = json_string_value(argument);
    if (keyword->form == FORM_REFERENCE && text)
        return same(text, "#") || defined_name(text, "#/$defs/") ||
               defined_name(text, "#/definitions/");
    if (keyword->test == test_pattern && text)
        return regex_compile(local, text, &pattern);
    /* Older drafts give "items" a list. */
    if (same(keyword->name, "items") && json_is_array(argument))
        return false;
    return !keyword->yields_to || !json_object_get(schema, keyword->yields_to);
}

const Keyword *json_schema_keyword(json_t *schema, const char *name) {
    static const Keyword SET_ASIDE = UNSUPPORTED("", NULL);
    for (const Keyword *keyword = KEYWORDS; keyword->name; keyword++)
        if (same(keyword->name, name))
            return is_supported_here(keyword, schema) ? keyword : &SET_ASIDE;
    return NULL;
}

static Truth test_keyword(const Trial *trial) {
    const Keyword *keyword = json_schema_keyword(trial->schema, trial->keyword);
    trial->walk->steps++;
    if (!keyword || (keyword->applies_to && !has_type(trial->value, keyword->applies_to)))
        return TRUTH_YES;
    if (keyword->test)
        return keyword->test(trial);
    return keyword->form == FORM_UNSUPPORTED ? TRUTH_UNKNOWN : TRUTH_YES;
}

static Truth test_schema(const Trial *outer, json_t *schema) {
    Walk *walk = outer->walk;
    Trial trial = *outer;
    Truth truth = TRUTH_YES;
    walk->steps++;
    walk->gave_up |= walk->steps > MOST_STEPS || walk->depth == DEEPEST;
    if (walk->gave_up)
        return TRUTH_UNKNOWN;
    if (json_is_false(schema))
        return fault(outer, "is not allowed", "");
    trial.schema = schema;
    walk->depth++;
    json_object_foreach (schema, trial.keyword, trial.argument) {
        truth = truth_and(truth, test_keyword(&trial));
    }
    walk->depth--;
    return truth;
}

Strings json_schema_faults(Pool *pool, json_t *schema, const char *name, json_t *value) {
    Walk walk = {.pool = pool, .root = schema};
    const Trial trial = {.walk = &walk, .trail = &(Trail){.name = name}, .value = value};
    (void)test_schema(&trial, schema);
    if (walk.gave_up)
        (void)fault(&trial, "cannot be checked within the limits on depth and work", "");
    return walk.faults;
}
