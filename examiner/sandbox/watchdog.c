#include "examiner/sandbox/watchdog.h"

#include "base/file.h"
#include "base/text.h"

#include <ctype.h>
#include <fcntl.h>
#include <string.h>
#include <sys/statfs.h>

/* The text of one of a process's files; empty if the process has ended meanwhile. */
static const char *read_about(Pool *pool, int proc, const char *process, const char *name) {
    SCOPED_FD int fd =
        openat(proc, pool_printf(pool, "%s/%s", process, name), O_RDONLY | O_CLOEXEC);
    Buf text = buf_new(pool);
    return fd >= 0 && fd_read(fd, MIB, &text) ? text.data : "";
}

/* A process names itself, but the kernel escapes newlines in the name, so it forges no line. */
static uint64_t number_after(const char *text, const char *label) {
    const char *line = strstr(text, label);
    uint64_t number = 0;
    if (!line)
        return 0;
    line += strlen(label);
    return text_number(line + strspn(line, " \t"), UINT32_MAX, &number, &line) ? number : 0;
}

static uint64_t resident_bytes(const char *status) {
    return KIB * (number_after(status, "\nRssAnon:") + number_after(status, "\nRssShmem:") +
                  number_after(status, "\nVmSwap:"));
}

/* Slower, but it counts a page that forked processes share only once. */
static uint64_t proportional_bytes(int proc, const Strings *processes) {
    uint64_t total = 0;
    EACH (process, *processes) {
        SCOPED_POOL(local);
        const char *rollup = read_about(local, proc, *process, "smaps_rollup");
        total += rollup[0] == '\0' ? resident_bytes(read_about(local, proc, *process, "status"))
                                   : KIB * (number_after(rollup, "\nPss_Anon:") +
                                            number_after(rollup, "\nPss_Shmem:") +
                                            number_after(rollup, "\nSwapPss:"));
    }
    return total;
}

bool watchdog_disk_is_full(int fd) {
    struct statfs disk;
    return fd >= 0 && (fstatfs(fd, &disk) != 0 || disk.f_bfree == 0 || disk.f_ffree == 0);
}

Cause watchdog_look(const Cell *cell, const Limits *limits) {
    SCOPED_POOL(local);
    if (cell->watched[READY_PROC] < 0)
        return CAUSE_NONE;
    SCOPED_FD int proc = openat(cell->watched[READY_PROC], ".", O_RDONLY | O_CLOEXEC);
    Strings names = {0};
    Strings processes = {0};
    uint64_t threads = 0;
    uint64_t resident = 0;
    if (proc < 0 || !folder_list(local, proc, SIZE_MAX, &names))
        return CAUSE_LOST;
    EACH (name, names) {
        SCOPED_POOL(passing);
        if (!isdigit((unsigned char)**name) || same(*name, "1"))
            continue;
        const char *status = read_about(passing, proc, *name, "status");
        threads += number_after(status, "\nThreads:");
        resident += resident_bytes(status);
        VEC_PUSH(local, &processes, *name);
    }
    if (threads > limits->processes)
        return CAUSE_PROCESSES;
    if (resident > limits->memory && proportional_bytes(proc, &processes) > limits->memory)
        return CAUSE_MEMORY;
    return watchdog_disk_is_full(cell->watched[READY_DISK]) ? CAUSE_DISK : CAUSE_NONE;
}
