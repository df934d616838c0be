/* Rewrites a script so that it ends with a failure where it would take an error for an answer.
 *
 *     ! grep -q x f      becomes      ! { grep -q x f || case STATUS in 1) false ;; *) END; esac; }
 *
 * What is added is POSIX shell, needs nothing else in the cell, and adds no line. The builder's
 * own scripts are never touched. */
#pragma once

#include "base/vec.h"

/* The variable that the added commands test. It tells them from the check's own assertions. */
#define REWRITE_STATUS "$warrant_status"

/* Gives `text` itself if it needs no change, or cannot be parsed. */
const char *rewrite_script(Pool *pool, const char *text);
/* Likewise for the script that a command hands to a shell. */
Strings rewrite_command(Pool *pool, const Strings *command);
