/* The process in which libarchive reads an archive. It is this program executed afresh, so that its
 * memory holds no key, hidden check or environment variable. It has two descriptors, the archive
 * and a pipe, and can open no other. An archive that exploits libarchive can therefore do no more
 * than choose which files it appears to hold. */
#pragma once

#include "base/error.h"

#include <stdio.h>

#define UNARCHIVER_NAME "warrant-unarchiver"

/* Starts the process. `records` yields the records that unarchiver.h defines. The pool closes that
 * stream and ends the process. */
MUST_CHECK bool unarchiver_start(Pool *pool, int archive, FILE **records, Error *error);
/* What main does if the program was started under the name UNARCHIVER_NAME. */
_Noreturn void unarchiver_main(void);
