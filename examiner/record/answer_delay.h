/* Delays the answer to a builder. Without the delay, the builder's code could leak a hidden check's
 * input by choosing how long it runs. */
#pragma once

#include "base/error.h"

#include <stdint.h>

/* The duration that a builder is allowed to see: a quarter of a second, doubled until it is at
 * least `milliseconds`. */
uint64_t delay_round_up(uint64_t milliseconds);
/* Waits until the time since `began` (in clock_ticks) reaches the next rounded duration. Fails only
 * on an interrupt. */
MUST_CHECK bool delay_answer(uint64_t began, Error *error);
