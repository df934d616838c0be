/* What a makefile says about running tests. */
#pragma once

#include "base/buf.h"
#include "base/vec.h"

/* The commands in the recipes of the targets for tests. There are none if `text` cannot be read. */
Strings makefile_test_commands(Pool *pool, const Buf *text);
