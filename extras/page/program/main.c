#include "cli/dispatch.h"
#include "extras/page/program/commands.h"

int main(int count, char **words) {
    static const Handler HANDLERS[] = {{"report", command_report_page}, {0}};
    return dispatch_main(count, words, HANDLERS);
}
