/* Writes files into a new folder. Their names are the builder's, so no link is ever followed and
 * nothing is ever overwritten. */
#pragma once

#include "base/tree.h"

/* An owner that leaves files to whoever makes them. */
#define UNPACK_OWN ((uid_t)-1)

typedef struct Unpacker Unpacker;

/* Makes the folder `path`. All in it will have `owner` as user and group. */
MUST_CHECK bool unpack_start(Pool *pool, const char *path, uid_t owner, mode_t folder_mode,
                             Unpacker **unpacker, Error *error);

/* For each file: begin, give the sink its content, end. */
MUST_CHECK bool unpack_begin(Unpacker *unpacker, const TreeFile *file, Error *error);
Sink unpack_sink(Unpacker *unpacker);
MUST_CHECK bool unpack_end(Unpacker *unpacker, Error *error);

/* Gives the file at `source` one more name. */
MUST_CHECK bool unpack_hard_link(Unpacker *unpacker, const char *source, const char *path,
                                 Error *error);
/* Makes `to` a copy of the folder `from`, which was unpacked here. */
MUST_CHECK bool unpack_copy(const char *from, const char *to, Error *error);
