#include "ledger/approvals.h"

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
    EACH (quorum, approvals->quorums) {
        const uint64_t setting = setting_of(approvals, quorum->gate);
        if (approvals->signers.count >=
            approvals_needed(approvals, quorum->gate, setting, principals))
            quorum->keys = setting;
    }
}

void approvals_void(Approvals *approvals, const Digest *key) {
    size_t count = 0;
    EACH (signer, approvals->signers)
        if (!digest_equal(&signer->stamp.key, key))
            approvals->signers.items[count++] = *signer;
    approvals->signers.count = count;
}

void approvals_add(Pool *pool, Approvals *approvals, const Approval *approval, size_t principals) {
    if (!digest_equal(&approval->baseline, &approvals->latest.baseline)) {
        approvals->previous = approvals->latest;
        approvals->signers.count = 0;
    }
    approvals->latest = *approval;
    approvals_void(approvals, &approval->stamp.key);
    VEC_PUSH(pool, &approvals->signers, *approval);
    settle_quorums(pool, approvals, principals);
}
