#include "cli/dispatch.h"
#include "extras/contracts/program/commands.h"

int main(int count, char **words) {
    static const Handler HANDLERS[] = {{"contract validate", command_contract_validate},
                                       {"contract compat", command_contract_compat},
                                       {"contract infer", command_contract_infer},
                                       {"build", command_build_under_contract},
                                       {"hook pre-tool-use", command_hook_under_contract},
                                       {"log", command_log_otel},
                                       {0}};
    return dispatch_main(count, words, HANDLERS);
}
