/* Turns an archive into records, with libarchive. The archive is anyone's, so this runs in a
 * process of its own: see unarchiver_process.h. It judges no path and no size, since archive.c,
 * which reads the records, trusts nothing in them. */
#pragma once

#include "base/file.h"

enum { RECORD_LONGEST_PART = 128 * 1024 };

typedef enum {
    RECORD_FOLDER,     /* its path */
    RECORD_PLAIN,      /* its path; RECORD_BYTES follow, until it has its size */
    RECORD_EXECUTABLE, /* likewise */
    RECORD_LINK,       /* its path and its target */
    RECORD_HARD_LINK,  /* its path and that of an earlier file */
    RECORD_OTHER,      /* the path of what a snapshot cannot hold */
    RECORD_BYTES,
    RECORD_END,
    RECORD_FAILURE, /* why, and any advice */
} RecordKind;

/* Its two parts follow it, and hold what the comments above say. */
typedef struct {
    uint64_t kind;
    uint64_t file_size;
    uint64_t unpacked; /* how much of a tar has been read, with its headers */
    uint64_t first_size;
    uint64_t second_size;
} RecordHeader;

/* The last record is RECORD_END or RECORD_FAILURE, unless `records` fails. Only then is it false.
 */
MUST_CHECK bool unarchiver_convert(int archive, Sink records, Error *error);
MUST_CHECK bool unarchiver_send_failure(Sink records, const Error *failure, Error *error);
/* Loads the locale that this archive needs, while files can still be opened. The pool undoes it. */
void unarchiver_choose_locale(Pool *pool, int archive);
