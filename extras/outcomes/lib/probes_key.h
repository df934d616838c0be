/* The key `probes` of warrant.yaml: commands that look at the world after a warranted action. */
#pragma once

#include "policy/extra_keys.h"

typedef struct {
    const char *id;
    const char *gate;
    Strings covers;
    const char *statement;
    const char *looks_at; /* its key "source" */
    Strings command;
    bool network;
    Strings secrets;
    uint64_t timeout;
    bool is_independent;
    const Node *source;
} Probe;

typedef VEC(Probe) Probes;

extern const PolicyKey PROBES_KEY;

/* An empty list if the policy has none. */
const Probes *probes_of(const Policy *policy);
/* Of the probes of one gate. */
Digest probes_digest(const Probes *probes, const char *gate);
