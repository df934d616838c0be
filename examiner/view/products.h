/* Signs that a build made a file. They are guesses, and the builder can forge them. */
#pragma once

#include "examiner/snapshot/tar.h"

/* Far enough apart for tools that allow for coarse clocks. */
enum { PRODUCT_DAY = 24 * 3600 };
/* Of a file that setup changed, once it is put back. git.sh knows those by it. */
#define PRODUCT_RESTORED_TIME (TAR_TIME - 1)
/* Older than any that product_time gives. */
#define PRODUCT_OLDEST_TIME (TAR_TIME - 4 * PRODUCT_DAY)

/* The time that a file of the snapshot has in cells. What looks like a product is older than the
 * rest, so that a tool which compares times builds it again. */
time_t product_time(const TreeFile *file);
/* Whether the path lies in a folder that by its name holds products. */
bool product_is_in_output_folder(const char *path);
/* Selects the files that a build tool keeps for its own use, and that no check runs. */
Ignore product_bookkeeping(Pool *pool);
/* Whether a folder that holds a file of this name belongs to a build tool as a whole. */
bool product_marks_folder(const char *name);
/* Whether text says of itself that a program wrote it. */
bool product_says_so(const char *start, size_t size);
/* The name, up to its first dot, that a file made from this one would have. NULL if it is not of a
 * kind from which text is made. */
const char *product_stem_from(Pool *pool, const char *source);
const char *product_stem(Pool *pool, const char *path);
/* Whether a file that starts with these bytes is a compiler's or a linker's output. */
bool product_is_compiled(const char *path, const char *start, size_t size);
