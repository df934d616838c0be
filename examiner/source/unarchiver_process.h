/* The process in which libarchive reads an archive. It is this program executed afresh, so that its
 * memory holds no key, hidden check or variable. It has two descriptors, the archive and a pipe,
 * and can open no other. So an archive that takes it over gains only the choice of its own files.
 */
#pragma once

#include "base/error.h"

#include <stdio.h>

#define UNARCHIVER_NAME "warrant-unarchiver"

/* `records` gives those of unarchiver.h. The pool closes it, and ends the process. */
MUST_CHECK bool unarchiver_start(Pool *pool, int archive, FILE **records, Error *error);
/* What main does if it was started under that name. */
_Noreturn void unarchiver_main(void);
