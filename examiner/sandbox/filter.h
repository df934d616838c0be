/* The system calls that a cell may make. Compiled once for a run, loaded by each cell. */
#pragma once

#include "base/buf.h"
#include "base/error.h"

/* Two programs, since libseccomp cannot allow a call and also refuse some of its arguments. The
 * kernel runs both and obeys the stricter. */
typedef struct {
    Buf refusals;
    Buf allowlist;
    Buf watched; /* a third, for the processes that watch.h is used on */
} Filter;

/* With `writes_on_host`, no file can be made setuid or setgid. */
MUST_CHECK bool filter_compile(Pool *pool, bool writes_on_host, Filter *filter, Error *error);
MUST_CHECK bool filter_load(const Filter *filter, Error *error);
/* For a process outside any cell: from now on it can only compute, and read and write the
 * descriptors that it has. It needs no namespace, so it works where cells do not. */
MUST_CHECK bool filter_keep_to_descriptors(Error *error);
