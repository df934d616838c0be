/* Standard base64 with padding. Only the one spelling of any bytes is read. */
#pragma once

#include "base/buf.h"

const char *base64_encode(Pool *pool, const void *bytes, size_t size);
MUST_CHECK bool base64_decode(Pool *pool, const char *text, Buf *bytes);
