/* The view of `warrant log`: one line for each entry. For the principal only. */
#pragma once

#include "report/out.h"

void journal_print_entry(Out *out, const json_t *entry);
