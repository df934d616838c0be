/* Writes files into a folder of ours. The builder chose their names, so no link is ever followed.
 *
 * Call unpack_start. For each file, call unpack_begin, write to unpack_sink, and call unpack_end.
 */
#pragma once

#include "base/file_tree.h"

/* As an `owner`: the files keep the user who creates them. */
#define UNPACK_OWN ((uid_t)-1)

typedef struct Unpacker Unpacker;

/* Makes the folder `path` if it is missing. All that is created in it gets `owner` as both user and
 * group. */
MUST_CHECK bool unpack_start(Pool *pool, const char *path, uid_t owner, mode_t folder_mode,
                             Unpacker **unpacker, Error *error);

/* Opens a file so that the sink writes its content from `offset` on. An existing file keeps its
 * other bytes, so that several unpackers can each write a part. */
MUST_CHECK bool unpack_begin(Unpacker *unpacker, const TreeFile *file, uint64_t offset,
                             Error *error);
Sink unpack_sink(Unpacker *unpacker);
MUST_CHECK bool unpack_end(Unpacker *unpacker, Error *error);
/* Like unpack_end, but gives the file this time instead of TAR_TIME. */
MUST_CHECK bool unpack_end_at(Unpacker *unpacker, time_t time, Error *error);

/* Begins, writes and ends a file whose content is in memory. */
MUST_CHECK bool unpack_file(Unpacker *unpacker, const char *path, FileKind kind, const Buf *content,
                            Error *error);

/* Gives the file at `source` one more name. */
MUST_CHECK bool unpack_hard_link(Unpacker *unpacker, const char *source, const char *path,
                                 Error *error);
/* Removes a file, and the folders that this leaves empty. */
MUST_CHECK bool unpack_remove(Unpacker *unpacker, const char *path, Error *error);
