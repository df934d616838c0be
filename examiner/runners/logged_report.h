/* For runners whose report is everything that their commands print. Our scripts put lines that
 * start with LOGGED_MARK among that output, to say what is happening. */
#pragma once

#include "base/buf.h"
#include "base/error.h"
#include "base/vec.h"

#define LOGGED_MARK "warrant-mark: "

/* The text of logged.sh, which comes before the row's own script. */
const char *logged_script(void);
/* Adds a line to a script that puts `word` at the end of one of its arrays. */
void logged_add_word(Buf *script, const char *array, const char *word);
/* Gives the lines that are not empty, as UTF-8. Fails unless the commands came to their end. */
MUST_CHECK bool logged_lines(Pool *pool, const Buf *report, Strings *lines, Error *error);
/* What follows `prefix`, or NULL if the line starts otherwise. */
const char *logged_after(const char *line, const char *prefix);
