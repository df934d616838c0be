/* Lines of a ledger, after a stored baseline and its policy on a line each. Signatures would stop
 * every change, so the data is read as if it were signed. A line is parsed exactly if jansson reads
 * it and it is canonical, and no warrant is derived without an approval and a pass of each check.
 */
#include "auditor/derive.h"
#include "gatekeeper/fact_gathering.h"
#include "policy/stored.h"
#include "tests/fuzz/support/fuzz.h"

#include <string.h>

static bool read_json(Pool *pool, const char *text, json_t **value) {
    Buf again = buf_new(pool);
    Error error;
    json_t *theirs = json_own(pool, json_loads(text, JSON_REJECT_DUPLICATES, NULL));
    const bool is_read = json_read_canonical(pool, text, strlen(text), value, &error);
    const bool is_canonical =
        theirs && json_write_canonical(&again, theirs, &error) && same(again.data, text);
    INVARIANT(is_read ? is_canonical && json_equal(*value, theirs)
                      : !is_canonical || strlen(text) > 2 * 64 /* it may be nested too deep */);
    return is_read;
}

static bool read_baseline(Pool *pool, const Strings *lines, Baseline *baseline) {
    const Buf intent = buf_new(pool);
    json_t *summary = NULL;
    json_t *policy = NULL;
    Error error;
    if (lines->count < 2 || !read_json(pool, lines->items[0], &summary) ||
        !read_json(pool, lines->items[1], &policy) || !json_is_object(summary))
        return false;
    const Digest policy_digest = json_digest(json_incref(policy));
    const Digest intent_digest = digest_of("", 0);
    json_put(summary, "policy", json_string(policy_digest.text));
    json_put(summary, "intent", json_string(intent_digest.text));
    return stored_baseline(pool, summary, policy, &intent, baseline, &error);
}

static void decide(Pool *pool, const Entry *entry, Baseline *baseline, const Facts *facts) {
    if (!json_get_digest(entry->data, "baseline", &baseline->digest))
        return;
    const Derivation derived = derive_decision(pool, entry, baseline, facts);
    const Decision *decision = &derived.decision;
    if (derived.falsehood || entry->type != ENTRY_WARRANT)
        return;
    INVARIANT(facts->approvals.signers.count > 0 && decision->grounds.count > 0 &&
              decision->grounds.count == decision->binding.count);
    EACH (ground, decision->grounds)
        INVARIANT(ground->pass->result == RESULT_PASS && !ground->pass->is_void &&
                  digest_equal(&ground->pass->check_digest, &ground->check->label.digest));
}

static void change_roster(Pool *pool, const Entry *entry, KeyRegistry *roster) {
    const size_t principals = key_registry_principals(roster, UINT64_MAX);
    Error error;
    if ((entry->type == ENTRY_ADD_KEY &&
         key_registry_add(pool, roster, entry->data, entry->seq, &entry->key, &error)) ||
        (entry->type == ENTRY_REVOKE_KEY &&
         key_registry_revoke(roster, entry->data, entry->seq, &error)))
        INVARIANT(principals == 0 || entry->seq == 0 ||
                  key_registry_principals(roster, UINT64_MAX) > 0);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    SCOPED_POOL(pool);
    const Strings lines = strings_split(pool, fuzz_buf(pool, data, size).data, '\n');
    Facts facts = {0};
    KeyRegistry roster = {0};
    Baseline baseline;
    const bool has_baseline = read_baseline(pool, &lines, &baseline);
    EACH (text, lines) {
        json_t *value = NULL;
        Error error;
        Line line;
        Entry entry;
        /* A copy of the exact size, so that the sanitizer sees a read past either end. */
        const char *bytes = memcpy(pool_alloc(pool, strlen(*text), 1), *text, strlen(*text));
        if (!entry_skim(bytes, strlen(*text), &line, &error))
            continue;
        if (line.seq == 1 && roster.count == 0 && !entry_enrol(pool, &line, &roster, &error))
            roster = (KeyRegistry){0};
        if (!read_json(pool, *text, &value) || !entry_parse(pool, &line, &entry, &error))
            continue;
        INVARIANT(digest_equal(&entry.key, &line.key) && digest_equal(&entry.prev, &line.prev) &&
                  json_integer_value(json_object_get(value, "seq")) == (json_int_t)line.seq);
        change_roster(pool, &entry, &roster);
        facts.principals = key_registry_principals(&roster, entry.seq);
        if (entry.type == ENTRY_VERIFY && !json_get_digest(entry.data, "snapshot", &facts.snapshot))
            break;
        if (has_baseline && entry_is_decision(entry.type))
            decide(pool, &entry, &baseline, &facts);
        else if (!facts_add(pool, &facts, &entry))
            break;
    }
    return 0;
}
