#include "gatekeeper/rule.h"

static bool follow(Pool *pool, Facts *facts, Event *event) {
    const Entry *entry = event_keep_unchecked(pool, event);
    if (!entry)
        return true;
    Question question = {.stamp = stamp_of(entry),
                         .promise = json_string_value(json_object_get(entry->data, "promise"))};
    if (json_get_text(entry->data, "change", &question.change) &&
        json_get_text(entry->data, "question", &question.text))
        VEC_PUSH(pool, &facts->questions, question);
    return true;
}

const Rule RULE_QUESTIONS = {
    .since = EDITION_1, .reads = TYPE(QUESTION), .topic = TOPIC_QUESTIONS, .follow = follow};
