#include "policy/check_quality_keys.h"

#include "base/text.h"

enum { MOST_CONTROLS = 100 };

bool read_controls(const Reader *reader, const char *key, const Node *node, void *controls) {
    static const Field FIELDS[] = {{"workspace", read_text, offsetof(Control, workspace)},
                                   {"breaks", read_identifiers, offsetof(Control, breaks)},
                                   {0}};
    if (schema_item_count(node) > MOST_CONTROLS)
        return REFUSE(reader, node, "%s is past the limit of %d", key, MOST_CONTROLS);
    for (size_t i = 0; i < schema_item_count(node); i++) {
        const Node *item = schema_item(node, i);
        Control control = {.source = item};
        if (!schema_read(reader, "a control", item, FIELDS, &control))
            return false;
        if (!control.workspace)
            return REFUSE(reader, item, "this control lacks the key \"workspace\"");
        if (yaml_member(item, "breaks") && control.breaks.count == 0)
            return REFUSE(reader, item,
                          "breaks names no promise; leave it out for a good workspace");
        VEC_PUSH(reader->pool, (Controls *)controls, control);
    }
    return true;
}

static bool parse_percentage(const char *text, uint64_t *value) {
    const char *rest = "";
    if (!text_number(text, 100, value, &rest))
        return false;
    return same(rest, "") || same(rest, "%");
}

bool read_percentage(const Reader *reader, const char *key, const Node *node, void *slot) {
    Percentage *percentage = slot;
    if (node->kind != NODE_TEXT || !parse_percentage(node->text, &percentage->value))
        return REFUSE(reader, node, "%s must be a whole number from 0 to 100", key);
    percentage->is_given = true;
    return true;
}

json_t *controls_json(const Controls *controls) {
    if (controls->count == 0)
        return NULL;
    json_t *list = json_build("[]");
    EACH (control, *controls) {
        json_t *value = json_build("{ss}", "workspace", control->workspace);
        if (control->breaks.count > 0)
            json_put(value, "breaks", json_strings(&control->breaks));
        json_push(list, value);
    }
    return list;
}
