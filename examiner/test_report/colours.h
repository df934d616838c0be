/* Test runners colour their lines if their settings tell them to, even with no terminal. */
#pragma once

#include "base/buf.h"

/* The bytes without the escapes that set a colour or a style. */
Buf colours_remove(Pool *pool, const char *bytes, size_t size);
