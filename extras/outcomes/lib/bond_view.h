/* The view of `warrant bond list`. */
#pragma once

#include "extras/outcomes/lib/bonds.h"
#include "report/output.h"

/* Of one builder, or with NULL of all. */
void bonds_print(Out *out, const Bonds *bonds, const char *only, int64_t now);
json_t *bonds_json(const Bonds *bonds, const char *only, int64_t now);
json_t *bond_json(const Bond *bond, int64_t now);
