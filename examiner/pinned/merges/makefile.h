/* What a makefile says about running tests. */
#pragma once

#include "base/buf.h"
#include "base/vec.h"

/* The lines of the recipes of its targets for tests. None if it cannot be read. */
Strings makefile_test_commands(Pool *pool, const Buf *text);
