/* Follows exit statuses through a script, to find a failure that the script would not report.
 *
 * `bash -e` stops at a failed command, but not after "!", nor before the last command of an &&
 * list, nor anywhere inside a condition or a substitution. There a failure counts only if it
 * becomes the status of something that is looked at. */
#pragma once

#include "policy/script/syntax.h"

typedef struct {
    bool errexit;
    bool pipefail;
    bool has_report; /* it may print its failures, since a report of test cases decides too */
    bool is_file;    /* only what is plainly meant as an assertion counts */
} BashOptions;

/* False, with the first such place, if a failure would be lost. */
MUST_CHECK bool bash_keeps_failures(Pool *pool, const BashScript *script, BashOptions options,
                                    BashFault *fault);
/* Sets the options that the first shell among `arguments` is started with, and gives the place of
 * the argument after them. 0 if there is no shell. */
size_t bash_skip_options(const Strings *arguments, BashOptions *options, bool *is_inline);
/* For arguments such as `sh -ec SCRIPT`: gives the script's place, and sets the options that it
 * starts with. 0 if they hand no script to a shell. */
size_t bash_find_script(const Strings *arguments, BashOptions *options);
