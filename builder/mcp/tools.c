#include "builder/mcp/tools.h"

#include "builder/mcp/message.h"
#include "policy/selector.h"

#include <string.h>

enum { MOST_PARAMETERS = 2, MOST_ITEMS = 32, LONGEST_NAME = 256, LONGEST_QUESTION = 4096 };

typedef struct {
    const char *name;
    const char *option; /* NULL for the operand, which is required and comes last */
    bool is_list;
    size_t longest;
    const char *description;
} Parameter;

struct Tool {
    const char *name; /* also the command, with a space for the underscore */
    const char *description;
    bool only_reads;
    bool has_json;
    Parameter parameters[MOST_PARAMETERS + 1]; /* ended by a NULL name */
};

static const Tool TOOLS[] = {
    {"brief",
     "Read this first: the promises that your work must keep, and the visible checks of them.",
     .only_reads = true},
    {"verify",
     "Run the checks on the workspace as it is now, and record the results. Visible checks are "
     "shown in full; of hidden ones you learn how many failed and which promises are unmet. "
     "Attempts may be limited, so call it when you believe that the promises are kept.",
     .has_json = true,
     .parameters =
         {{.name = "select",
           .option = "--select",
           .is_list = true,
           .longest = LONGEST_NAME,
           .description = "Run only these checks. Each item is " SELECTOR_FORMS "."},
          {.name = "delivers",
           .option = "--delivers",
           .is_list = true,
           .longest = LONGEST_NAME,
           .description =
               "The IDs of pending promises that your work now keeps. Their hidden checks "
               "run only then."}}},
    {"report",
     "Show how each promise and gate stands for the workspace as it is now, and the questions "
     "that were asked. It runs no check.",
     .only_reads = true, .has_json = true},
    {"ask",
     "Put a question about an unclear promise to the principal. It is recorded for them to read; "
     "this call does not wait for an answer.",
     .parameters = {{.name = "promise",
                     .option = "--promise",
                     .longest = LONGEST_NAME,
                     .description = "The ID of the promise, as the brief gives it."},
                    {.name = "question",
                     .longest = LONGEST_QUESTION,
                     .description = "What is unclear."}}},
    {"quote",
     "Show the risk of your change as it is now, and the checks, sign-off and bond that a gate "
     "will demand for it.",
     .only_reads = true, .has_json = true,
     .parameters = {{.name = "action",
                     .longest = LONGEST_NAME,
                     .description = "The gate's name, such as merge."}}},
    {"bond_list", "Show your credit, and the bonds that your warrants hold or have settled.",
     .only_reads = true, .has_json = true},
};

static json_t *schema_of(const Parameter *parameter) {
    json_t *schema = json_build("{ss si so}", "type", "string", "minLength", 1, "maxLength",
                                json_count(parameter->longest));
    if (parameter->is_list)
        schema = json_build("{ss so si}", "type", "array", "items", schema, "maxItems", MOST_ITEMS);
    json_put(schema, "description", json_string(parameter->description));
    return schema;
}

static json_t *describe_tool(const Tool *tool, const Revision *revision) {
    json_t *properties = json_build("{}");
    json_t *schema = json_build("{ss so sb}", "type", "object", "properties", properties,
                                "additionalProperties", false);
    for (const Parameter *parameter = tool->parameters; parameter->name; parameter++) {
        json_put(properties, parameter->name, schema_of(parameter));
        if (!parameter->option)
            json_put(schema, "required", json_build("[s]", parameter->name));
    }
    json_t *entry = json_build("{ss ss so}", "name", tool->name, "description", tool->description,
                               "inputSchema", schema);
    if (revision->has_annotations)
        json_put(entry, "annotations",
                 json_build("{sb sb sb}", "readOnlyHint", tool->only_reads, "destructiveHint",
                            false, "openWorldHint", false));
    return entry;
}

json_t *tools_list(const Revision *revision) {
    json_t *list = json_build("[]");
    for (size_t i = 0; i < LENGTH(TOOLS); i++)
        json_push(list, describe_tool(&TOOLS[i], revision));
    return list;
}

const Tool *tool_find(const char *name) {
    for (size_t i = 0; i < LENGTH(TOOLS); i++)
        if (same(TOOLS[i].name, name))
            return &TOOLS[i];
    return NULL;
}

static bool add_value(Pool *pool, const Parameter *parameter, const json_t *value, Strings *words,
                      Error *error) {
    const char *text = json_string_value(value);
    if (!text || *text == '\0' || strlen(text) > parameter->longest)
        return FAIL(error, "%s\"%s\" must be a string of 1 to %zu bytes",
                    parameter->is_list ? "each item of " : "", parameter->name, parameter->longest);
    if (parameter->option) {
        VEC_PUSH(pool, words, pool_printf(pool, "%s=%s", parameter->option, text));
    } else {
        VEC_PUSH(pool, words, "--");
        VEC_PUSH(pool, words, pool_copy(pool, text, strlen(text)));
    }
    return true;
}

static bool add_argument(Pool *pool, const Parameter *parameter, const json_t *value,
                         Strings *words, Error *error) {
    /* Some frameworks send null for what the model left out. */
    if (parameter->option && (!value || json_is_null(value)))
        return true;
    if (!parameter->is_list)
        return add_value(pool, parameter, value, words, error);
    if (!json_is_array(value) || json_array_size(value) > MOST_ITEMS)
        return FAIL(error, "\"%s\" must be a list of at most %d strings", parameter->name,
                    MOST_ITEMS);
    for (size_t i = 0; i < json_array_size(value); i++)
        if (!add_value(pool, parameter, json_array_get(value, i), words, error))
            return false;
    return true;
}

static bool uses_json(const Tool *tool, const Revision *revision) {
    return tool->has_json && revision->has_structure;
}

bool tool_words(Pool *pool, const Tool *tool, const Revision *revision, json_t *arguments,
                Strings *words, Error *error) {
    const char *names[MOST_PARAMETERS + 1] = {0};
    for (size_t i = 0; i < MOST_PARAMETERS; i++)
        names[i] = tool->parameters[i].name;
    const char *stray = message_stray_key(arguments, names);
    if (stray)
        return FAIL(error, "%s has no argument \"%.64s\"", tool->name, stray);

    *words = strings_split(pool, tool->name, '_');
    if (uses_json(tool, revision))
        VEC_PUSH(pool, words, "--json");
    for (const Parameter *parameter = tool->parameters; parameter->name; parameter++)
        if (!add_argument(pool, parameter, json_object_get(arguments, parameter->name), words,
                          error))
            return false;
    return true;
}

static json_t *failed_result(const Reply *reply) {
    return message_tool_failure(&reply->err, "warrant: the command ended without a result");
}

/* The JSON is given as text too, since many clients show a model nothing else. */
static json_t *structured_result(const Reply *reply) {
    SCOPED_POOL(local);
    json_t *value = json_own(local, json_loadb(reply->out.data, reply->out.size, 0, NULL));
    Strings unmet;
    if (!json_is_object(value))
        return NULL;
    json_t *result =
        json_build("{s[] sb sO}", "content", "isError", false, "structuredContent", value);
    if (json_get_strings(local, value, "unmet", &unmet) && unmet.count > 0) {
        const char *verdict = pool_printf(local, "Unmet promises: %s. The brief has their words.\n",
                                          strings_join(local, &unmet, ", "));
        message_add_text(result, verdict, strlen(verdict));
    }
    message_add_text(result, reply->out.data, reply->out.size);
    return result;
}

json_t *tool_result(const Tool *tool, const Revision *revision, const Reply *reply) {
    /* Status 1 with something to show is a failed check, which is what the caller came to learn. */
    const bool is_failed_check = reply->status == 1 && reply->out.size > 0;
    if (reply->status != 0 && !is_failed_check)
        return failed_result(reply);

    json_t *result = NULL;
    if (uses_json(tool, revision))
        result = structured_result(reply);
    else
        result = message_tool_result(reply->out.data, reply->out.size, false);
    if (!result)
        return failed_result(reply);
    if (reply->err.size > 0)
        message_add_text(result, reply->err.data, reply->err.size);
    return result;
}
