#include "cli/dispatch.h"
#include "extras/outcomes/program/commands.h"

int main(int count, char **words) {
    static const Handler HANDLERS[] = {{"outcome", command_outcome},
                                       {"outcome verify", command_outcome_verify},
                                       {"bond grant", command_bond_grant},
                                       {"bond list", command_bond_list},
                                       {"rep", command_rep},
                                       {0}};
    return dispatch_main(count, words, HANDLERS);
}
