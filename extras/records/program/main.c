#include "cli/dispatch.h"
#include "extras/records/program/commands.h"

int main(int count, char **words) {
    static const Handler HANDLERS[] = {{"records export", command_records_export},
                                       {"records verify", command_records_verify},
                                       {"records probe", command_records_probe},
                                       {0}};
    return dispatch_main(count, words, HANDLERS);
}
