#include "gatekeeper/approvals.h"

static uint64_t quorum_of(const Quorums *quorums, const char *gate) {
    EACH (quorum, *quorums)
        if (same(quorum->gate, gate))
            return quorum->keys;
    return 1;
}

uint64_t approvals_needed(const Approvals *approvals, const char *gate, uint64_t setting,
                          size_t principals) {
    const uint64_t earlier = quorum_of(&approvals->quorums, gate);
    /* A team that has lost a key is not locked out. */
    const uint64_t inherited = earlier < principals ? earlier : principals;
    return setting > inherited ? setting : inherited;
}

/* The most that any signer has read in the policy, so that one who lies lowers nothing. */
static uint64_t setting_of(const Approvals *approvals, const char *gate) {
    uint64_t setting = 1;
    EACH (signer, approvals->signers) {
        const uint64_t keys = quorum_of(&signer->quorums, gate);
        setting = keys > setting ? keys : setting;
    }
    return setting;
}

static void settle_quorums(Pool *pool, Approvals *approvals, size_t principals) {
    EACH (named, approvals->latest.quorums) {
        bool is_known = false;
        EACH (quorum, approvals->quorums)
            is_known |= same(quorum->gate, named->gate);
        if (!is_known)
            VEC_PUSH(pool, &approvals->quorums, (Quorum){named->gate, 1});
    }
    bool is_settled = approvals->signers.count > 0;
    EACH (quorum, approvals->quorums) {
        const uint64_t setting = setting_of(approvals, quorum->gate);
        const bool is_met = approvals->signers.count >=
                            approvals_needed(approvals, quorum->gate, setting, principals);
        for (size_t i = 0; is_met && setting < quorum->keys && i < approvals->signers.count; i++)
            digests_add(pool, &approvals->lowerers, &approvals->signers.items[i].stamp.key);
        /* What a compromised key has forbidden stands. */
        if (is_met || (setting > quorum->keys &&
                       approvals->signers.count + approvals->void_signers.count >= setting))
            quorum->keys = setting;
        is_settled &= is_met;
    }
    if (is_settled && !digest_equal(&approvals->settled.baseline, &approvals->latest.baseline))
        approvals->settled_before = approvals->settled;
    if (is_settled)
        approvals->settled = approvals->signers.items[approvals->signers.count - 1];
}

static void apply(Pool *pool, Approvals *approvals, const PastApproval *past) {
    const Approval *approval = &past->approval;
    size_t count = 0;
    if (!digest_equal(&approval->baseline, &approvals->latest.baseline))
        approvals->signers.count = approvals->void_signers.count = 0;
    approvals->latest = *approval;
    EACH (signer, approvals->signers)
        if (!digest_equal(&signer->stamp.key, &approval->stamp.key))
            approvals->signers.items[count++] = *signer;
    approvals->signers.count = count;
    if (past->is_void)
        digests_add(pool, &approvals->void_signers, &approval->stamp.key);
    else
        VEC_PUSH(pool, &approvals->signers, *approval);
    settle_quorums(pool, approvals, past->principals);
}

void approvals_add(Pool *pool, Approvals *approvals, const Approval *approval, size_t principals) {
    const PastApproval past = {*approval, principals, false};
    VEC_PUSH(pool, &approvals->history, past);
    apply(pool, approvals, &past);
}

/* All are counted again, since that key may have helped to lower a quorum. */
void approvals_void(Pool *pool, Approvals *approvals, const Digest *key) {
    const Approvals old = *approvals;
    *approvals = (Approvals){0};
    approvals->history = old.history;
    EACH (past, approvals->history) {
        past->is_void |= digest_equal(&past->approval.stamp.key, key);
        apply(pool, approvals, past);
    }
}
