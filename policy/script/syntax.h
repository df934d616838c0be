/* Parses a bash script into a tree of commands. */
#pragma once

#include "policy/script/syntax_tree.h"

/* The start of a part of `text`, in backquotes, for a message. */
const char *bash_quote(Pool *pool, const char *text, BashSpan span);

/* On failure, `root` still holds the whole commands that come before the fault. */
bool bash_parse(Pool *pool, const char *text, BashScript *script, BashFault *fault);
