/* Tells a check that could not compile a mutant from one that caught its fault.
 *
 * Code that imitates a compiler only takes a kill out of its own score. */
#pragma once

#include "base/buf.h"

/* Whether `output` holds a compiler's error in the source file `path`. */
bool diagnostics_reject(const Buf *output, const char *path);
