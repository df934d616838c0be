/* `warrant build`: runs of an agent, each held to the contract and put on the ledger. */
#pragma once

#include "builder/cell/agent.h"
#include "examiner/read_facts.h"

typedef struct AgentRun AgentRun;

typedef struct BuildOptions {
    const Project *project;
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
    void (*on_run)(const struct BuildOptions *options,
                   const AgentRun *run); /* as each ends, or NULL */
    void (*warn)(const char *sentence);  /* before the first run */
} BuildOptions;

struct AgentRun {
    uint64_t entry;  /* of its start */
    uint64_t finish; /* 0 until that is recorded */
    bool has_started;
    bool lacks_file; /* an argument names one that the cell does not have */
    AgentEnd end;
    Digest start;
    Digest snapshot;     /* at its end; its text is empty if none could be taken */
    const char *problem; /* why, then */
    Strings hosts;       /* that it reached, as origins */
    Strings refused;
    VEC(Violation) violations; /* that stand at its end */
    bool is_barred;            /* one of them blocks whatever the agent does next */
};

typedef struct {
    VEC(AgentRun) runs;
    Budgets used; /* by all of them. Tokens and cost are the agent's word */
    bool is_granted;
    const char *verdict; /* the gate's, as a builder is told it; or NULL */
    const char *stopped; /* why it was not started again, or NULL */
} Build;

/* Whether the agent never got to its work, so that there is nothing to examine or to judge. */
bool build_is_false_start(const AgentRun *run);
/* If it fails, `build` still has the runs that were made. */
MUST_CHECK bool build_run(Pool *pool, const BuildOptions *options, Build *build, Error *error);
