/* The entry `controls`: whether the checks tell good code from bad. */
#pragma once

#include "ledger/entry_data.h"

/* A run of `warrant check --controls`. */
typedef struct {
    Stamp stamp;
    Digest baseline;
    bool is_sound;
    bool has_vacuous; /* a check that passes without code */
    Digest details;
    bool is_void; /* its key has since been declared compromised */
} ControlRun;

json_t *control_run_json(const ControlRun *run);
/* False if the data has another form. */
MUST_CHECK bool control_run_read(const Entry *entry, ControlRun *run);
