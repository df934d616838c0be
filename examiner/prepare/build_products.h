/* Recognises files that a build has made. These are only guesses, which the builder can defeat. */
#pragma once

#include "examiner/snapshot/tar.h"

/* Far enough apart for tools that allow for coarse clocks. */
enum { PRODUCT_DAY = 24 * 3600 };
/* Older than any time that product_time gives. */
#define PRODUCT_OLDEST_TIME (TAR_TIME - 4 * PRODUCT_DAY)

/* The modification time that a file of the snapshot has in cells. A file that looks like a build
 * product is made older than the rest, so that a tool which compares times builds it again. */
time_t product_time(const TreeFile *file);
/* Selects the files that a build tool keeps for its own use, and that no check runs. */
Ignore product_bookkeeping(Pool *pool);
/* Whether a folder that holds a file of this name belongs to a build tool as a whole. */
bool product_marks_folder(const char *name);
/* Whether it is worth reading the file to see if it is compiled. */
bool product_may_be_compiled(const TreeFile *file);
/* Whether a file that starts with these bytes is a compiler's or a linker's output. */
bool product_is_compiled(const char *start, size_t size);
