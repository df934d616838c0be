#include "policy/stored.h"

#include "policy/schema.h"

#include <string.h>

static Node *text_node(Pool *pool, const char *text, size_t size) {
    Node *node = POOL_NEW(pool, Node);
    *node = (Node){.kind = NODE_TEXT, .line = 1, .text = pool_copy(pool, text, size)};
    return node;
}

/* Variables are stored as a list of NAME=value, and written as a mapping. */
static const Node *environment_node(Pool *pool, const json_t *list) {
    Node *node = POOL_NEW(pool, Node);
    *node = (Node){.kind = NODE_MAP, .line = 1};
    for (size_t i = 0; i < json_array_size(list); i++) {
        const char *text = json_string_value(json_array_get(list, i));
        const char *sign = text ? strchr(text, '=') : NULL;
        if (sign)
            VEC_PUSH(pool, &node->children,
                     (NodeItem){text_node(pool, text, (size_t)(sign - text)),
                                text_node(pool, sign + 1, strlen(sign + 1))});
    }
    return node;
}

/* A member that is null was not given. */
static const Node *node_of(Pool *pool, json_t *value) {
    if (!json_is_array(value) && !json_is_object(value)) {
        const char *text = json_is_string(value) ? json_string_value(value)
                                                 : json_canonical(pool, json_incref(value)).data;
        return text_node(pool, text, strlen(text));
    }
    Node *node = POOL_NEW(pool, Node);
    *node = (Node){.kind = json_is_array(value) ? NODE_LIST : NODE_MAP, .line = 1};
    for (size_t i = 0; i < json_array_size(value); i++)
        VEC_PUSH(pool, &node->children, (NodeItem){NULL, node_of(pool, json_array_get(value, i))});
    for (void *at = json_object_iter(value); at; at = json_object_iter_next(value, at)) {
        const char *key = json_object_iter_key(at);
        json_t *member = json_object_iter_value(at);
        const bool is_environment = same(key, "env") && json_is_array(member);
        if (!json_is_null(member))
            VEC_PUSH(pool, &node->children,
                     (NodeItem){text_node(pool, key, strlen(key)),
                                is_environment ? environment_node(pool, member)
                                               : node_of(pool, member)});
    }
    return node;
}

/* The members of `object` that a manifest has too. */
static const Node *check_node(Pool *pool, json_t *object) {
    static const char *const OTHERS[] = {"digest", "visibility", "files", "sandbox", "setup"};
    const Node *whole = node_of(pool, object);
    Node *node = POOL_NEW(pool, Node);
    *node = (Node){.kind = NODE_MAP, .line = 1};
    EACH (item, whole->children) {
        bool is_other = !item->key;
        for (size_t i = 0; i < LENGTH(OTHERS) && !is_other; i++)
            is_other = same(item->key->text, OTHERS[i]);
        if (!is_other)
            VEC_PUSH(pool, &node->children, *item);
    }
    return node;
}

static bool is_unknown(const char *what, Error *error) {
    return FAIL(error, "the stored %s is malformed, or from a newer warrant", what);
}

/* The baseline's list says which promises there are. The text only lends them its words, so that no
 * change to how Markdown is read can change an old decision. */
static bool read_intent(Pool *pool, const json_t *summary, const Buf *text, Intent *intent) {
    Intent worded = {0};
    Strings ids = {0};
    Error unreadable;
    if (!json_get_strings(pool, summary, "promises", &ids))
        return false;
    if (!intent_parse(pool, "the stored intent", text, &worded, &unreadable))
        worded = (Intent){0};
    *intent = (Intent){.text = *text, .digest = digest_of(text->data, text->size)};
    EACH (id, ids) {
        const Promise *promise = intent_find(&worded, *id);
        VEC_PUSH(pool, &intent->promises, promise ? *promise : (Promise){*id, "", "", 0});
    }
    EACH (promise, intent->promises)
        index_put(pool, &intent->by_id, promise->id, promise);
    return intent->by_id.count == ids.count;
}

static bool read_checks(Pool *pool, const json_t *summaries, Baseline *baseline, Error *error) {
    const Reader reader = {pool, "the stored baseline", error};
    if (json_array_size(summaries) > CHECKS_MOST)
        return is_unknown("baseline", error);
    for (size_t i = 0; i < json_array_size(summaries); i++) {
        json_t *summary = json_array_get(summaries, i);
        const char *visibility = NULL;
        Check check = {0};
        if (!json_get_text(summary, "visibility", &visibility) ||
            !json_get_digest(summary, "digest", &check.label.digest))
            return is_unknown("baseline", error);
        check.label.hidden = same(visibility, visibility_name(true));
        if (!checks_read_stored(&reader, check_node(pool, summary), &baseline->intent, &check))
            return false;
        VEC_PUSH(pool, &baseline->checks, check);
    }
    return true;
}

bool stored_baseline(Pool *pool, json_t *summary, json_t *policy, const Buf *intent,
                     Baseline *baseline, Error *error) {
    const Digest digest = json_digest(json_incref(summary));
    Contract *contract = POOL_NEW(pool, Contract);
    *baseline = (Baseline){
        .contract = json_get_digest(summary, "contract", &contract->digest) ? contract : NULL};
    if (!read_intent(pool, summary, intent, &baseline->intent))
        return is_unknown("baseline", error);
    return policy_read(pool, "the stored policy", node_of(pool, policy), &baseline->policy,
                       error) &&
           read_checks(pool, json_object_get(summary, "checks"), baseline, error) &&
           baseline_seal(baseline, error) &&
           (digest_equal(&baseline->digest, &digest) || is_unknown("baseline", error));
}

bool stored_check(Pool *pool, const Baseline *baseline, json_t *definition, const View *view,
                  Check *check, Error *error) {
    const Reader reader = {pool, "a stored check", error};
    Check whole = {.label = {.digest = check->label.digest, .hidden = check->label.hidden},
                   .view = view};
    if (!checks_read_stored(&reader, check_node(pool, definition), &baseline->intent, &whole))
        return false;
    if (!whole.statement || whole.command.count == 0 || !same(whole.label.id, check->label.id))
        return is_unknown("check", error);
    const Digest digest = json_digest(check_definition_json(&whole, &baseline->policy.sandbox));
    if (!digest_equal(&digest, &check->label.digest))
        return is_unknown("check", error);
    *check = whole;
    return true;
}
