/* The views of `warrant contract validate` and `warrant contract compat`. */
#pragma once

#include "extras/contracts/program/compat.h"
#include "report/output.h"

void contract_print(Out *out, const char *file, const Contract *contract);
json_t *contract_json(const char *file, const Contract *contract);
void contract_print_invalid(Out *out, const Error *problem);
json_t *contract_invalid_json(const char *file, const Error *problem);

void compat_print(Out *out, const char *inner, const char *outer, const Excesses *excesses);
json_t *compat_json(const Contract *inner, const Contract *outer, const Excesses *excesses);
