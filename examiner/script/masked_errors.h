/* Finds the commands of a script whose error would be taken for a good answer.
 *
 * `! grep -q password a.py` passes if there is no match, but also if the file or grep is missing.
 * The same goes for `if grep ...; then exit 1; fi`, and for a test that wants a command to print
 * nothing. */
#pragma once

#include "examiner/script/masked_error_types.h"

/* `want` is what the script as a whole must do for the check to pass. */
MaskedErrors masked_errors_find(Pool *pool, const BashScript *script, Want want);
