/* Git may convert line endings in a ledger that is committed. Every byte of it is signed or named
 * by a digest, so that looks like damage, though nothing is lost. */
#pragma once

#include "base/error.h"

/* Gives the ledger's folder a .gitattributes that turns conversion off, unless it has one. */
MUST_CHECK bool line_endings_protect(const char *folder, Error *error);
/* Says that line `seq` of the ledger in `folder` ends in CRLF, and how to undo it. Always false. */
bool line_endings_refuse(const char *folder, uint64_t seq, Error *error);
/* Whether converted line endings are why this object or list of chunks counts as altered. */
bool line_endings_explain(const char *path);
