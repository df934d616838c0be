#include "policy/policy.h"

#include "base/text.h"

enum { DEFAULT_ATTEMPTS = 25 };

const Gate *policy_gate(const Policy *policy, const char *name) {
    EACH (gate, policy->gates)
        if (same(gate->name, name))
            return gate;
    return NULL;
}

bool policy_require_gate(const Policy *policy, const char *name, const Gate **gate, Error *error) {
    SCOPED_POOL(local);
    *gate = policy_gate(policy, name);
    if (*gate)
        return true;
    Strings names = {0};
    EACH (other, policy->gates)
        VEC_PUSH(local, &names, other->name);
    error_set(error, "there is no gate \"%s\"; the gates are: %s", name,
              strings_join(local, &names, ", "));
    return FAIL_OPENLY(error);
}

const char *policy_domain(const Policy *policy) {
    return policy->domain ? policy->domain : "code";
}

uint64_t policy_gate_attempts(const Policy *policy, const Gate *gate) {
    /* The default applies only if no gate has `max_attempts`. All gates count the same attempts, so
     * one gate's default would otherwise undercut a higher limit that was set on another. */
    bool any_is_set = false;
    EACH (other, policy->gates)
        any_is_set |= other->max_attempts > 0;
    if (!any_is_set)
        return DEFAULT_ATTEMPTS;
    return gate->max_attempts == ATTEMPTS_UNLIMITED ? 0 : gate->max_attempts;
}

uint64_t policy_max_attempts(const Policy *policy) {
    uint64_t lowest = 0;
    EACH (gate, policy->gates) {
        const uint64_t most = policy_gate_attempts(policy, gate);
        if (most > 0 && (lowest == 0 || most < lowest))
            lowest = most;
    }
    return lowest;
}
