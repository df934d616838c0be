/* Files that were found kept show nothing if a compromised key chose what they were compared with.
 * The facts are those of the row for guarded files. */
#include "gatekeeper/rule.h"

static const KnownBase *base_of(const Facts *facts, const Request *request) {
    const Comparison *comparison = guarded_comparison(facts, request->change, &facts->snapshot);
    return comparison && comparison->files == FILES_KEPT ? comparison->base : NULL;
}

static void judge(GateContext *context, const Gate *gate) {
    const KnownBase *base = base_of(context->facts, context->request);
    (void)gate;
    if (context->baseline->contract && base && base->is_void)
        gate_deny(context, (Reason){.kind = &REASON_CONTRACT_UNCHECKED});
}

static void relied_on(Pool *pool, const Decision *decision, const Facts *facts, Digests *keys) {
    for (const KnownBase *base = base_of(facts, &decision->request); base; base = base->source) {
        digests_add(pool, keys, &base->key);
        digests_add(pool, keys, &base->examiner);
    }
}

const Rule RULE_SOUND_BASE = {.since = EDITION_2, .judge = judge, .relied_on = relied_on};
