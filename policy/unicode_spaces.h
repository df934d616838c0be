/* Characters that look like a space, or like nothing, and that YAML and shells take for letters.
 * They come with text that is copied from a web page or a word processor. */
#pragma once

#include "base/pool.h"

bool space_is_unusual(uint32_t character);
/* The length of such a character at the start of `text`, or 0. */
size_t space_unusual_length(const char *text);
/* The first such character in `text`, or 0. */
uint32_t space_find_unusual(const char *text);
/* "a no-break space (U+00A0)". */
const char *space_name(Pool *pool, uint32_t character);
