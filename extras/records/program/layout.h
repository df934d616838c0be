/* Where a store's files lie, and how to read them when someone else may have put them there: no
 * link is followed, and nothing is waited for. */
#pragma once

#include "base/file.h"

#define LAYOUT_STORE ".warrants"
#define LAYOUT_RECORDS "records"
#define LAYOUT_BLOBS "blobs"
#define LAYOUT_SUFFIX ".json"
enum { LAYOUT_MOST_RECORDS = 200000, LAYOUT_MOST_BLOBS = 2000000 };

typedef enum { LAYOUT_TO_READ, LAYOUT_TO_WRITE } LayoutUse;

/* Whether the store that a user means by `folder` is the LAYOUT_STORE in it, and not the folder
 * itself. A new store goes there if the folder is in use for something else. */
MUST_CHECK bool layout_is_nested(const char *folder, LayoutUse use, bool *is_nested, Error *error);
/* A file name without LAYOUT_SUFFIX, or NULL if it does not end so. */
const char *layout_stem(Pool *pool, const char *name);

/* Opens a regular file, or gives -1. In errno, ELOOP is a link and EINVAL another kind of file. */
int layout_open(int folder, const char *name, uint64_t *size);
MUST_CHECK bool layout_read(Pool *pool, int folder, const char *name, uint64_t limit, Buf *bytes,
                            Error *error);
