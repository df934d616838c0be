/* Writing HTML and XML. */
#pragma once

#include "report/output.h"

/* Only `format` is markup. It knows %zu, and %s, whose argument stays text whatever its bytes,
 * between tags or in a quoted attribute. */
PRINTF_LIKE(2, 3) void markup(Out *out, const char *format, ...);
