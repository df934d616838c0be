/* The view of `warrant log`: one line for each entry. For the principal only. */
#pragma once

#include "ledger/entry.h"
#include "report/output.h"

typedef struct {
    uint64_t types; /* a bit for each type of entry that is wanted */
    int64_t since;
    int64_t until;
    const char *digits; /* the start of a snapshot's digest or of a commit's ID, or NULL */
} LogFilter;

bool log_wants(const LogFilter *filter, const json_t *entry);
void log_print_entry(Out *out, const json_t *entry);
