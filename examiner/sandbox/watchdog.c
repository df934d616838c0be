#include "examiner/sandbox/watchdog.h"

#include "base/file.h"
#include "base/map.h"
#include "base/text.h"

#include <ctype.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/statfs.h>
#include <unistd.h>

/* The text of one of a process's files; empty if the process has ended meanwhile. */
static const char *read_process_file(Pool *pool, int proc, const char *process, const char *name) {
    SCOPED_FD int fd =
        openat(proc, pool_printf(pool, "%s/%s", process, name), O_RDONLY | O_CLOEXEC);
    Buf text = buf_new(pool);
    if (fd < 0 || !fd_read(fd, MIB, &text))
        return "";
    return text.data;
}

/* The number that follows `label`, or 0. A process chooses its own name, but cannot forge a line
 * with it: the kernel escapes newlines in the name. */
static uint64_t number_after(const char *text, const char *label) {
    const char *line = strstr(text, label);
    if (!line)
        return 0;
    line += strlen(label);
    line += strspn(line, " \t");

    uint64_t number = 0;
    if (!text_number(line, INT64_MAX / KIB, &number, &line))
        return 0;
    return number;
}

static uint64_t resident_bytes(const char *status) {
    return KIB * (number_after(status, "\nRssAnon:") + number_after(status, "\nRssShmem:") +
                  number_after(status, "\nVmSwap:"));
}

/* Slower to get, but it counts a page that forked processes share only once. */
static uint64_t proportional_bytes(const char *rollup) {
    return KIB * (number_after(rollup, "\nPss_Anon:") + number_after(rollup, "\nPss_Shmem:") +
                  number_after(rollup, "\nSwapPss:"));
}

static bool is_memory_file(int fd_folder, const char *fd) {
    char start[sizeof "/memfd:"] = {0};
    if (readlinkat(fd_folder, fd, start, sizeof start - 1) <= 0)
        return false;
    return same(start, "/memfd:");
}

/* Files made by memfd_create take memory even if no process has them mapped. `seen` has the inodes
 * that were counted already. */
static uint64_t memory_file_bytes(Pool *pool, int proc, const char *process, Map *seen) {
    SCOPED_POOL(local);
    SCOPED_FD int folder = openat(proc, pool_printf(local, "%s/fd", process), O_RDONLY | O_CLOEXEC);
    Strings fds = {0};
    if (folder < 0 || !folder_list(local, folder, SIZE_MAX, &fds))
        return 0;

    uint64_t total = 0;
    EACH (fd, fds) {
        struct stat status;
        if (!is_memory_file(folder, *fd))
            continue;
        if (fstatat(folder, *fd, &status, 0) != 0)
            continue;
        const bool is_new =
            map_add(pool, seen, pool_printf(local, "%ju", (uintmax_t)status.st_ino));
        if (is_new)
            total += (uint64_t)status.st_blocks * S_BLKSIZE;
    }
    return total;
}

/* System V segments also take memory without being mapped. The last two columns of their table are
 * a segment's bytes in memory and in swap. */
static uint64_t segment_bytes(int table) {
    SCOPED_POOL(local);
    Buf text = buf_new(local);
    uint64_t total = 0;
    if (table < 0 || lseek(table, 0, SEEK_SET) != 0)
        return 0;
    if (!fd_read(table, GIB, &text))
        return 0;
    const Strings lines = strings_split(local, text.data, '\n');
    EACH (line, lines) {
        const Strings words = strings_split(local, *line, ' ');
        for (size_t i = 1; i <= 2 && i <= words.count; i++)
            total += number_after(words.items[words.count - i], "");
    }
    return total;
}

bool watchdog_disk_is_full(int fd) {
    struct statfs disk;
    if (fd < 0)
        return false;
    if (fstatfs(fd, &disk) != 0)
        return true;
    return disk.f_bfree == 0 || disk.f_ffree == 0;
}

typedef struct {
    uint64_t threads;
    uint64_t mapped;   /* bytes that processes have mapped */
    uint64_t unmapped; /* bytes in memory files and segments; these may overlap with `mapped` */
} Usage;

/* Lists the cell's processes other than PID 1. */
static bool list_processes(Pool *pool, const Cell *cell, Strings *processes) {
    Strings names = {0};
    if (cell->watched[READY_PROC] < 0)
        return true;
    SCOPED_FD int proc = openat(cell->watched[READY_PROC], ".", O_RDONLY | O_CLOEXEC);
    if (proc < 0 || !folder_list(pool, proc, SIZE_MAX, &names))
        return false;
    EACH (name, names)
        if (isdigit((unsigned char)**name) && !same(*name, "1"))
            VEC_PUSH(pool, processes, *name);
    return true;
}

bool watchdog_is_empty(const Cell *cell) {
    SCOPED_POOL(local);
    Strings processes = {0};
    if (!list_processes(local, cell, &processes))
        return false;
    return processes.count == 0;
}

static bool measure(const Cell *cell, bool exactly, Usage *usage) {
    SCOPED_POOL(local);
    const int proc = cell->watched[READY_PROC];
    Strings processes = {0};
    Map memory_files = {0};
    if (!list_processes(local, cell, &processes))
        return false;
    EACH (name, processes) {
        SCOPED_POOL(scratch);
        const char *status = read_process_file(scratch, proc, *name, "status");
        const char *rollup = exactly ? read_process_file(scratch, proc, *name, "smaps_rollup") : "";
        usage->threads += number_after(status, "\nThreads:");
        usage->mapped += rollup[0] != '\0' ? proportional_bytes(rollup) : resident_bytes(status);
        usage->unmapped += memory_file_bytes(local, proc, *name, &memory_files);
    }
    usage->unmapped += segment_bytes(cell->watched[READY_SEGMENTS]);
    return true;
}

static bool measure_both(const Cell *one, const Cell *other, bool exactly, Usage *usage) {
    if (!measure(one, exactly, usage))
        return false;
    return measure(other, exactly, usage);
}

Cause watchdog_look(const Cell *one, const Cell *other, const Limits *limits) {
    Usage rough = {0};
    if (!measure_both(one, other, false, &rough))
        return CAUSE_LOST;

    /* The rough count errs upwards, so the slow, exact one is needed only above the limit. */
    Usage exact = {0};
    if (rough.mapped > limits->memory && !measure_both(one, other, true, &exact))
        return CAUSE_LOST;

    if (rough.threads > limits->processes)
        return CAUSE_PROCESSES;
    if (exact.mapped > limits->memory || rough.unmapped > limits->memory)
        return CAUSE_MEMORY;
    return CAUSE_NONE;
}
