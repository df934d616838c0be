/* Ctrl-C as an ordinary error, so that every scope cleans up on the way out.
 *
 * Call interrupt_catch first and interrupt_deliver last; long loops ask interrupt_check. */
#pragma once

#include "base/error.h"

void interrupt_catch(void);
/* False, with an error, once the user has asked the program to stop. */
MUST_CHECK bool interrupt_check(Error *error);
/* Stops catching. If a signal came, ends the process by it, as a calling shell expects. */
void interrupt_deliver(void);
/* Sets aside a signal that has come, until the pool ends, so that clean-up can run. A new signal
 * still interrupts the clean-up. */
void interrupt_postpone(Pool *pool);
/* Drops a signal that has come, for a command whose status must not show that it was stopped. */
void interrupt_forget(void);
