/* Rule: a shared check that runs in the workspace earns nothing until a principal has pinned its
 * tests.
 *
 * Those tests are files that the builder can edit, so it could pass by weakening them. A pin names
 * the snapshot whose tests a principal has accepted, which is called the reference. */
#include "gatekeeper/rule.h"

const Pin *pins_find(const Facts *facts, uint64_t entry) {
    EACH (pin, facts->pins.accepted)
        if (pin->stamp.seq == entry)
            return pin;
    return NULL;
}

uint64_t pins_keys_needed(const Facts *facts) {
    uint64_t most = 1;
    EACH (quorum, facts->approvals.quorums)
        if (quorum->keys > most)
            most = quorum->keys;
    /* A team that has lost a key could otherwise never pin again. */
    if (most > facts->principals)
        return facts->principals;
    return most;
}

static bool accepts_the_same(const Pin *one, const Pin *other) {
    return digest_equal(&one->snapshot, &other->snapshot) &&
           digest_equal(&one->proven, &other->proven) &&
           digest_equal(&one->difference, &other->difference);
}

static size_t count_signers(const PinFacts *pins, const Pin *pin) {
    SCOPED_POOL(local);
    Digests keys = {0};
    EACH (other, pins->signed_by_any)
        if (accepts_the_same(other, pin))
            digests_add(local, &keys, &other->stamp.key);
    return keys.count;
}

/* A pin can weaken a test just as an approval can weaken a check, so it needs as many keys. */
static bool follow(Pool *pool, Facts *facts, Event *event) {
    PinFacts *pins = &facts->pins;
    const Entry *entry = event_keep(pool, event);
    Pin pin;
    if (!entry || !pin_read(entry, &pin))
        return false;
    VEC_PUSH(pool, &pins->signed_by_any, pin);
    if (count_signers(pins, &pin) >= pins_keys_needed(facts))
        VEC_PUSH(pool, &pins->accepted, pin);
    return true;
}

/* A principal reviews each pin only as a difference from the pins before it. So if a compromised
 * key has signed any pin, all pins so far are dropped. */
static void void_key(Pool *pool, Facts *facts, const Digest *key) {
    bool has_signed = false;
    (void)pool;
    EACH (pin, facts->pins.signed_by_any)
        has_signed |= digest_equal(&pin->stamp.key, key);
    if (has_signed)
        facts->pins = (PinFacts){0};
}

static bool lacks_reference(const GateContext *context, const Check *check) {
    const Request *request = context->request;
    if (!check_is_pinned(check))
        return false;
    if (request->pinning.pin > 0)
        return !pins_find(context->facts, request->pinning.pin);
    /* A review asks whether an earlier warrant still stands. If that was granted without a pin, a
     * pin that came later does not count against it. */
    if (request->is_review)
        return false;

    /* Once the ledger has a pin, a request cannot get around it by naming none. */
    const bool ignores_pins = context->facts->pins.accepted.count > 0;
    return ignores_pins || strings_has(&request->in_workspace, check->label.id);
}

const ReasonKind REASON_NOT_PINNED = {
    .code = "not_pinned",
    .words = "runs tests that no principal has pinned; a principal must run `warrant pin`"};

static void judge(GateContext *context, const Gate *gate) {
    const Checks *checks = &context->baseline->checks;
    for (size_t i = 0; i < checks->count; i++)
        if (context->bound_by_gate[i] && lacks_reference(context, &checks->items[i]))
            gate_deny(
                context,
                (Reason){.kind = &REASON_NOT_PINNED, .gate = gate, .check = &checks->items[i]});
}

static void relied_on(Pool *pool, const Decision *decision, const Facts *facts, Digests *keys) {
    EACH (pin, facts->pins.signed_by_any)
        if (pin->stamp.seq <= decision->request.pinning.pin)
            digests_add(pool, keys, &pin->stamp.key);
}

const Rule RULE_PINS = {.since = EDITION_2,
                        .reads = TYPE(PIN),
                        .topic = TOPIC_LEDGER,
                        .follow = follow,
                        .void_key = void_key,
                        .judges_prior_gates = true,
                        .judge = judge,
                        .relied_on = relied_on};
