/* What this extra adds to the core's tables. */
#include "cli/commands.h"
#include "extras/contracts/lib/compare_files.h"
#include "extras/contracts/lib/format/contract.h"
#include "extras/contracts/lib/mcp/proxy.h"
#include "extras/contracts/lib/rules/rule.h"

static const Command COMMANDS[] = {
    {.name = "contract validate",
     .operands = "FILE",
     .extra = EXTRA_CONTRACTS,
     .summary = "check an agent contract",
     .details =
         "It lists each key that is accepted but not enforced. The status is 1 if it is invalid."},
    {.name = "contract compat",
     .operands = "INNER OUTER",
     .extra = EXTRA_CONTRACTS,
     .summary = "check that one contract fits inside another",
     .details = "The status is 1 if INNER allows more than OUTER."},
    {.name = "contract infer",
     .operands = "[TRACE]",
     .options = WITH(RUN_ENTRY) | WITH(AGENT_NAME) | WITH(OUT),
     .extra = EXTRA_CONTRACTS,
     .summary = "draft a contract from a JSONL trace, or from a recorded run",
     .details = "Read the draft before you use it: it allows all that the agent has done."},
    {0},
};

const Extra CONTRACTS_EXTRA = {.rule = &RULE_CONTRACTS,
                               .commands = COMMANDS,
                               .contract_format = &CONTRACT_FORMAT,
                               .contract_guard = &CONTRACT_GUARD,
                               .mcp_proxy = &MCP_PROXY};
