#include "cli/commands.h"

#include "policy/selector.h"

const Option OPTIONS[OPTION_COUNT] = {
    [OPTION_NAME] = {"--name", NULL, "NAME", false, "the project's name; by default its folder's"},
    [OPTION_WORKSPACE] = {"--workspace", NULL, "W", false,
                          "the builder's folder, tar or zip; by default project.workspace"},
    [OPTION_REV] = {"--rev", NULL, "REV", false,
                    "take this commit of the workspace's git repository"},
    [OPTION_OLDER_THAN] = {"--older-than", NULL, "TIME", false,
                           "how long unmentioned: 0, 12h, 7d (the default)"},
    [OPTION_AUDIENCE] = {"--audience", NULL, "A", false,
                         "principal (the default), or builder to keep hidden checks hidden"},
    [OPTION_SELECT] = {"--select", NULL, "SEL", true, "run only these checks: " SELECTOR_FORMS},
    [OPTION_JOBS] = {"-j", "--jobs", "N", false, "checks at a time; by default one for each CPU"},
    [OPTION_NO_SANDBOX] = {"--no-sandbox", NULL, NULL, false,
                           "use no cell: checks, and git for --rev, run unprotected as you"},
    [OPTION_DELIVERS] = {"--delivers", NULL, "ID", true, "demand this pending promise too"},
    [OPTION_DRY_RUN] = {"--dry-run", NULL, NULL, false, "decide, but record nothing"},
    [OPTION_CLAUSE] = {"--clause", NULL, "ID", true, "a promise that the incident concerns"},
    [OPTION_REASON] = {"--reason", NULL, "TEXT", false, "why, for the record"},
    [OPTION_FOR] = {"--for", NULL, "TIME", false, "how long: 90s, 30m, 1h (the default), 2d"},
    [OPTION_BY] = {"--by", NULL, "NAME", false, "who you are; by default your login name"},
    [OPTION_NOTE] = {"--note", NULL, "TEXT", false, "a note for the record"},
    [OPTION_OUT] = {"--out", NULL, "FILE", false, "write it to this file"},
    [OPTION_VERIFY] = {"--verify", NULL, NULL, false,
                       "check every signature and every stored file"},
    [OPTION_ACCEPT] = {"--accept", NULL, "HEAD", false,
                       "after a restore, trust the ledger that ends in this digest"},
    [OPTION_JSON] = {"--json", NULL, NULL, false, "print the result as JSON"},
    [OPTION_FOLDER] = {"-C", NULL, "DIR", false, "run as if started in DIR"},
    [OPTION_HELP] = {"--help", "-h", NULL, false, "show help"},
    [OPTION_VERSION] = {"--version", NULL, NULL, false, "show the version"},
};

const Command COMMANDS[] = {
    {"init", "[PATH]", WITH(NAME) | WITH(WORKSPACE), 0, command_init, "start a project",
     "Writes a policy, an intent and two sample checks. It overwrites nothing. With --workspace it "
     "proposes snapshot.exclude from that folder's .gitignore."},
    {"check", "", WITH(WORKSPACE), 0, command_check,
     "validate the project; show coverage, separation and approval", "It runs no check."},
    {"approve", "", WITH(BY) | WITH(NOTE), 0, command_approve,
     "make the intent, checks and policy binding", "Any change to them voids the approval."},
    {"brief", "", WITH(OUT), 0, command_brief, "print the builder's instructions",
     "They hold the intent and the visible checks, and nothing of the hidden ones."},
    {"verify", "", WITH_SNAPSHOT | WITH(AUDIENCE) | WITH(SELECT) | WITH(JOBS), 0, command_verify,
     "run the checks on a snapshot, and record the evidence",
     "The status is 1 if a promise that is not pending is unmet."},
    {"gate", "ACTION", WITH_SNAPSHOT | WITH(AUDIENCE) | WITH(DELIVERS) | WITH(DRY_RUN), 0,
     command_gate, "grant or deny an action, such as merge",
     "It judges the evidence that verify has recorded. The status is 1 for a denial."},
    {"report", "", WITH_SNAPSHOT | WITH(AUDIENCE) | WITH(OUT), 0, command_report,
     "show which promises are kept, broken or unchecked", "It runs and records nothing."},
    {"snapshot", "", WITH_SNAPSHOT | WITH(OUT), 0, command_snapshot,
     "print a workspace's digest; --out saves its tar",
     "Outside a project it takes the current folder, with the default exclusions."},
    {"incident add", "ID DESCRIPTION", WITH(CLAUSE) | WITH(BY), 0, command_incident_add,
     "record something that went wrong in use",
     "Gates with require_regressions deny until a check guards against it."},
    {"incident list", "", 0, 0, command_incident_list, "list the incidents",
     "Each is open, guarded against by a check, or closed."},
    {"incident close", "ID", WITH(REASON) | WITH(BY), WITH(REASON), command_incident_close,
     "end an incident that no check could guard against", "It then stops no gate."},
    {"deliver", "ID", 0, 0, command_deliver, "make a pending promise bind everyone",
     "Run it when the feature has landed. It cannot be undone."},
    {"reopen", "CHECK", WITH(REASON) | WITH_SNAPSHOT | WITH(BY), WITH(REASON), command_reopen,
     "set aside a check's failure on this snapshot", "The check must still pass."},
    {"override", "ACTION", WITH(REASON) | WITH(FOR) | WITH_SNAPSHOT | WITH(BY), WITH(REASON),
     command_override, "let this snapshot through one gate for a while",
     "The gate then exits with 0 and says OVERRIDDEN, but grants no warrant."},
    {"log", "", WITH(VERIFY) | WITH(ACCEPT) | WITH(BY), 0, command_log,
     "show the ledger, or check that it is intact",
     "With --verify the status is 1 if anything was altered or is missing."},
    {"shell", "CHECK", WITH_SNAPSHOT, 0, command_shell,
     "open a shell in a check's cell, to see why it fails",
     "Setup and the check's services run first. There, `check` runs the check. Nothing is "
     "recorded."},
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
