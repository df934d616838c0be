/* One run of an agent in its cell: from the plan of that cell to what the agent has left behind. */
#pragma once

#include "builder/git/commits.h"
#include "builder/rpc/server.h"

/* Plans the mounts of the workspace under a contract that limits effects. `hides` tells whether any
 * file is kept from being read. */
typedef bool MountPlanner(Pool *pool, const ContractFile *contract, const char *workspace,
                          Strings *mounts, bool *hides, Error *error);

typedef struct {
    const Project *project;
    MountPlanner *plan_mounts; /* NULL without a contract */
    const char *workspace;
    const char *name;
    Strings command;
    Strings env; /* more variables */
    const char *brief;
    const Buf *input; /* or NULL */
    uint64_t timeout; /* seconds */
    int out;          /* where its standard output goes */
    const char *side_ref;
    RpcClient client;
    RequestCheck *check_request;
    /* See ProxyOptions. */
    void (*tell)(void *context, const char *origin, bool is_allowed);
    void *context;
} AgentOptions;

typedef struct {
    Outcome outcome;
    Buf output; /* the files that it may write; `data` is NULL for one that it did not */
    Buf usage;
    Commits commits;
    const char *git_problem; /* why its commits were not taken, or NULL */
    Strings disarmed;
    Strings git_notes; /* sentences for the user, on all that did not simply land */
} AgentEnd;

typedef struct Agent Agent;

/* Makes the sandbox, which lasts as long as the pool. Nothing of the agent has run yet. */
MUST_CHECK bool agent_prepare(Pool *pool, const AgentOptions *options, Agent **agent, Error *error);
/* See command_files_lacking. */
Strings agent_lacking_files(Pool *pool, const Agent *agent, const AgentOptions *options);
/* `options` may have changed only in its RPC client and side_ref. Even if this fails, as when the
 * user interrupts, the agent is gone, `end` is filled in as far as can be, and the workspace is
 * safe for git unless the error says otherwise. */
MUST_CHECK bool agent_run(Pool *pool, Agent *agent, const AgentOptions *options, AgentEnd *end,
                          Error *error);
