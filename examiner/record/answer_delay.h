/* Holds a builder's answer back, since its code could spell a hidden input in how long it runs. */
#pragma once

#include "base/error.h"

#include <stdint.h>

/* How long hidden checks that took that long seem to take: a quarter of a second, doubled as often
 * as is needed. */
uint64_t delay_round_up(uint64_t milliseconds);
/* Waits until so long has passed since `began`, in clock_ticks. Only an interrupt fails it. */
MUST_CHECK bool delay_answer(uint64_t began, Error *error);
