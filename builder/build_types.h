/* What `warrant build` is asked to do, and what its runs come to. */
#pragma once

#include "builder/cell/agent.h"
#include "builder/usage.h"
#include "examiner/record/contract_guard.h"

typedef struct {
    uint64_t entry;  /* of its start */
    uint64_t finish; /* 0 until that is recorded */
    bool has_started;
    bool lacks_file; /* an argument names a file that the cell does not have */
    AgentEnd end;
    Usage usage;
    Digest start;
    Digest snapshot;     /* at its end; its text is empty if none could be taken */
    const char *problem; /* why what it left could not be examined, or NULL */
    Strings hosts;       /* that it reached, as origins */
    Strings refused;
    StandingViolations violations; /* at its end */
} AgentRun;

typedef struct BuildOptions {
    const Project *project;
    const struct ContractSteps *contract; /* builder/contract_steps.h; NULL without a contract */
    Ledger *ledger;
    const char *workspace;
    const char *change;       /* as it is recorded */
    const char *given_change; /* as --change gave it, or NULL */
    const char *name;
    const char *harness; /* or NULL */
    Strings command;
    const Buf *input; /* JSON, or NULL */
    json_t *input_value;
    const char *until; /* a gate, or NULL */
    Strings delivers;
    uint64_t most_runs;
    int out;
    RequestCheck *check_request;
    /* Is told of each run as it ends. May be NULL. */
    void (*on_run)(const struct BuildOptions *options, const AgentRun *run);
    void (*warn)(const char *sentence); /* before the first run */
} BuildOptions;

/* Tokens and cost are the agent's word. */
typedef struct {
    uint64_t milliseconds;
    uint64_t tokens;
    uint64_t cost; /* millionths of a dollar */
} Spending;

typedef struct {
    VEC(AgentRun) runs;
    Spending used;            /* by all of the runs */
    const char *spent_budget; /* the contract's budget that leaves no other run, or NULL */
    bool is_granted;
    const char *verdict; /* the gate's, as a builder is told it; or NULL */
    const char *stopped; /* why the agent was not started again, or NULL */
} Build;
