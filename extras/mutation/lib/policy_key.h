/* The key `mutation` of warrant.yaml. */
#pragma once

#include "policy/extra_keys.h"

/* The least that a run of `warrant mutate` must try in order to count. */
typedef struct {
    Strings paths;
    uint64_t max; /* 0 if not given */
} MutationPolicy;

extern const PolicyKey MUTATION_KEY;

/* A zeroed one if the policy has no such key. */
const MutationPolicy *mutation_policy_of(const Policy *policy);
