#include "gatekeeper/approvals.h"

static uint64_t quorum_of(const Quorums *quorums, const char *gate) {
    EACH (quorum, *quorums)
        if (same(quorum->gate, gate))
            return quorum->keys;
    return 1;
}

uint64_t approvals_needed(const Approvals *approvals, const char *gate, uint64_t setting,
                          size_t principals) {
    uint64_t quorum = quorum_of(&approvals->quorums, gate);
    /* A team that has lost a key could otherwise never meet its quorum again, nor lower it. */
    if (quorum > principals)
        quorum = principals;
    return setting > quorum ? setting : quorum;
}

/* Each approval records the policy's numbers. We take the largest that any signer has recorded, so
 * that a signer who records a false, low number lowers nothing. */
static uint64_t recorded_setting(const Approvals *approvals, const char *gate) {
    uint64_t setting = 1;
    EACH (signer, approvals->signers) {
        const uint64_t keys = quorum_of(&signer->quorums, gate);
        if (keys > setting)
            setting = keys;
    }
    return setting;
}

/* A gate that the latest approval names for the first time starts with a quorum of 1. */
static void add_new_gates(Pool *pool, Approvals *approvals) {
    EACH (named, approvals->latest.quorums) {
        bool is_known = false;
        EACH (quorum, approvals->quorums)
            is_known |= same(quorum->gate, named->gate);
        if (!is_known)
            VEC_PUSH(pool, &approvals->quorums, (Quorum){.gate = named->gate, .keys = 1});
    }
}

/* Moves a gate's quorum to the policy's number if enough keys have approved. Tells whether the gate
 * has the signers that it needs. */
static bool update_quorum(Pool *pool, Approvals *approvals, Quorum *quorum, size_t principals) {
    const size_t signers = approvals->signers.count;
    const uint64_t setting = recorded_setting(approvals, quorum->gate);
    const bool is_met = signers >= approvals_needed(approvals, quorum->gate, setting, principals);

    if (is_met && setting < quorum->keys)
        EACH (signer, approvals->signers)
            digests_add(pool, &approvals->lowerers, &signer->stamp.key);

    /* A void approval still helps to raise a quorum, since that can only make the gate stricter. */
    const bool is_raised =
        setting > quorum->keys && signers + approvals->void_signers.count >= setting;
    if (is_met || is_raised)
        quorum->keys = setting;
    return is_met;
}

static void settle_quorums(Pool *pool, Approvals *approvals, size_t principals) {
    add_new_gates(pool, approvals);

    bool is_settled = approvals->signers.count > 0;
    EACH (quorum, approvals->quorums)
        if (!update_quorum(pool, approvals, quorum, principals))
            is_settled = false;
    if (!is_settled)
        return;

    if (!digest_equal(&approvals->settled.baseline, &approvals->latest.baseline))
        approvals->settled_before = approvals->settled;
    approvals->settled = approvals->signers.items[approvals->signers.count - 1];
}

static void remove_signer(Approvals *approvals, const Digest *key) {
    size_t kept = 0;
    EACH (signer, approvals->signers)
        if (!digest_equal(&signer->stamp.key, key))
            approvals->signers.items[kept++] = *signer;
    approvals->signers.count = kept;
}

static void count_approval(Pool *pool, Approvals *approvals, const PastApproval *past) {
    const Approval *approval = &past->approval;
    if (!digest_equal(&approval->baseline, &approvals->latest.baseline)) {
        approvals->signers.count = 0;
        approvals->void_signers.count = 0;
    }
    approvals->latest = *approval;

    /* A key that approves twice counts once. */
    remove_signer(approvals, &approval->stamp.key);
    if (past->is_void)
        digests_add(pool, &approvals->void_signers, &approval->stamp.key);
    else
        VEC_PUSH(pool, &approvals->signers, *approval);

    settle_quorums(pool, approvals, past->principals);
}

void approvals_add(Pool *pool, Approvals *approvals, const Approval *approval, size_t principals) {
    const PastApproval past = {.approval = *approval, .principals = principals};
    VEC_PUSH(pool, &approvals->history, past);
    count_approval(pool, approvals, &past);
}

/* Every approval is counted again from the start, since the key may have helped to lower a
 * quorum. */
void approvals_void(Pool *pool, Approvals *approvals, const Digest *key) {
    const Approvals old = *approvals;
    *approvals = (Approvals){0};
    approvals->history = old.history;
    EACH (past, approvals->history) {
        past->is_void |= digest_equal(&past->approval.stamp.key, key);
        count_approval(pool, approvals, past);
    }
}
