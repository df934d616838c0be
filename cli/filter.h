/* The options that choose which entries `warrant log` lists. */
#pragma once

#include "cli/commands.h"
#include "report/journal.h"

bool filter_is_given(const Call *call);
MUST_CHECK bool filter_read(const Call *call, JournalFilter *filter, Error *error);
