/* Turns an archive into a stream of records, with libarchive. The archive is untrusted, so this
 * runs in a confined process: see unarchiver_process.h. Paths and sizes are not checked here but in
 * archive.c, which reads the records and trusts nothing in them. */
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

/* Each record is this header followed by two parts, which hold what RecordKind's comments list. */
typedef struct {
    uint64_t kind;
    uint64_t file_size;
    uint64_t unpacked; /* how much of a tar has been read, with its headers */
    uint64_t first_size;
    uint64_t second_size;
} RecordHeader;

/* Writes records, of which the last is RECORD_END or RECORD_FAILURE. A bad archive gives the
 * latter: this function itself fails only if `records` does. */
MUST_CHECK bool unarchiver_convert(int archive, Sink records, Error *error);
MUST_CHECK bool unarchiver_send_failure(Sink records, const Error *failure, Error *error);
/* Loads the locale that the archive needs. Call it before the process is confined, while files can
 * still be opened. The pool restores the locale. */
void unarchiver_choose_locale(Pool *pool, int archive);
