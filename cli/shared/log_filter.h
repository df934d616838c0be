/* The options that choose which entries `warrant log` lists. */
#pragma once

#include "cli/commands.h"
#include "report/log.h"

bool log_filter_is_given(const Call *call);
MUST_CHECK bool log_filter_read(const Call *call, LogFilter *filter, Error *error);
