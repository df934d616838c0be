#include "cli/commands.h"

#include "base/threads.h"
#include "policy/selector.h"

const Option OPTIONS[OPTION_COUNT] = {
    [OPTION_NAME] = {"--name", NULL, "NAME", false, "the project's name; by default its folder's"},
    [OPTION_AGENT_NAME] = {"--name", NULL, "NAME", false, "the agent's name, for the draft"},
    [OPTION_WORKSPACE] = {"--workspace", NULL, "W", false,
                          "the builder's folder, tar or zip, in the place of project.workspace"},
    [OPTION_TESTS] = {"--tests", NULL, "RUNNER", false,
                      "the test runner, such as pytest, for a project that has no tests yet"},
    [OPTION_REV] = {"--rev", NULL, "REV", false,
                    "take this commit of the workspace's git repository"},
    [OPTION_OLDER_THAN] = {"--older-than", NULL, "TIME", false,
                           "only snapshots that no entry has named for 0, 12h, 7d (the default)"},
    [OPTION_HIDDEN] = {"--hidden", NULL, "FILE...", true, "tests that the builder never sees"},
    [OPTION_VISIBLE] = {"--visible", NULL, "FILE...", true, "tests that the builder is shown"},
    [OPTION_FROM] = {"--from", NULL, "DIR", false,
                     "hide the tests that this fixed copy adds or changes"},
    [OPTION_FIX_REV] =
        {"--rev", NULL, "REV", false,
         "take the tests of this commit; they are hidden only if it is one of --from"},
    [OPTION_YES] = {"--yes", NULL, NULL, false, "approve without asking"},
    [OPTION_AUDIENCE] = {"--audience", NULL, "A", false,
                         "principal (the default), or builder to keep hidden checks hidden"},
    [OPTION_SELECT] = {"--select", NULL, "SEL", true, "run only these checks: " SELECTOR_FORMS},
    [OPTION_JOBS] = {"-j", "--jobs", "N", false, "checks at a time; by default one for each CPU"},
    [OPTION_NO_SANDBOX] = {"--no-sandbox", NULL, NULL, false,
                           "use no cell: checks, git for --rev, and --exec run unprotected as you"},
    [OPTION_CHANGE] = {"--change", NULL, "ID", false,
                       "the work whose attempts are counted; by default the workspace's path"},
    [OPTION_BASE] = {"--base", NULL, "REV", false,
                     "the commit at which the change began, for its contract and its risk"},
    [OPTION_CONTROLS] = {"--controls", NULL, NULL, false,
                         "also run the checks on workspaces whose right results are known"},
    [OPTION_MAX] = {"--max", NULL, "N", false, "how many mutants; by default mutation.max, or 100"},
    [OPTION_PATHS] = {"--paths", NULL, "PATTERN", true,
                      "only these files: gitignore patterns, separated by commas"},
    [OPTION_SEED] = {"--seed", NULL, "N", false,
                     "draw other mutants than the usual; no gate counts that run"},
    [OPTION_FORMAT] = {"--format", NULL, "FORM", false,
                       "text (the default), markdown, html, json or junit"},
    [OPTION_MERGE_INTO] = {"--merge-into", NULL, "REV", false,
                           "take the tree that merging --rev, or HEAD, into this would give"},
    [OPTION_EXPORT] = {"--export", NULL, "FILE", false,
                       "write the snapshot that is let through, as a tar"},
    [OPTION_EXEC] = {"--exec", NULL, NULL, false,
                     "on a warrant, run COMMAND in a copy of the snapshot, without the keys"},
    [OPTION_SHARD] = {"--shard", NULL, "I/N", false,
                      "do only this share of the work, for --bundle"},
    [OPTION_BUNDLE] = {"--bundle", NULL, "FILE", false,
                       "write signed evidence here, and leave the ledger alone"},
    [OPTION_PROTECT] = {"--protect", NULL, "PATTERN", true,
                        "these branches; by default main, master and the repository's own default"},
    [OPTION_GATE] = {"--gate", NULL, "ACTION", false, "the gate that must grant; by default merge"},
    [OPTION_PROXY] = {"--proxy", NULL, NULL, false,
                      "stand before SERVER, and hold its tool calls to the contract"},
    [OPTION_AS] = {"--as", NULL, "NAME", false,
                   "the builder's name; by default that of the change's last run"},
    [OPTION_RUN_AS] = {"--as", NULL, "NAME", false, "the builder's name; by default its program's"},
    [OPTION_HARNESS] = {"--harness", NULL, "NAME", false, "what runs the model, for the record"},
    [OPTION_UNTIL_GATE] = {"--until", NULL, "ACTION", false,
                           "start the agent again until this gate grants"},
    [OPTION_MAX_RUNS] = {"--max-runs", NULL, "N", false,
                         "with --until, the most runs; by default 10"},
    [OPTION_INPUT] = {"--input", NULL, "FILE", false,
                      "JSON for the agent, and for the contract's preconditions"},
    [OPTION_RUN] = {"--run", NULL, "ENTRY", false,
                    "the run that is asking; `warrant build` gives it"},
    [OPTION_PROMISE] = {"--promise", NULL, "ID", false, "the promise that it concerns"},
    [OPTION_ATTEMPTS] = {"--attempts", NULL, NULL, false,
                         "count the change's attempts from zero again"},
    [OPTION_VIOLATIONS] = {"--violations", NULL, NULL, false,
                           "set aside the change's violations of the contract"},
    [OPTION_OTEL] = {"--otel", NULL, NULL, false, "print the violations as OpenTelemetry log JSON"},
    [OPTION_DELIVERS] = {"--delivers", NULL, "ID", true, "demand this pending promise too"},
    [OPTION_BRIDGE] = {"--bridge", NULL, NULL, false,
                       "the cell from which the repository's suite crosses the bridge"},
    [OPTION_DRY_RUN] = {"--dry-run", NULL, NULL, false, "show the result, but record nothing"},
    [OPTION_CLAUSE] = {"--clause", NULL, "ID", true, "the same as --promise, for one or more"},
    [OPTION_WARRANT] = {"--warrant", NULL, "ENTRY", false,
                        "the warrant that let it through; a bond that it holds is slashed"},
    [OPTION_CLAIM] = {"--claim", NULL, "FILE", false,
                      "what the agent says happened; it is kept, and is no evidence"},
    [OPTION_BY_HARNESS] = {"--by-harness", NULL, NULL, false,
                           "a row for each harness of each builder"},
    [OPTION_REASON] = {"--reason", NULL, "TEXT", false, "why, for the record"},
    [OPTION_FOR] = {"--for", NULL, "TIME", false, "how long: 90s, 30m, 1h (the default), 2d"},
    [OPTION_BY] = {"--by", NULL, "NAME", false, "who you are; by default your login name"},
    [OPTION_NOTE] = {"--note", NULL, "TEXT", false, "a note for the record"},
    [OPTION_OUT] = {"--out", NULL, "FILE", false, "write it to this file"},
    [OPTION_VERIFY] = {"--verify", NULL, NULL, false,
                       "check every signature, stored file and decision"},
    [OPTION_ACCEPT] = {"--accept", NULL, "HEAD", false,
                       "after a restore, trust the ledger that ends in this digest"},
    [OPTION_EXPECT] = {"--expect", NULL, "DIGEST", false,
                       "sign only if what you reviewed still has this digest"},
    [OPTION_ROLE] = {"--role", NULL, "ROLE", true, "principal; or examiner, gatekeeper or both"},
    [OPTION_PASSPHRASE] = {"--passphrase", NULL, NULL, false,
                           "lock it with one, typed or from WARRANT_PASSPHRASE"},
    [OPTION_COMPROMISED] = {"--compromised", NULL, NULL, false,
                            "also void all that it has allowed"},
    [OPTION_KEEP] = {"--keep", NULL, "NAME", true,
                     "a key that it has added and that you know, or none; the others are void too"},
    [OPTION_KEY] = {"--key", NULL, "NAME", false,
                    "the principal's key that signs, if you hold several"},
    [OPTION_ENTRY] = {"--entry", NULL, "ENTRY", false,
                      "take this warrant, not the latest decision"},
    [OPTION_RUN_ENTRY] = {"--entry", NULL, "ENTRY", false,
                          "draft from this run of `warrant build`"},
    [OPTION_WITH_HIDDEN] = {"--with-hidden", NULL, NULL, false,
                            "include the hidden checks, and output with secrets"},
    [OPTION_TRUST_ANY] = {"--trust", NULL, "KEY.pem", true, "a public key to trust"},
    [OPTION_TRUST] = {"--trust", NULL, "PRINCIPAL.pem", false, "a principal's public key"},
    [OPTION_REPLAY] = {"--replay", NULL, NULL, false, "also run the pack's checks again, in cells"},
    [OPTION_ALLOW_HOST] =
        {"--allow-host", NULL, NULL, false,
         "give replayed checks the folders, variables and network that they ask for"},
    [OPTION_ARTIFACT] = {"--artifact", NULL, "FILE", false,
                         "demand that this is the warranted tar"},
    [OPTION_PROVE] = {"--prove", NULL, "ENTRY", false, "add the proof that this entry is in it"},
    [OPTION_TYPE] = {"--type", NULL, "TYPE", true,
                     "list only entries of this type, such as warrant"},
    [OPTION_SINCE] = {"--since", NULL, "TIME", false,
                      "from then on: 2026-01-31, 2026-01-31T09:30:00Z, or an age such as 7d"},
    [OPTION_UNTIL] = {"--until", NULL, "TIME", false, "up to then; a date counts whole"},
    [OPTION_SNAPSHOT] = {"--snapshot", NULL, "DIGEST", false,
                         "about this snapshot or commit; its first digits will do"},
    [OPTION_CHECKPOINT] = {"--checkpoint", NULL, "FILE", false,
                           "demand that the ledger extends this checkpoint"},
    [OPTION_JSON] = {"--json", NULL, NULL, false, "print the result as JSON"},
    [OPTION_FOLDER] = {"-C", NULL, "DIR", false, "run as if started in DIR"},
    [OPTION_HELP] = {"--help", "-h", NULL, false, "show help"},
    [OPTION_VERSION] = {"--version", NULL, NULL, false, "show the version"},
};

const Command COMMANDS[] = {
    {"init", "[PATH]", WITH(NAME) | WITH(WORKSPACE) | WITH(TESTS), 0, command_init,
     "start a project",
     "Writes a policy, an intent and checks, and overwrites nothing. With --workspace it finds the "
     "test suite, its toolchain and its dependencies, and runs it once in a cell. Without a suite "
     "the checks are samples."},
    {"check", "", WITH(WORKSPACE) | WITH(REV) | WITH(CONTROLS) | WITH(JOBS), 0, command_check,
     "validate the project; show coverage, separation and approval",
     "It runs no check, unless with --controls. The status is then 1 if one passes without code, "
     "or gets a control wrong."},
    {"approve", "", AS_PRINCIPAL | WITH(NOTE) | WITH(EXPECT) | WITH(DRY_RUN), 0, command_approve,
     "make the intent, checks and policy binding",
     "It shows what has changed since the last approval, and any further change voids this one. "
     "The first also pins the workspace's tests. Review with --dry-run, then sign with --expect."},
    {"pin", "", WITH_SOURCE | AS_PRINCIPAL | WITH(NOTE) | WITH(EXPECT) | WITH(DRY_RUN), 0,
     command_pin, "accept a change's tests and harness as the reference",
     "It shows what differs in pinned files, named tests and dependencies, and voids no approval. "
     "Review with --dry-run, then sign with --expect."},
    {"promise", "ID [TEXT]",
     WITH(HIDDEN) | WITH(VISIBLE) | WITH(FROM) | WITH(FIX_REV) | WITH(YES) | WITH(WORKSPACE) |
         WITH(JOBS) | AS_PRINCIPAL | WITH(NOTE),
     0, command_promise, "add a promise with its tests, and approve it",
     "It tries the tests on the reference, and the promise is pending if they fail there. Nothing "
     "is changed until you agree. Without TEXT, it adds tests to a promise that the intent has."},
    {"brief", "", WITH(OUT), 0, command_brief, "print the builder's instructions",
     "They hold the intent and the visible checks, and nothing of the hidden ones."},
    {"verify", "",
     WITH_SOURCE | WITH(CHANGE) | WITH(BASE) | WITH(AUDIENCE) | WITH(SELECT) | WITH(JOBS) |
         WITH(DELIVERS) | WITH(SHARD) | WITH(BUNDLE) | WITH(RUN),
     0, command_verify, "run the checks on a snapshot, and record the evidence",
     "The status is 1 if a promise that is not pending, or that --delivers names, is unmet. With "
     "--bundle it is 0 once that is written."},
    {"gate", "ACTION [COMMAND...]",
     WITH_SOURCE | WITH(CHANGE) | WITH(AUDIENCE) | WITH(DELIVERS) | WITH(DRY_RUN) | WITH(EXPORT) |
         WITH(BASE) | WITH(AS) | WITH(EXEC) | WITH(RUN),
     0, command_gate, "grant or deny an action, such as merge",
     "It judges the evidence that verify has recorded. The status is 1 for a denial; with --exec, "
     "also if the command fails."},
    {"report", "",
     WITH_SOURCE | WITH(CHANGE) | WITH(AUDIENCE) | WITH(BASE) | WITH(AS) | WITH(FORMAT) |
         WITH(OUT) | WITH(RUN) | WITH(DELIVERS),
     0, command_report, "show which promises are kept, broken or unchecked",
     "It runs no check and records nothing."},
    {"mutate", "",
     WITH(WORKSPACE) | WITH(REV) | WITH(MERGE_INTO) | WITH(SHARD) | WITH(BUNDLE) | WITH(MAX) |
         WITH(PATHS) | WITH(SEED) | WITH(JOBS),
     0, command_mutate, "measure how many small faults the checks would catch",
     "It records the score. The status is 1 if the snapshot does not pass, or has no mutant that "
     "builds."},
    {"arena", "WORKSPACE...", WITH(JOBS), 0, command_arena, "put several workspaces side by side",
     "It first runs and records the checks that have no result yet. It records no decision."},
    {"collect", "FILE...",
     WITH_SOURCE | WITH(CHANGE) | WITH(BASE) | WITH(AUDIENCE) | WITH(DELIVERS), 0, command_collect,
     "record the bundles that shards of verify or mutate have written",
     "It checks their keys, snapshot and baseline, and records each once. The status is 1 if a "
     "promise is unmet or a shard is missing."},
    {"sync", "", 0, 0, command_sync, "fetch the ledger from project.remote",
     "It also pushes any entries that the remote lacks. Commands that record do both by "
     "themselves."},
    {"snapshot", "", WITH_SOURCE | WITH(OUT), 0, command_snapshot,
     "print a workspace's digest; --out saves its tar",
     "Outside a project it takes the current folder, with the default exclusions."},
    {"quote", "ACTION",
     WITH_SOURCE | WITH(CHANGE) | WITH(BASE) | WITH(AS) | WITH(AUDIENCE) | WITH(DELIVERS) |
         WITH(RUN),
     0, command_quote, "show a change's risk, and what the gate will demand",
     "It runs no check and records nothing."},
    {"signoff", "ACTION", WITH_SOURCE | WITH(EXPECT) | WITH(NOTE) | AS_PRINCIPAL, 0,
     command_signoff, "accept the risk of this snapshot, for one gate",
     "Its checks must still pass. `warrant quote` gives the digest for --expect."},
    {"outcome", "ACTION", WITH(CLAIM) | WITH(OUT), 0, command_outcome,
     "probe the world, to see whether the latest warranted action worked",
     "The status is 0 if the outcome is warranted, 1 if it is refuted and 2 if it is unverifiable. "
     "--out writes a signed file, for `warrant outcome verify`."},
    {"outcome verify", "FILE...", WITH(TRUST_ANY), 0, command_outcome_verify,
     "check signed outcome files",
     "It trusts the keys that --trust names, else the gatekeepers of the project's ledger. "
     "The status is 1 if a file is refused, else 2 if one could not be checked."},
    {"bond grant", "BUILDER AMOUNT", WITH(NOTE) | AS_PRINCIPAL, 0, command_bond_grant,
     "give a builder credit",
     "A warrant for a risky change holds some of it, until its outcome is known."},
    {"bond list", "", WITH(WORKSPACE) | WITH(CHANGE) | WITH(AS) | WITH(AUDIENCE) | WITH(RUN), 0,
     command_bond_list, "show builders' credit and bonds", "A builder is shown only its own."},
    {"rep", "[SOURCE...]", WITH(BY_HARNESS) | WITH(TRUST_ANY), 0, command_rep,
     "show each builder's track record",
     "A SOURCE is a project, a ledger or an outcome file; by default, this project."},
    {"incident add", "ID DESCRIPTION", WITH(PROMISE) | WITH(CLAUSE) | WITH(WARRANT) | AS_PRINCIPAL,
     0, command_incident_add, "record something that went wrong in use",
     "Gates with require_regressions deny until a check guards against it."},
    {"incident list", "", 0, 0, command_incident_list, "list the incidents",
     "Each is open, guarded against by a check, or closed."},
    {"incident close", "ID", WITH(REASON) | AS_PRINCIPAL, WITH(REASON), command_incident_close,
     "end an incident that no check could guard against", "It then stops no gate."},
    {"deliver", "ID", 0, 0, command_deliver, "make a pending promise bind everyone",
     "Run it when the feature has landed. It cannot be undone."},
    {"reopen", "[CHECK]",
     WITH(REASON) | WITH_SOURCE | WITH(CHANGE) | WITH(ATTEMPTS) | WITH(VIOLATIONS) | AS_PRINCIPAL,
     0, command_reopen, "set aside a failure, a revocation, attempts or violations",
     "Give a check's ID to set aside its failures on this snapshot; it must then pass. Give a "
     "gate's name or a warrant's entry to set aside a revocation. Either needs --reason. "
     "--attempts and --violations take no CHECK."},
    {"override", "ACTION", WITH(REASON) | WITH(FOR) | WITH_SOURCE | AS_PRINCIPAL, WITH(REASON),
     command_override, "let this snapshot through one gate for a while",
     "The gate then exits with 0 and says OVERRIDDEN, but grants no warrant."},
    {"revoke", "ENTRY", WITH(REASON) | AS_PRINCIPAL, WITH(REASON), command_revoke,
     "withdraw a warrant",
     "Its snapshot earns no new one for that action until a principal runs `warrant reopen`."},
    {"log", "",
     WITH(TYPE) | WITH(SINCE) | WITH(UNTIL) | WITH(SNAPSHOT) | WITH(OTEL) | WITH(VERIFY) |
         WITH(CHECKPOINT) | WITH(ACCEPT) | AS_PRINCIPAL,
     0, command_log, "show the ledger, or check that it is intact",
     "With --verify the status is 1 if anything was altered or is missing, or a decision is "
     "false."},
    {"why", "[ENTRY]", 0, 0, command_why,
     "trace a decision to its rule, approval, evidence and promises",
     "By default the latest. The status is 1 if it does not follow from the ledger, or its "
     "evidence is lost."},
    {"replay", "ENTRY", WITH(JOBS) | WITH(NO_SANDBOX), 0, command_replay,
     "run the stored checks of a decision or a run again, and compare",
     "It records nothing. The status is 1 if a result differs."},
    {"pack", "ACTION", WITH(OUT) | WITH(ENTRY) | WITH(WITH_HIDDEN) | WITH_SOURCE, WITH(OUT),
     command_pack, "write one tar with all that a stranger needs to check a warrant",
     "It takes the latest decision on the action; with --workspace or --rev, the latest for that "
     "snapshot. The status is 1 unless that is a warrant."},
    {"audit", "FILE",
     WITH(TRUST) | WITH(REPLAY) | WITH(ALLOW_HOST) | WITH(JOBS) | WITH(ARTIFACT) | WITH(CHECKPOINT),
     WITH(TRUST), command_audit, "check a pack, trusting one principal's key",
     "It needs no project and no network. The status is 1 if it finds any error."},
    {"attest", "ACTION", WITH(OUT) | WITH(ENTRY) | WITH_SOURCE, WITH(OUT), command_attest,
     "write a warrant as a SLSA verification summary, for cosign",
     "It chooses the warrant as pack does. The status is 1, and nothing is written, unless the "
     "gate would grant again now."},
    {"checkpoint", "", WITH(OUT) | WITH(PROVE), 0, command_checkpoint,
     "print a signed note of the ledger as it is",
     "Keep it where no builder can write. `warrant log --verify --checkpoint FILE` then exposes a "
     "ledger that was cut short or rewritten."},
    {"key new", "NAME", WITH(PASSPHRASE), 0, command_key_new, "make a key on this machine",
     "It needs no project. A principal then gives it a role, with `warrant key add`."},
    {"key list", "", 0, 0, command_key_list, "list the ledger's keys and this machine's",
     "Outside a project it lists only this machine's."},
    {"key export", "NAME", WITH(OUT), 0, command_key_export, "print a public key as PEM",
     "The usual keys are named principal and machine. A name that is not on this machine is looked "
     "up in the ledger."},
    {"key add", "NAME [FILE]", WITH(ROLE) | AS_PRINCIPAL, WITH(ROLE), command_key_add,
     "give a key its roles, on the ledger",
     "FILE is the public key; without it, this machine's key of that name is taken. No key is both "
     "a principal's and a machine's."},
    {"key revoke", "NAME", WITH(COMPROMISED) | WITH(KEEP) | WITH(REASON) | AS_PRINCIPAL, 0,
     command_key_revoke, "end a key's roles for good",
     "What it has signed still counts, unless it was compromised. NAME may be the key's ID."},
    {"shell", "CHECK", WITH_SOURCE | WITH(BRIDGE), 0, command_shell,
     "open a shell in a check's cell, to see why it fails",
     "Setup and the check's services run first. There, `check` runs the check. Nothing is "
     "recorded."},
    {"build", "AGENT...",
     WITH(WORKSPACE) | WITH(CHANGE) | WITH(RUN_AS) | WITH(HARNESS) | WITH(UNTIL_GATE) |
         WITH(DELIVERS) | WITH(MAX_RUNS) | WITH(INPUT),
     0, command_build, "run an agent in a cell, on the real workspace",
     "Put -- before its command. The status is 0 if the agent's is; with --until, if that gate "
     "grants."},
    {"ask", "QUESTION", WITH(WORKSPACE) | WITH(CHANGE) | WITH(PROMISE), 0, command_ask,
     "ask the principal about an unclear promise",
     "`warrant report` shows the question until the next approval."},
    {"hook pre-tool-use", "", WITH(WORKSPACE) | WITH(CHANGE) | WITH(RUN), 0,
     command_hook_pre_tool_use, "hold an agent's next tool call to the contract",
     "It reads Claude Code's hook JSON. The status is 0 to allow the call, else 2."},
    {"hook stop", "", WITH(WORKSPACE) | WITH(CHANGE) | WITH(DELIVERS), 0, command_hook_stop,
     "send an agent back while promises are unmet",
     "It reads Claude Code's hook JSON, and verifies. The status is 0 to let it stop, else 2."},
    {"hook pre-receive", "", WITH(WORKSPACE) | WITH(CHANGE) | WITH(PROTECT) | WITH(GATE) | WITH(AS),
     0, command_hook_pre_receive, "refuse a push to a protected branch without a warrant",
     "Git runs it in the repository that is pushed to. It verifies, and tells the pusher only what "
     "a builder may know. The change is by default the ref and the pusher."},
    {"mcp", "[SERVER...]", WITH(WORKSPACE) | WITH(CHANGE) | WITH(AS) | WITH(DELIVERS) | WITH(PROXY),
     0, command_mcp, "serve the builder's commands to an agent, over MCP",
     "It speaks on standard input and output, and always as the builder. With --proxy it serves "
     "the tools of SERVER in the place of its own."},
    {"contract validate", "FILE", 0, 0, command_contract_validate, "check an agent contract",
     "It lists each key that is accepted but not enforced. The status is 1 if it is invalid."},
    {"contract compat", "INNER OUTER", 0, 0, command_contract_compat,
     "check that one contract fits inside another",
     "The status is 1 if INNER allows more than OUTER."},
    {"contract infer", "[TRACE]", WITH(RUN_ENTRY) | WITH(AGENT_NAME) | WITH(OUT), 0,
     command_contract_infer, "draft a contract from a JSONL trace, or from a recorded run",
     "Read the draft before you use it: it allows all that the agent has done."},
    {"records export", "DIR", 0, 0, command_records_export,
     "write the decisions as a portable store of records",
     "They tell no more of hidden checks than a builder is told."},
    {"records verify", "DIR", 0, 0, command_records_verify, "check a portable store of records",
     "It needs no project. The status is 1 if it has an error."},
    {"records probe", "", 0, 0, command_records_probe,
     "answer one request of the record format's conformance pack",
     "It reads the request from standard input."},
    {"doctor", "", 0, 0, command_doctor,
     "try what cells need of this machine, and tell how to fix it",
     "It needs no project. The status is 1 if no cell can be made."},
    {"gc", "", WITH(OLDER_THAN), 0, command_gc,
     "remove cached trees, and old snapshots that no gate let through",
     "It never removes evidence, or anything that a warrant relies on."},
    {0},
};

const char *call_option(const Call *call, OptionId option, const char *otherwise) {
    return call_has(call, option) ? call->options[option].items[0] : otherwise;
}

bool call_has(const Call *call, OptionId option) {
    return call->options[option].count > 0;
}

bool call_jobs(const Call *call, size_t *jobs, Error *error) {
    enum { MOST = 256 };
    const char *rest = call_option(call, OPTION_JOBS, NULL);
    uint64_t count = processor_count();
    if (rest && (!text_number(rest, MOST, &count, &rest) || *rest != '\0' || count == 0))
        return FAIL(error, "-j must be a number from 1 to %d", MOST);
    *jobs = count < MOST ? count : MOST;
    return true;
}

bool call_entry(const char *text, uint64_t *seq, Error *error) {
    const char *rest = "";
    if (text_number(text, JSON_MAX_INTEGER, seq, &rest) && *rest == '\0' && *seq > 0)
        return true;
    error_set(error, "\"%s\" is not the number of an entry", text);
    return FAIL_ADVISING(error, "`warrant log` shows them.");
}
