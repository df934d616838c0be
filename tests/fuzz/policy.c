/* Each input is read as warrant.yaml and as checks.yaml. What is accepted keeps the rules that the
 * gate and the cells rely on, and has one digest whatever its line ends. */
#include "policy/check_json.h"
#include "policy/checks.h"
#include "policy/checks_read.h"
#include "policy/policy_json.h"
#include "policy/policy_read.h"
#include "tests/fuzz/support/fuzz.h"

#include <string.h>

static const char POLICY[] = "{version: 1, gates: {merge: {}}}";
static const char INTENT[] = "- G1: a\n- G2: b\n- C1: c\n- C2: d\n- C3: e\n- C4: f\n"
                             "- S1: g\n- S2: h\n- S3: i\n";

static bool parse_policy(Pool *pool, const Buf *text, Policy *policy, Error *error) {
    const Node *root = NULL;
    return yaml_parse(pool, POLICY_FILE, text, &root, error) &&
           policy_read(pool, POLICY_FILE, root, policy, error);
}

/* Gates are struck off once all that they come after are. A cycle would leave some over. */
static bool has_order(Pool *pool, const Policy *policy) {
    Strings struck = {0};
    for (size_t round = 0; round < policy->gates.count; round++)
        EACH (gate, policy->gates) {
            bool is_next = !strings_has(&struck, gate->name);
            EACH (earlier, gate->after)
                is_next &= strings_has(&struck, *earlier);
            if (is_next)
                VEC_PUSH(pool, &struck, gate->name);
        }
    return struck.count == policy->gates.count;
}

/* Adds the canonical form, which a reader of the ledger's objects must take. */
static void add_stored(Buf *meaning, json_t *value) {
    const Buf stored = json_canonical(meaning->pool, value);
    Error error;
    INVARIANT(json_read_canonical(meaning->pool, stored.data, stored.size, &value, &error));
    buf_add(meaning, stored.data, stored.size);
}

static void add_policy(Buf *meaning, const Buf *text) {
    Policy policy;
    Error error;
    if (!parse_policy(meaning->pool, text, &policy, &error)) {
        INVARIANT(fuzz_names_line(&error, POLICY_FILE));
        return;
    }
    INVARIANT(policy.gates.count > 0 && has_order(meaning->pool, &policy));
    EACH (gate, policy.gates)
        INVARIANT(is_identifier(gate->name) && gate->selectors.count > 0);
    EACH (step, policy.sandbox.setup)
        INVARIANT(step->command.count > 0 && step->timeout > 0);
    add_stored(meaning, policy_json(&policy));
}

static void check_rules(const Check *check, const Intent *intent) {
    const Limits *limits = &check->limits;
    INVARIANT(is_identifier(check->label.id));
    INVARIANT(check->command.count > 0 || check->runner != RUNNER_NONE);
    INVARIANT(limits->timeout && limits->memory && limits->processes && limits->disk);
    INVARIANT(check->isolation != ISOLATION_NONE);
    INVARIANT(check->secrets.count == 0 || check->isolation == ISOLATION_SPLIT);
    INVARIANT(check->promises.count > 0 && check->promises.count == check->label.covers.count);
    for (size_t i = 0; i < check->promises.count; i++)
        INVARIANT(same(intent->promises.items[check->promises.items[i]].id,
                       check->label.covers.items[i]));
    EACH (variable, check->env)
        INVARIANT(!starts_with(*variable, "WARRANT_") && !starts_with(*variable, "PATH="));
    EACH_FILE (file, check->view)
        INVARIANT(!same((*file)->file->path, MANIFEST_FILE));
}

static void add_checks(Buf *meaning, const Buf *text, bool hidden) {
    static Pool lasting;
    static Policy policy;
    static Intent intent;
    Error error;
    if (!policy.file) {
        const Buf policy_text = fuzz_buf(&lasting, POLICY, strlen(POLICY));
        const Buf intent_text = fuzz_buf(&lasting, INTENT, strlen(INTENT));
        INVARIANT(parse_policy(&lasting, &policy_text, &policy, &error));
        INVARIANT(intent_parse(&lasting, "intent.md", &intent_text, &intent, &error));
        (void)fuzz_file(&lasting, "ask.py", &intent_text); /* for `files` to name */
    }
    const char *manifest = fuzz_file(meaning->pool, MANIFEST_FILE, text);
    Checks checks = {0};
    if (!checks_load(meaning->pool, fuzz_folder(), hidden, &policy, &intent, &checks, &error)) {
        INVARIANT(fuzz_names_line(&error, manifest));
        return;
    }
    EACH (check, checks) {
        INVARIANT(checks_find(&checks, check->label.id) == check && check->label.hidden == hidden);
        check_rules(check, &intent);
        add_stored(meaning, check_definition_json(check, &policy.sandbox));
    }
}

static Buf meaning_of(Pool *pool, const Buf *text, bool hidden) {
    Buf meaning = buf_new(pool);
    add_policy(&meaning, text);
    add_checks(&meaning, text, hidden);
    return meaning;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    SCOPED_POOL(pool);
    const Buf text = fuzz_buf(pool, data, size);
    const bool hidden = size % 2 == 1;
    const Buf meaning = meaning_of(pool, &text, hidden);
    /* YAML may also be UTF-16, whose line ends are other bytes. */
    if (meaning.size > 0 && text_valid_length(text.data, size) == size) {
        const Buf crlf = fuzz_with_crlf(pool, &text);
        const Buf twin = meaning_of(pool, &crlf, hidden);
        INVARIANT(fuzz_same(&meaning, &twin));
    }
    return 0;
}
