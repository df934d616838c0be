/* The policy, as warrant.yaml gives it: where things are, what a cell holds, and what each gate
 * demands. policy_read.h reads the file, and policy_json.h gives the form that is digested and
 * stored. */
#pragma once

#include "base/common_types.h"
#include "base/extra.h"
#include "base/json.h"
#include "policy/yaml.h"

#define POLICY_FILE "warrant.yaml"
#define ATTEMPTS_UNLIMITED UINT64_MAX

typedef struct {
    bool is_given;
    uint64_t value;
} Percentage;

typedef struct {
    const char *name;
    Strings selectors;
    Strength min_strength;
    Isolation min_isolation;
    bool cover_all_intent;
    bool require_regressions;
    Strings after;
    uint64_t approvals;
    uint64_t max_age;      /* seconds; 0 for any */
    uint64_t max_attempts; /* as it is written; 0 if it is not. See policy_gate_attempts */
    bool require_controls;
    Percentage min_mutation_score;
    const Node *source;
} Gate;

typedef VEC(Gate) Gates;

typedef struct {
    Strings command;
    bool has_inputs; /* it then sees only those files, and what it makes is cached */
    Strings inputs;
    bool network;
    uint64_t timeout;
    Strings secrets;
    Strings env;
    const char *subfolder; /* of the workspace, in which it runs; or NULL */
} Step;

typedef VEC(Step) Steps;

/* All that shapes the cells of every check. */
typedef struct {
    Strings mounts; /* as written, like `path` */
    Strings path;
    Strings env;
    Limits limits;
    bool copy; /* real copies in the place of overlays */
    Steps setup;
    Strings generated; /* patterns: files of the snapshot that checks get as setup left them */
} SandboxPolicy;

/* What an agent gets in its cell, besides what checks get. */
typedef struct {
    bool is_given;
    Strings variables; /* the names of the host's variables that are passed in */
    Strings env;
    Strings mounts;
    Strings writable;
    Strings path;
    bool has_network; /* it has the host's whole network */
    Strings hosts;    /* otherwise it can reach only these, through the proxy */
    Limits limits;
    const char *contract; /* or NULL */
} BuilderPolicy;

/* A workspace that tests the checks. It is known to be good, or else to break the promises in
 * `breaks`. */
typedef struct {
    const char *workspace;
    Strings breaks;
    const Node *source;
} Control;

typedef VEC(Control) Controls;

typedef struct {
    const char *name;
    Strings paths;
    Strings selectors;
    bool signoff;
    uint64_t bond;
    uint64_t expiry; /* of the bond, in seconds */
    const Node *source;
} RiskClass;

typedef VEC(RiskClass) RiskClasses;

/* Paths are as written: relative to the policy's folder, or starting with "/" or "~/". */
typedef struct {
    const char *file;
    const Node *source;
    const char *name;   /* NULL if not given */
    const char *domain; /* NULL if not given */
    const char *intent;
    const char *workspace; /* NULL if not given */
    const char *ledger;
    const char *remote; /* NULL if not given */
    const char *public_folder;
    const char *holdout_folder;
    Strings exclude;
    bool keeps_tracked; /* `exclude` leaves out nothing that git tracks */
    Strings pinned;     /* patterns of the files to pin, applied after the default ones */
    SandboxPolicy sandbox;
    BuilderPolicy builder;
    Controls controls;
    RiskClasses risk; /* from the lowest up */
    Strings pending;
    Gates gates;
    const void *extra_values[EXTRA_COUNT]; /* see extra_keys.h */
} Policy;

/* NULL if there is no such gate. */
const Gate *policy_gate(const Policy *policy, const char *name);
/* Like policy_gate, for a name that a user typed. The error lists the gates. */
MUST_CHECK bool policy_require_gate(const Policy *policy, const char *name, const Gate **gate,
                                    Error *error);

const char *policy_domain(const Policy *policy);
/* How many failed attempts a gate allows, or 0 for any number. */
uint64_t policy_gate_attempts(const Policy *policy, const Gate *gate);
/* The lowest limit on attempts of any gate, or 0 if no gate has one. */
uint64_t policy_max_attempts(const Policy *policy);
