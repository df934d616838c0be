#include "cli/dispatch.h"
#include "extras/mutation/program/commands.h"

int main(int count, char **words) {
    static const Handler HANDLERS[] = {{"mutate", command_mutate},
                                       {"arena", command_arena},
                                       {"collect", command_collect_mutants},
                                       {0}};
    return dispatch_main(count, words, HANDLERS);
}
