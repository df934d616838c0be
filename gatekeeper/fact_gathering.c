#include "gatekeeper/fact_gathering.h"

#include "gatekeeper/rule.h"

static bool rule_reads(const Rule *rule, const Facts *facts, EntryType type) {
    const bool reads_type = (rule->reads & ((EntryTypes)1 << type)) != 0;
    const bool is_skipped = (facts->skipped & rule->topic) != 0;
    return reads_type && !is_skipped;
}

bool facts_want(const Facts *facts, EntryType type) {
    for (const Rule *const *rule = RULES; *rule; rule++)
        if (rule_reads(*rule, facts, type))
            return true;
    return false;
}

bool facts_learn_from(const Facts *facts, EntryType type, const json_t *decision) {
    for (const Rule *const *row = RULES; *row; row++) {
        const Rule *rule = *row;
        if (!rule_reads(rule, facts, type))
            continue;
        if (!rule->learns_from || rule->learns_from(facts, decision))
            return true;
    }
    return false;
}

bool facts_follow(Pool *pool, Facts *facts, Event *event) {
    for (const Rule *const *row = RULES; *row; row++) {
        const Rule *rule = *row;
        if (!rule_reads(rule, facts, event->type))
            continue;
        if (!rule->follow(pool, facts, event))
            return false;
    }
    return true;
}

bool facts_add(Pool *pool, Facts *facts, const Entry *entry) {
    SCOPED_POOL(local);
    Event event;
    event_of_entry(&event, local, entry, NULL);
    if (facts->uncompromised && !facts_follow(pool, facts->uncompromised, &event))
        return false;
    return facts_follow(pool, facts, &event);
}

void facts_void(Pool *pool, Facts *facts, const Digest *key) {
    for (const Rule *const *rule = RULES; *rule; rule++)
        if ((*rule)->void_key)
            (*rule)->void_key(pool, facts, key);
}

Facts facts_join(const Facts *common, const Facts *own, bool has_change) {
    Facts facts = *own;
    facts.approvals = common->approvals;
    facts.principals = common->principals;
    facts.incidents = common->incidents;
    facts.delivered = common->delivered;
    facts.controls = common->controls;
    facts.pins = common->pins;
    facts.edition = common->edition;
    if (has_change) {
        facts.attempts = common->attempts;
        facts.runs = common->runs;
    }

    /* The rules' private facts are shared out by topic in the same way. */
    for (size_t place = 0; RULES[place]; place++) {
        const FactTopic topic = RULES[place]->topic;
        if (topic != TOPIC_SNAPSHOT && (topic != TOPIC_CHANGES || has_change))
            facts.own[place] = common->own[place];
    }
    return facts;
}
