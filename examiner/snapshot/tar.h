/* The bytes of a canonical tar that lie between the files' contents. SPEC.md defines each one.
 *
 * They are written here, not by a tar library, because every digest ever signed depends on them:
 * they must not change with a library's version or with the locale. */
#pragma once

#include "base/file_tree.h"

#define TAR_TIME 946684800 /* 2000-01-01T00:00:00Z */

void tar_add_header(Buf *out, const TreeFile *file);
/* Follows `size` bytes of content. */
void tar_add_padding(Buf *out, uint64_t size);
void tar_add_end(Buf *out);
