/* What this extra adds to the core's tables. */
#include "cli/commands.h"

static const Command COMMANDS[] = {
    {.name = "records export",
     .operands = "DIR",
     .extra = EXTRA_RECORDS,
     .summary = "write the decisions as a portable store of records",
     .details = "They tell no more of hidden checks than a builder is told."},
    {.name = "records verify",
     .operands = "DIR",
     .extra = EXTRA_RECORDS,
     .summary = "check a portable store of records",
     .details = "It needs no project. The status is 1 if it has an error."},
    {.name = "records probe",
     .operands = "",
     .extra = EXTRA_RECORDS,
     .summary = "answer one request of the record format's conformance pack",
     .details = "It reads the request from standard input."},
    {0},
};

const Extra RECORDS_EXTRA = {.commands = COMMANDS};
