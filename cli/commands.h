/* The table of commands, from which arguments are parsed and help is written. */
#pragma once

#include "cli/call.h"

struct Command {
    const char *name;     /* one or two words */
    const char *operands; /* as help shows them; brackets mark an optional one */
    OptionSet options;
    OptionSet required;
    /* A command of the core has a function. That of an extra is run by the extra's program. */
    CommandFunction *run;
    ExtraId extra;
    const char *summary;
    const char *details;
};

typedef VEC(const Command *) Commands;

/* Those of the core, then those of the extras in this build. */
Commands commands_all(Pool *pool);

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
bool command_collect(Call *call, Error *error);
bool command_quote(Call *call, Error *error);
bool command_signoff(Call *call, Error *error);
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
bool command_doctor(Call *call, Error *error);
bool command_gc(Call *call, Error *error);
