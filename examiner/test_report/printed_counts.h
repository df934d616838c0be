/* What test runners print of how many tests they ran. Many exit with 0 when they find none, and a
 * check without a report has nothing else to tell that by. */
#pragma once

#include "base/buf.h"

/* The name of a runner that says that it ran no test, unless any line shows that some test passed:
 * one package without tests is no fault. NULL otherwise. */
const char *printed_counts_idle_runner(const Buf *output);
