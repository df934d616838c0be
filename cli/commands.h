/* The table of commands and options, from which arguments are parsed and help is written. */
#pragma once

#include "report/output.h"

typedef enum {
    OPTION_NAME,
    OPTION_AGENT_NAME,
    OPTION_WORKSPACE,
    OPTION_TESTS,
    OPTION_REV,
    OPTION_HIDDEN,
    OPTION_VISIBLE,
    OPTION_FROM,
    OPTION_FIX_REV,
    OPTION_YES,
    OPTION_AUDIENCE,
    OPTION_SELECT,
    OPTION_JOBS,
    OPTION_NO_SANDBOX,
    OPTION_BRIDGE,
    OPTION_CHANGE,
    OPTION_BASE,
    OPTION_CONTROLS,
    OPTION_MAX,
    OPTION_PATHS,
    OPTION_SEED,
    OPTION_FORMAT,
    OPTION_MERGE_INTO,
    OPTION_EXPORT,
    OPTION_EXEC,
    OPTION_SHARD,
    OPTION_BUNDLE,
    OPTION_PROTECT,
    OPTION_GATE,
    OPTION_PROXY,
    OPTION_AS,
    OPTION_RUN_AS,
    OPTION_HARNESS,
    OPTION_UNTIL_GATE,
    OPTION_MAX_RUNS,
    OPTION_INPUT,
    OPTION_RUN,
    OPTION_PROMISE,
    OPTION_ATTEMPTS,
    OPTION_VIOLATIONS,
    OPTION_DELIVERS,
    OPTION_DRY_RUN,
    OPTION_CLAUSE,
    OPTION_WARRANT,
    OPTION_CLAIM,
    OPTION_BY_HARNESS,
    OPTION_REASON,
    OPTION_FOR,
    OPTION_OLDER_THAN,
    OPTION_EXPECT,
    OPTION_ROLE,
    OPTION_PASSPHRASE,
    OPTION_COMPROMISED,
    OPTION_KEEP,
    OPTION_BY,
    OPTION_KEY,
    OPTION_NOTE,
    OPTION_OUT,
    OPTION_ENTRY,
    OPTION_RUN_ENTRY,
    OPTION_WITH_HIDDEN,
    OPTION_TRUST_ANY,
    OPTION_TRUST,
    OPTION_REPLAY,
    OPTION_ALLOW_HOST,
    OPTION_ARTIFACT,
    OPTION_PROVE,
    OPTION_TYPE,
    OPTION_SINCE,
    OPTION_UNTIL,
    OPTION_SNAPSHOT,
    OPTION_OTEL,
    OPTION_VERIFY,
    OPTION_CHECKPOINT,
    OPTION_ACCEPT,
    OPTION_JSON,
    OPTION_FOLDER,
    OPTION_HELP,
    OPTION_VERSION,
    OPTION_COUNT,
} OptionId;

/* A bit for each. */
__extension__ typedef unsigned __int128 OptionSet;

#define WITH(option) ((OptionSet)1 << OPTION_##option)
#define EVERY_COMMAND (WITH(JSON) | WITH(FOLDER) | WITH(HELP))
#define WITH_SOURCE (WITH(WORKSPACE) | WITH(REV) | WITH(MERGE_INTO) | WITH(NO_SANDBOX))
/* Only warrant itself gives these, so no help shows them. */
#define UNLISTED WITH(RUN)
#define AS_PRINCIPAL (WITH(BY) | WITH(KEY))

typedef struct {
    const char *name;  /* "--name", or "-x" */
    const char *alias; /* or NULL */
    const char *value; /* its name in help, with "..." if several may follow; NULL for a flag */
    bool repeats;
    const char *help;
} Option;

typedef struct Call Call;

typedef struct {
    const char *name;     /* one or two words */
    const char *operands; /* as help shows them; brackets mark an optional one */
    OptionSet options;
    OptionSet required;
    bool (*run)(Call *call, Error *error);
    const char *summary;
    const char *details;
} Command;

/* One run of the program. A command that returns false could not tell, and the status is 2. */
struct Call {
    Pool *pool;
    const Command *command;
    const char *start; /* the folder before -C, or NULL if that is not known */
    Strings operands;
    Strings options[OPTION_COUNT];
    bool wants_json;
    bool is_for_builder;
    Out out;
    bool says_yes;       /* status 0; it starts as no */
    bool is_unsure;      /* status 2, though there is a result to show */
    bool has_complained; /* so a command that could not tell needs no more words */
};

extern const Option OPTIONS[OPTION_COUNT];
extern const Command COMMANDS[]; /* ended by a NULL name */

/* An option's value, or `otherwise`. */
const char *call_option(const Call *call, OptionId option, const char *otherwise);
bool call_has(const Call *call, OptionId option);
/* How many checks -j allows at a time. */
MUST_CHECK bool call_jobs(const Call *call, size_t *jobs, Error *error);
/* The number of an entry, as a user typed it. */
MUST_CHECK bool call_entry(const char *text, uint64_t *seq, Error *error);

bool command_init(Call *call, Error *error);
bool command_check(Call *call, Error *error);
bool command_approve(Call *call, Error *error);
bool command_pin(Call *call, Error *error);
bool command_promise(Call *call, Error *error);
bool command_brief(Call *call, Error *error);
bool command_snapshot(Call *call, Error *error);
bool command_verify(Call *call, Error *error);
bool command_gate(Call *call, Error *error);
bool command_report(Call *call, Error *error);
bool command_mutate(Call *call, Error *error);
bool command_arena(Call *call, Error *error);
bool command_collect(Call *call, Error *error);
bool command_quote(Call *call, Error *error);
bool command_signoff(Call *call, Error *error);
bool command_outcome(Call *call, Error *error);
bool command_outcome_verify(Call *call, Error *error);
bool command_bond_grant(Call *call, Error *error);
bool command_bond_list(Call *call, Error *error);
bool command_rep(Call *call, Error *error);
bool command_sync(Call *call, Error *error);
bool command_hook_pre_receive(Call *call, Error *error);
bool command_incident_add(Call *call, Error *error);
bool command_incident_list(Call *call, Error *error);
bool command_incident_close(Call *call, Error *error);
bool command_deliver(Call *call, Error *error);
bool command_reopen(Call *call, Error *error);
bool command_override(Call *call, Error *error);
bool command_log(Call *call, Error *error);
bool command_revoke(Call *call, Error *error);
bool command_why(Call *call, Error *error);
bool command_replay(Call *call, Error *error);
bool command_pack(Call *call, Error *error);
bool command_audit(Call *call, Error *error);
bool command_attest(Call *call, Error *error);
bool command_checkpoint(Call *call, Error *error);
bool command_key_new(Call *call, Error *error);
bool command_key_list(Call *call, Error *error);
bool command_key_export(Call *call, Error *error);
bool command_key_add(Call *call, Error *error);
bool command_key_revoke(Call *call, Error *error);
bool command_shell(Call *call, Error *error);
bool command_mcp(Call *call, Error *error);
bool command_build(Call *call, Error *error);
bool command_ask(Call *call, Error *error);
bool command_hook_pre_tool_use(Call *call, Error *error);
bool command_hook_stop(Call *call, Error *error);
bool command_contract_validate(Call *call, Error *error);
bool command_contract_compat(Call *call, Error *error);
bool command_contract_infer(Call *call, Error *error);
bool command_records_export(Call *call, Error *error);
bool command_records_verify(Call *call, Error *error);
bool command_records_probe(Call *call, Error *error);
bool command_doctor(Call *call, Error *error);
bool command_gc(Call *call, Error *error);
