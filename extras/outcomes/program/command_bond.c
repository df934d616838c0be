#include "base/text.h"
#include "cli/shared/gate_request.h"
#include "extras/outcomes/lib/bond_view.h"
#include "extras/outcomes/lib/rule.h"
#include "extras/outcomes/program/commands.h"

#include <inttypes.h>

bool command_bond_grant(Call *call, Error *error) {
    Credit credit = {.builder = call->operands.items[0]};
    const char *rest = "";
    Session session;
    if (!is_identifier(credit.builder))
        return FAIL(error, "\"%s\" is not a name (" IDENTIFIER_RULE ")", credit.builder);
    const bool is_number = text_number(call->operands.items[1], MOST_AMOUNT, &credit.amount, &rest);
    if (!is_number || *rest != '\0' || credit.amount == 0)
        return FAIL(error, "the amount must be a whole number from 1 to %d", MOST_AMOUNT);
    if (!session_open(call, LOAD_POLICY, &session, error))
        return false;
    if (!session_read_as_principal(&session, error))
        return false;
    const Balance before =
        bonds_balance(bonds_of(&session.facts), credit.builder, ledger_now(session.ledger));
    Entry entry = {.type = ENTRY_CREDIT, .data = credit_json(&credit)};
    json_put(entry.data, "note", json_string(call_option(call, OPTION_NOTE, "")));
    if (!session_record(&session, ROLE_PRINCIPAL, &entry, error))
        return false;
    session_confirm(&session, &entry,
                    pool_printf(call->pool, "%s now has %" PRId64 " of credit available.",
                                credit.builder, before.available + (int64_t)credit.amount));
    return true;
}

bool command_bond_list(Call *call, Error *error) {
    const char *builder = NULL;
    Session session;
    if (!session_open(call, LOAD_POLICY, &session, error))
        return false;
    if (!session_read(&session, LEDGER_READ, error))
        return false;
    const bool is_of_one_builder = call->is_for_builder || call_has(call, OPTION_AS);
    if (is_of_one_builder && !gate_request_builder(&session, &builder, error))
        return FAIL_OPENLY(error);
    if (call->is_for_builder && !builder)
        builder = UNNAMED_BUILDER;
    if (call->wants_json)
        out_json(&call->out,
                 bonds_json(bonds_of(&session.facts), builder, ledger_now(session.ledger)));
    else
        bonds_print(&call->out, bonds_of(&session.facts), builder, ledger_now(session.ledger));
    call->says_yes = true;
    return true;
}
