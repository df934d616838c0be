/* Times are whole seconds since 1970, written in UTC as 2026-01-31T09:30:00Z. */
#pragma once

#include "base/pool.h"

enum { CLOCK_TEXT_LENGTH = 20 };

int64_t clock_now(void);
/* Milliseconds on the monotonic clock, for measuring how long something takes. */
uint64_t clock_ticks(void);
const char *clock_format(Pool *pool, int64_t time);
/* Accepts only what clock_format would write. */
MUST_CHECK bool clock_parse(const char *text, int64_t *time);
/* Reads a duration such as "90", "90s", "15m", "1h30m" or "2d", from a second up to a year. */
MUST_CHECK bool clock_parse_span(const char *text, uint64_t *seconds);
/* Uses the largest unit that divides the duration. */
const char *clock_format_span(Pool *pool, uint64_t seconds);
