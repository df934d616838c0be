/* Lets the supervisor see which files a process and its children use. The kernel holds each such
 * system call until the supervisor has looked at it (seccomp's user notification).
 *
 * This serves to catch mistakes in a check. It confines nothing: mounts and file modes do that.
 *
 * The process calls syscall_watch_begin, and sends the listener to the supervisor. Whenever the
 * listener is readable, the supervisor calls syscall_watch_receive and syscall_watch_resume. */
#pragma once

#include "base/buf.h"
#include "base/error.h"
#include "base/vec.h"

#include <sys/stat.h>
#include <sys/types.h>

typedef enum {
    USE_NONE, /* the call will fail, or its caller has gone */
    USE_OPEN,
    USE_LIST,
    USE_STAT,
    USE_STATX,
    USE_ACCESS,
    USE_EXECUTE,
    USE_CREATE,
    USE_SEEK, /* on standard input only; it has no path */
} UseKind;

typedef struct {
    UseKind kind;
    uint64_t id;
    pid_t process;
    const char *named;  /* as the caller spelled it */
    const char *path;   /* absolute in its cell, with no link followed */
    uint64_t flags;     /* of open, or the AT_ flags of a stat */
    uint64_t address;   /* of a stat's result, or of a program's arguments */
    uint64_t variables; /* the address of a program's variables */
} FileUse;

/* Adds the calls that are watched to libseccomp's `rules`. */
MUST_CHECK bool syscall_watch_add_rules(void *rules);
/* Gives the listener, or -1 with the cause in errno. */
int syscall_watch_begin(const Buf *filter);

/* Fails if the caller cannot be examined. `use` can be resumed even then. */
MUST_CHECK bool syscall_watch_receive(Pool *pool, int listener, FileUse *use, Error *error);
/* Lets the call go on. */
void syscall_watch_resume(int listener, const FileUse *use);
/* Ends a stat with this result. False if it cannot be delivered: the call is then still held. */
MUST_CHECK bool syscall_watch_answer(int listener, const FileUse *use, void *result, size_t size);

/* Makes `fd` the caller's standard input. The cause of a failure is in errno. */
MUST_CHECK bool syscall_watch_replace_input(int listener, const FileUse *use, int fd);

/* The list of strings at an address of the caller's. */
Strings syscall_watch_strings(Pool *pool, const FileUse *use, uint64_t address);
/* Where one of the caller's links under /proc leads, such as "cwd"; "" if that cannot be told. */
const char *syscall_watch_link(Pool *pool, const FileUse *use, const char *name);
/* Opens a path as the cell whose root is `root` would. -1 if it cannot. */
int syscall_watch_open(int root, const char *path, int flags);
/* The status of a path in that cell. `flags` is O_NOFOLLOW or 0. False if nothing is there. */
bool syscall_watch_stat(int root, const char *path, int flags, struct stat *status);
/* The path with its links followed in that cell; the path itself if nothing is there. */
const char *syscall_watch_real_path(Pool *pool, int root, const char *path);
