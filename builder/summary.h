/* The view of `warrant build`. It tells no more than a builder may know. */
#pragma once

#include "builder/build_types.h"
#include "report/output.h"

void summary_print_run(Out *out, const BuildOptions *options, const AgentRun *run);
/* What follows the last run. */
void summary_print(Out *out, const Build *build);
json_t *summary_json(const BuildOptions *options, const Build *build);
