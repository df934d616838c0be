/* Descriptors, whole files and folders. Every descriptor that these functions return is
 * close-on-exec. */
#pragma once

#include "base/buf.h"
#include "base/error.h"
#include "base/vec.h"

#include <sys/stat.h>
#include <sys/types.h>

/* Closes the descriptor when its scope ends. -1 is none. */
#define SCOPED_FD __attribute__((cleanup(fd_close)))

/* Sets the descriptor to -1. errno keeps its value. */
void fd_close(int *fd);
/* Moves a descriptor out of a SCOPED_FD variable. */
int fd_take(int *fd);
/* On failure the cause is in errno. */
MUST_CHECK bool fd_open_pipe(int *reader, int *writer);

/* Fills any of the descriptors 0 to 2 that are closed, so that no file is opened in the place of a
 * standard stream. Writing to a filled one still fails. */
MUST_CHECK bool fd_reserve_standard(void);

/* Where a stream of bytes goes. */
typedef struct {
    bool (*write)(void *context, const void *bytes, size_t size, Error *error);
    void *context;
} Sink;

/* A sink that appends to `bytes`. */
Sink sink_into(Buf *bytes);

/* These three leave the cause in errno, since only the caller knows the file's name. */
MUST_CHECK bool fd_write(int fd, const void *bytes, size_t size);
/* Reads to the end; EFBIG if that is more than `limit` bytes. */
MUST_CHECK bool fd_read(int fd, uint64_t limit, Buf *into);
/* Opens `path` under the folder `root`, through no symbolic link. */
int fd_open_beneath(int root, const char *path, int flags);

/* Gives a path under /proc/self/fd that leads to the same file until the pool ends, whatever is
 * renamed meanwhile. Fails if any part of the path `real` is a symbolic link. */
MUST_CHECK bool file_pin(Pool *pool, const char *real, const char **pinned, Error *error);

/* Opens a regular file. A FIFO or device is refused without waiting. */
MUST_CHECK bool file_open(const char *path, int *fd, Error *error);
MUST_CHECK bool file_read(Pool *pool, const char *path, uint64_t limit, Buf *content, Error *error);
/* False only if there is certainly nothing at `path`. */
bool file_exists(const char *path);
/* A file's ctime, in nanoseconds. Unlike a file's other times, no user can set it. */
int64_t file_change_time(const struct stat *status);
/* Creates a file that must not exist yet. */
MUST_CHECK bool file_create(const char *path, const void *bytes, size_t size, mode_t mode,
                            Error *error);
/* Makes a file or a folder's list of names durable. */
MUST_CHECK bool file_sync(const char *path, Error *error);
/* Makes a folder and any missing ones above it. */
MUST_CHECK bool folder_make(const char *path, mode_t mode, Error *error);
/* The names in an open folder, without "." and "..". On failure the cause is in errno, which is
 * E2BIG if there are more than `most` names. */
MUST_CHECK bool folder_list(Pool *pool, int folder, size_t most, Strings *names);

/* A file that appears whole or not at all. Call draft_start, write to `fd`, then call draft_finish.
 * The pool removes a draft that was not finished. A link at the path is replaced,
 * never followed. */
typedef struct {
    int fd;
    const char *path;
    const char *temporary;
} Draft;

typedef enum { DRAFT_REPLACE, DRAFT_KEEP_EXISTING } DraftMode;

MUST_CHECK bool draft_start(Pool *pool, const char *path, mode_t mode, Draft **draft, Error *error);
MUST_CHECK bool draft_finish(Draft *draft, DraftMode mode, Error *error);
/* Writes a whole file by way of a draft. */
MUST_CHECK bool file_save(const char *path, const Buf *content, mode_t permissions, DraftMode mode,
                          Error *error);
