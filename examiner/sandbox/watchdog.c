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
    return text_number(line + strspn(line, " \t"), INT64_MAX / KIB, &number, &line) ? number : 0;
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

/* Memory that no process needs to have mapped: files made by memfd_create. */
static uint64_t memory_file_bytes(Pool *pool, int proc, const char *process, Map *seen) {
    SCOPED_POOL(local);
    SCOPED_FD int folder = openat(proc, pool_printf(local, "%s/fd", process), O_RDONLY | O_CLOEXEC);
    Strings fds = {0};
    uint64_t total = 0;
    if (folder < 0 || !folder_list(local, folder, SIZE_MAX, &fds))
        return 0;
    EACH (fd, fds) {
        char name[sizeof "/memfd:"] = {0};
        struct stat status;
        if (readlinkat(folder, *fd, name, sizeof name - 1) > 0 && same(name, "/memfd:") &&
            fstatat(folder, *fd, &status, 0) == 0 &&
            map_add(pool, seen, pool_printf(local, "%ju", (uintmax_t)status.st_ino)))
            total += (uint64_t)status.st_blocks * S_BLKSIZE;
    }
    return total;
}

/* Likewise System V segments. The last two columns are a segment's bytes in memory and in swap. */
static uint64_t segment_bytes(int table) {
    SCOPED_POOL(local);
    Buf text = buf_new(local);
    uint64_t total = 0;
    if (table < 0 || lseek(table, 0, SEEK_SET) != 0 || !fd_read(table, GIB, &text))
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
    return fd >= 0 && (fstatfs(fd, &disk) != 0 || disk.f_bfree == 0 || disk.f_ffree == 0);
}

typedef struct {
    uint64_t threads;
    uint64_t mapped;   /* counted roughly, or else exactly */
    uint64_t unmapped; /* may be mapped too, so it is not added to that */
} Use;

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
    return list_processes(local, cell, &processes) && processes.count == 0;
}

static bool measure(const Cell *cell, bool exactly, Use *use) {
    SCOPED_POOL(local);
    const int proc = cell->watched[READY_PROC];
    Strings processes = {0};
    Map memory_files = {0};
    if (!list_processes(local, cell, &processes))
        return false;
    EACH (name, processes) {
        SCOPED_POOL(passing);
        const char *status = read_about(passing, proc, *name, "status");
        const char *rollup = exactly ? read_about(passing, proc, *name, "smaps_rollup") : "";
        use->threads += number_after(status, "\nThreads:");
        use->mapped += rollup[0] != '\0' ? proportional_bytes(rollup) : resident_bytes(status);
        use->unmapped += memory_file_bytes(local, proc, *name, &memory_files);
    }
    use->unmapped += segment_bytes(cell->watched[READY_SEGMENTS]);
    return true;
}

Cause watchdog_look(const Cell *one, const Cell *other, const Limits *limits) {
    Use rough = {0};
    Use exact = {0};
    if (!measure(one, false, &rough) || !measure(other, false, &rough) ||
        (rough.mapped > limits->memory &&
         !(measure(one, true, &exact) && measure(other, true, &exact))))
        return CAUSE_LOST;
    if (rough.threads > limits->processes)
        return CAUSE_PROCESSES;
    return exact.mapped > limits->memory || rough.unmapped > limits->memory ? CAUSE_MEMORY
                                                                            : CAUSE_NONE;
}
