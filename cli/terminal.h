/* What is done only for a person at a terminal: colour, and a line of progress. */
#pragma once

#include "examiner/run/run.h"

bool terminal_has_colour(int fd);
/* Writes to standard error. If that fails there is nowhere left to say so. */
void terminal_tell(const Buf *text);
/* NULL unless standard error is a terminal. A builder's watcher tells nothing of the checks. */
RunWatcher *terminal_watcher(bool is_for_builder);
