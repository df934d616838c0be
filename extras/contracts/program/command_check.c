/* Checking contract files. These commands read only their operands, so they look for no project. */
#include "cli/commands.h"
#include "extras/contracts/program/commands.h"
#include "extras/contracts/program/contract_view.h"
#include "policy/yaml.h"

bool command_contract_validate(Call *call, Error *error) {
    const char *file = call->operands.items[0];
    Error problem = {0};
    Contract contract;
    Buf bytes;
    if (!file_read(call->pool, file, YAML_LARGEST_FILE, &bytes, error))
        return false;
    call->says_yes = contract_parse(call->pool, file, &bytes, &contract, &problem);
    if (call->wants_json)
        out_json(&call->out, call->says_yes ? contract_json(file, &contract)
                                            : contract_invalid_json(file, &problem));
    else if (call->says_yes)
        contract_print(&call->out, file, &contract);
    else
        contract_print_invalid(&call->out, &problem);
    return true;
}

bool command_contract_compat(Call *call, Error *error) {
    const char *const *files = call->operands.items;
    Contract inner;
    Contract outer;
    if (!contract_load(call->pool, files[0], &inner, error))
        return false;
    if (!contract_load(call->pool, files[1], &outer, error))
        return false;
    const Excesses excesses = compat_excesses(call->pool, &inner, &outer);
    if (call->wants_json)
        out_json(&call->out, compat_json(&inner, &outer, &excesses));
    else
        compat_print(&call->out, files[0], files[1], &excesses);
    call->says_yes = excesses.count == 0;
    return true;
}
