/* The system calls that a cell may make. The launcher calls syscall_filter_compile once for a run,
 * and each cell calls syscall_filter_load as the last step of confining itself. */
#pragma once

#include "base/buf.h"
#include "base/error.h"

/* Two programs, since libseccomp cannot allow a call and also refuse some of its arguments. The
 * kernel runs both and obeys the stricter. */
typedef struct {
    Buf refusals;
    Buf allowlist;
    Buf watched; /* a third program, loaded only by split/syscall_watch.h */
} SyscallFilter;

/* With `writes_on_host`, no file can be made setuid or setgid. */
MUST_CHECK bool syscall_filter_compile(Pool *pool, bool writes_on_host, SyscallFilter *filter,
                                       Error *error);
MUST_CHECK bool syscall_filter_load(const SyscallFilter *filter, Error *error);
/* For a process outside any cell: from now on it can only compute, and read and write the
 * descriptors that it has. It needs no namespace, so it works where cells do not. */
MUST_CHECK bool syscall_filter_keep_to_descriptors(Error *error);
