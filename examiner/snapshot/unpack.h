/* Writes files into a folder of ours. Their names are the builder's, so no link is ever followed.
 */
#pragma once

#include "base/file_tree.h"

/* An owner that leaves files to whoever makes them. */
#define UNPACK_OWN ((uid_t)-1)

typedef struct Unpacker Unpacker;

/* Makes the folder `path` if need be. All that is made in it will have `owner` as user and group.
 */
MUST_CHECK bool unpack_start(Pool *pool, const char *path, uid_t owner, mode_t folder_mode,
                             Unpacker **unpacker, Error *error);

/* For each file: begin, give the sink its content from `offset` on, end. A file that is there
 * already keeps its other bytes, so that several unpackers can each write a part. */
MUST_CHECK bool unpack_begin(Unpacker *unpacker, const TreeFile *file, uint64_t offset,
                             Error *error);
Sink unpack_sink(Unpacker *unpacker);
MUST_CHECK bool unpack_end(Unpacker *unpacker, Error *error);
/* The same, for a file that is to have another time than the tar's. */
MUST_CHECK bool unpack_end_at(Unpacker *unpacker, time_t time, Error *error);

/* All three, for bytes that are at hand. */
MUST_CHECK bool unpack_file(Unpacker *unpacker, const char *path, FileKind kind, const Buf *content,
                            Error *error);

/* Gives the file at `source` one more name. */
MUST_CHECK bool unpack_hard_link(Unpacker *unpacker, const char *source, const char *path,
                                 Error *error);
/* Removes a file, and the folders that this leaves empty. */
MUST_CHECK bool unpack_remove(Unpacker *unpacker, const char *path, Error *error);
