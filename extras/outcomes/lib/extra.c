/* What this extra adds to the core's tables. */
#include "cli/commands.h"
#include "extras/outcomes/lib/probes_key.h"
#include "extras/outcomes/lib/rule.h"
#include "extras/outcomes/lib/views.h"

static const Command COMMANDS[] = {
    {.name = "outcome",
     .operands = "ACTION",
     .options = WITH(CLAIM) | WITH(OUT),
     .extra = EXTRA_OUTCOMES,
     .summary = "probe the world, to see whether the latest warranted action worked",
     .details = "The status is 0 if the outcome is warranted, 1 if it is refuted and 2 if it is "
                "unverifiable. --out writes a signed file, for `warrant outcome verify`."},
    {.name = "outcome verify",
     .operands = "FILE...",
     .options = WITH(TRUST_ANY),
     .extra = EXTRA_OUTCOMES,
     .summary = "check signed outcome files",
     .details =
         "It trusts the keys that --trust names, else the gatekeepers of the project's ledger. The "
         "status is 1 if a file is refused, else 2 if one could not be checked."},
    {.name = "bond grant",
     .operands = "BUILDER AMOUNT",
     .options = WITH(NOTE) | AS_PRINCIPAL,
     .extra = EXTRA_OUTCOMES,
     .summary = "give a builder credit",
     .details = "A warrant for a risky change holds some of it, until its outcome is known."},
    {.name = "bond list",
     .operands = "",
     .options = WITH(WORKSPACE) | WITH(CHANGE) | WITH(AS) | WITH(AUDIENCE) | WITH(RUN),
     .extra = EXTRA_OUTCOMES,
     .summary = "show builders' credit and bonds",
     .details = "A builder is shown only its own."},
    {.name = "rep",
     .operands = "[SOURCE...]",
     .options = WITH(BY_HARNESS) | WITH(TRUST_ANY),
     .extra = EXTRA_OUTCOMES,
     .summary = "show each builder's track record",
     .details = "A SOURCE is a project, a ledger or an outcome file; by default, this project."},
    {0},
};

const Extra OUTCOMES_EXTRA = {
    .policy_key = &PROBES_KEY, .rule = &RULE_BONDS, .views = &OUTCOMES_VIEWS, .commands = COMMANDS};
