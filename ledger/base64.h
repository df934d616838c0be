/* Standard base64 with padding. Decoding accepts only the spelling that encoding gives. */
#pragma once

#include "base/buf.h"

const char *base64_encode(Pool *pool, const void *bytes, size_t size);
MUST_CHECK bool base64_decode(Pool *pool, const char *text, Buf *bytes);
