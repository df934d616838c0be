/* Gathers the builders' questions. This rule never denies. Since a question decides nothing, its
 * signature is not checked, and a malformed one is skipped. */
#include "gatekeeper/rule.h"

static bool follow(Pool *pool, Facts *facts, Event *event) {
    const Entry *entry = event_keep_unchecked(pool, event);
    if (!entry)
        return true;
    Question question = {.stamp = stamp_of(entry),
                         .promise = json_string_value(json_object_get(entry->data, "promise"))};
    if (!json_get_text(entry->data, "change", &question.change))
        return true;
    if (!json_get_text(entry->data, "question", &question.text))
        return true;
    VEC_PUSH(pool, &facts->questions, question);
    return true;
}

const Rule RULE_QUESTIONS = {
    .since = EDITION_1, .reads = TYPE(QUESTION), .topic = TOPIC_QUESTIONS, .follow = follow};
