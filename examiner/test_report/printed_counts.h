/* Reads the counts of tests that test runners print. Many runners exit with 0 when they find no
 * test. For a check without a report, their output is the only way to notice that. */
#pragma once

#include "base/buf.h"

/* The name of a runner that says that it ran no test, unless any line shows that some test passed:
 * one package without tests is no fault. NULL otherwise. */
const char *printed_counts_idle_runner(const Buf *output);
