#include "cli/commands.h"

static const Command CORE_COMMANDS[] = {
    {.name = "init",
     .operands = "[PATH]",
     .options = WITH(NAME) | WITH(WORKSPACE) | WITH(TESTS),
     .run = command_init,
     .summary = "start a project",
     .details = "Writes a policy, an intent and checks, and overwrites nothing. With --workspace "
                "it finds the "
                "test suite, its toolchain and its dependencies, and runs it once in a cell. "
                "Without a suite "
                "the checks are samples."},
    {.name = "check",
     .operands = "",
     .options = WITH(WORKSPACE) | WITH(REV) | WITH(CONTROLS) | WITH(JOBS),
     .run = command_check,
     .summary = "validate the project; show coverage, separation and approval",
     .details = "It runs no check, unless with --controls. The status is then 1 if one passes "
                "without code, "
                "or gets a control wrong."},
    {.name = "approve",
     .operands = "",
     .options = AS_PRINCIPAL | WITH(NOTE) | WITH(EXPECT) | WITH(DRY_RUN),
     .run = command_approve,
     .summary = "make the intent, checks and policy binding",
     .details = "It shows what has changed since the last approval, and any further change voids "
                "this one. "
                "The first also pins the workspace's tests. Review with --dry-run, then sign with "
                "--expect."},
    {.name = "pin",
     .operands = "",
     .options = WITH_SOURCE | AS_PRINCIPAL | WITH(NOTE) | WITH(EXPECT) | WITH(DRY_RUN),
     .run = command_pin,
     .summary = "accept a change's tests and harness as the reference",
     .details = "It shows what differs in pinned files, named tests and dependencies, and voids no "
                "approval. "
                "Review with --dry-run, then sign with --expect."},
    {.name = "promise",
     .operands = "ID [TEXT]",
     .options = WITH(HIDDEN) | WITH(VISIBLE) | WITH(FROM) | WITH(FIX_REV) | WITH(YES) |
                WITH(WORKSPACE) | WITH(JOBS) | AS_PRINCIPAL | WITH(NOTE),
     .run = command_promise,
     .summary = "add a promise with its tests, and approve it",
     .details = "It tries the tests on the reference, and the promise is pending if they fail "
                "there. Nothing "
                "is changed until you agree. Without TEXT, it adds tests to a promise that the "
                "intent has."},
    {.name = "brief",
     .operands = "",
     .options = WITH(OUT),
     .run = command_brief,
     .summary = "print the builder's instructions",
     .details = "They hold the intent and the visible checks, and nothing of the hidden ones."},
    {.name = "verify",
     .operands = "",
     .options = WITH_SOURCE | WITH(CHANGE) | WITH(BASE) | WITH(AUDIENCE) | WITH(SELECT) |
                WITH(JOBS) | WITH(DELIVERS) | WITH(SHARD) | WITH(BUNDLE) | WITH(RUN),
     .run = command_verify,
     .summary = "run the checks on a snapshot, and record the evidence",
     .details = "The status is 1 if a promise that is not pending, or that --delivers names, is "
                "unmet. With "
                "--bundle it is 0 once that is written."},
    {.name = "gate",
     .operands = "ACTION [COMMAND...]",
     .options = WITH_SOURCE | WITH(CHANGE) | WITH(AUDIENCE) | WITH(DELIVERS) | WITH(DRY_RUN) |
                WITH(EXPORT) | WITH(BASE) | WITH(AS) | WITH(EXEC) | WITH(RUN),
     .run = command_gate,
     .summary = "grant or deny an action, such as merge",
     .details = "It judges the evidence that verify has recorded. The status is 1 for a denial; "
                "with --exec, "
                "also if the command fails."},
    {.name = "report",
     .operands = "",
     .options = WITH_SOURCE | WITH(CHANGE) | WITH(AUDIENCE) | WITH(BASE) | WITH(AS) | WITH(FORMAT) |
                WITH(OUT) | WITH(RUN) | WITH(DELIVERS),
     .run = command_report,
     .summary = "show which promises are kept, broken or unchecked",
     .details = "It runs no check and records nothing."},
    {.name = "collect",
     .operands = "FILE...",
     .options = WITH_SOURCE | WITH(CHANGE) | WITH(BASE) | WITH(AUDIENCE) | WITH(DELIVERS),
     .run = command_collect,
     .summary = "record the bundles that shards of verify or mutate have written",
     .details =
         "It checks their keys, snapshot and baseline, and records each once. The status is 1 if a "
         "promise is unmet or a shard is missing."},
    {.name = "sync",
     .operands = "",
     .run = command_sync,
     .summary = "fetch the ledger from project.remote",
     .details = "It also pushes any entries that the remote lacks. Commands that record do both by "
                "themselves."},
    {.name = "snapshot",
     .operands = "",
     .options = WITH_SOURCE | WITH(OUT),
     .run = command_snapshot,
     .summary = "print a workspace's digest; --out saves its tar",
     .details = "Outside a project it takes the current folder, with the default exclusions."},
    {.name = "quote",
     .operands = "ACTION",
     .options = WITH_SOURCE | WITH(CHANGE) | WITH(BASE) | WITH(AS) | WITH(AUDIENCE) |
                WITH(DELIVERS) | WITH(RUN),
     .run = command_quote,
     .summary = "show a change's risk, and what the gate will demand",
     .details = "It runs no check and records nothing."},
    {.name = "signoff",
     .operands = "ACTION",
     .options = WITH_SOURCE | WITH(EXPECT) | WITH(NOTE) | AS_PRINCIPAL,
     .run = command_signoff,
     .summary = "accept the risk of this snapshot, for one gate",
     .details = "Its checks must still pass. `warrant quote` gives the digest for --expect."},
    {.name = "incident add",
     .operands = "ID DESCRIPTION",
     .options = WITH(PROMISE) | WITH(CLAUSE) | WITH(WARRANT) | AS_PRINCIPAL,
     .run = command_incident_add,
     .summary = "record something that went wrong in use",
     .details = "Gates with require_regressions deny until a check guards against it."},
    {.name = "incident list",
     .operands = "",
     .run = command_incident_list,
     .summary = "list the incidents",
     .details = "Each is open, guarded against by a check, or closed."},
    {.name = "incident close",
     .operands = "ID",
     .options = WITH(REASON) | AS_PRINCIPAL,
     .required = WITH(REASON),
     .run = command_incident_close,
     .summary = "end an incident that no check could guard against",
     .details = "It then stops no gate."},
    {.name = "deliver",
     .operands = "ID",
     .run = command_deliver,
     .summary = "make a pending promise bind everyone",
     .details = "Run it when the feature has landed. It cannot be undone."},
    {.name = "reopen",
     .operands = "[CHECK]",
     .options = WITH(REASON) | WITH_SOURCE | WITH(CHANGE) | WITH(ATTEMPTS) | WITH(VIOLATIONS) |
                AS_PRINCIPAL,
     .run = command_reopen,
     .summary = "set aside a failure, a revocation, attempts or violations",
     .details =
         "Give a check's ID to set aside its failures on this snapshot; it must then pass. Give a "
         "gate's name or a warrant's entry to set aside a revocation. Either needs --reason. "
         "--attempts and --violations take no CHECK."},
    {.name = "override",
     .operands = "ACTION",
     .options = WITH(REASON) | WITH(FOR) | WITH_SOURCE | AS_PRINCIPAL,
     .required = WITH(REASON),
     .run = command_override,
     .summary = "let this snapshot through one gate for a while",
     .details = "The gate then exits with 0 and says OVERRIDDEN, but grants no warrant."},
    {.name = "revoke",
     .operands = "ENTRY",
     .options = WITH(REASON) | AS_PRINCIPAL,
     .required = WITH(REASON),
     .run = command_revoke,
     .summary = "withdraw a warrant",
     .details =
         "Its snapshot earns no new one for that action until a principal runs `warrant reopen`."},
    {.name = "log",
     .operands = "",
     .options = WITH(TYPE) | WITH(SINCE) | WITH(UNTIL) | WITH(SNAPSHOT) | WITH(OTEL) |
                WITH(VERIFY) | WITH(CHECKPOINT) | WITH(ACCEPT) | AS_PRINCIPAL,
     .run = command_log,
     .summary = "show the ledger, or check that it is intact",
     .details =
         "With --verify the status is 1 if anything was altered or is missing, or a decision is "
         "false."},
    {.name = "why",
     .operands = "[ENTRY]",
     .run = command_why,
     .summary = "trace a decision to its rule, approval, evidence and promises",
     .details =
         "By default the latest. The status is 1 if it does not follow from the ledger, or its "
         "evidence is lost."},
    {.name = "replay",
     .operands = "ENTRY",
     .options = WITH(JOBS) | WITH(NO_SANDBOX),
     .run = command_replay,
     .summary = "run the stored checks of a decision or a run again, and compare",
     .details = "It records nothing. The status is 1 if a result differs."},
    {.name = "pack",
     .operands = "ACTION",
     .options = WITH(OUT) | WITH(ENTRY) | WITH(WITH_HIDDEN) | WITH_SOURCE,
     .required = WITH(OUT),
     .run = command_pack,
     .summary = "write one tar with all that a stranger needs to check a warrant",
     .details = "It takes the latest decision on the action; with --workspace or --rev, the latest "
                "for that "
                "snapshot. The status is 1 unless that is a warrant."},
    {.name = "audit",
     .operands = "FILE",
     .options = WITH(TRUST) | WITH(REPLAY) | WITH(ALLOW_HOST) | WITH(JOBS) | WITH(ARTIFACT) |
                WITH(CHECKPOINT),
     .required = WITH(TRUST),
     .run = command_audit,
     .summary = "check a pack, trusting one principal's key",
     .details = "It needs no project and no network. The status is 1 if it finds any error."},
    {.name = "attest",
     .operands = "ACTION",
     .options = WITH(OUT) | WITH(ENTRY) | WITH_SOURCE,
     .required = WITH(OUT),
     .run = command_attest,
     .summary = "write a warrant as a SLSA verification summary, for cosign",
     .details =
         "It chooses the warrant as pack does. The status is 1, and nothing is written, unless the "
         "gate would grant again now."},
    {.name = "checkpoint",
     .operands = "",
     .options = WITH(OUT) | WITH(PROVE),
     .run = command_checkpoint,
     .summary = "print a signed note of the ledger as it is",
     .details = "Keep it where no builder can write. `warrant log --verify --checkpoint FILE` then "
                "exposes a "
                "ledger that was cut short or rewritten."},
    {.name = "key new",
     .operands = "NAME",
     .options = WITH(PASSPHRASE),
     .run = command_key_new,
     .summary = "make a key on this machine",
     .details = "It needs no project. A principal then gives it a role, with `warrant key add`."},
    {.name = "key list",
     .operands = "",
     .run = command_key_list,
     .summary = "list the ledger's keys and this machine's",
     .details = "Outside a project it lists only this machine's."},
    {.name = "key export",
     .operands = "NAME",
     .options = WITH(OUT),
     .run = command_key_export,
     .summary = "print a public key as PEM",
     .details = "The usual keys are named principal and machine. A name that is not on this "
                "machine is looked "
                "up in the ledger."},
    {.name = "key add",
     .operands = "NAME [FILE]",
     .options = WITH(ROLE) | AS_PRINCIPAL,
     .required = WITH(ROLE),
     .run = command_key_add,
     .summary = "give a key its roles, on the ledger",
     .details = "FILE is the public key; without it, this machine's key of that name is taken. No "
                "key is both "
                "a principal's and a machine's."},
    {.name = "key revoke",
     .operands = "NAME",
     .options = WITH(COMPROMISED) | WITH(KEEP) | WITH(REASON) | AS_PRINCIPAL,
     .run = command_key_revoke,
     .summary = "end a key's roles for good",
     .details =
         "What it has signed still counts, unless it was compromised. NAME may be the key's ID."},
    {.name = "shell",
     .operands = "CHECK",
     .options = WITH_SOURCE | WITH(BRIDGE),
     .run = command_shell,
     .summary = "open a shell in a check's cell, to see why it fails",
     .details =
         "Setup and the check's services run first. There, `check` runs the check. Nothing is "
         "recorded."},
    {.name = "build",
     .operands = "AGENT...",
     .options = WITH(WORKSPACE) | WITH(CHANGE) | WITH(RUN_AS) | WITH(HARNESS) | WITH(UNTIL_GATE) |
                WITH(DELIVERS) | WITH(MAX_RUNS) | WITH(INPUT),
     .run = command_build,
     .summary = "run an agent in a cell, on the real workspace",
     .details =
         "Put -- before its command. The status is 0 if the agent's is; with --until, if that gate "
         "grants."},
    {.name = "ask",
     .operands = "QUESTION",
     .options = WITH(WORKSPACE) | WITH(CHANGE) | WITH(PROMISE),
     .run = command_ask,
     .summary = "ask the principal about an unclear promise",
     .details = "`warrant report` shows the question until the next approval."},
    {.name = "hook pre-tool-use",
     .operands = "",
     .options = WITH(WORKSPACE) | WITH(CHANGE) | WITH(RUN),
     .run = command_hook_pre_tool_use,
     .summary = "hold an agent's next tool call to the contract",
     .details = "It reads Claude Code's hook JSON. The status is 0 to allow the call, else 2."},
    {.name = "hook stop",
     .operands = "",
     .options = WITH(WORKSPACE) | WITH(CHANGE) | WITH(DELIVERS),
     .run = command_hook_stop,
     .summary = "send an agent back while promises are unmet",
     .details =
         "It reads Claude Code's hook JSON, and verifies. The status is 0 to let it stop, else 2."},
    {.name = "hook pre-receive",
     .operands = "",
     .options = WITH(WORKSPACE) | WITH(CHANGE) | WITH(PROTECT) | WITH(GATE) | WITH(AS),
     .run = command_hook_pre_receive,
     .summary = "refuse a push to a protected branch without a warrant",
     .details = "Git runs it in the repository that is pushed to. It verifies, and tells the "
                "pusher only what "
                "a builder may know. The change is by default the ref and the pusher."},
    {.name = "mcp",
     .operands = "[SERVER...]",
     .options = WITH(WORKSPACE) | WITH(CHANGE) | WITH(AS) | WITH(DELIVERS) | WITH(PROXY),
     .run = command_mcp,
     .summary = "serve the builder's commands to an agent, over MCP",
     .details = "It speaks on standard input and output, and always as the builder. With --proxy "
                "it serves "
                "the tools of SERVER in the place of its own."},
    {.name = "doctor",
     .operands = "",
     .run = command_doctor,
     .summary = "try what cells need of this machine, and tell how to fix it",
     .details = "It needs no project. The status is 1 if no cell can be made."},
    {.name = "gc",
     .operands = "",
     .options = WITH(OLDER_THAN),
     .run = command_gc,
     .summary = "remove cached trees, and old snapshots that no gate let through",
     .details = "It never removes evidence, or anything that a warrant relies on."},
    {0},
};

static void add_table(Pool *pool, const Command *table, Commands *commands) {
    for (const Command *command = table; command && command->name; command++)
        VEC_PUSH(pool, commands, command);
}

Commands commands_all(Pool *pool) {
    Commands commands = {0};
    add_table(pool, CORE_COMMANDS, &commands);
    EACH_EXTRA (extra)
        add_table(pool, extra_get(extra)->commands, &commands);
    return commands;
}
