/* What is known of a shell command from its words alone. */
#pragma once

#include "policy/script/syntax.h"

/* The name of a simple command's program, without its folder; else "". */
const char *bash_name(const BashCommand *command);
/* Its words, without their quotes. */
Strings bash_arguments(Pool *pool, const BashCommand *command);
/* Whether it is written with `text` in it. */
bool bash_holds(const BashScript *script, const BashCommand *command, const char *text);
/* Whether it sends its standard error elsewhere. */
bool bash_expects_errors(const BashScript *script, const BashCommand *command);
bool bash_has_option(const BashCommand *command, char letter, const char *long_form);
/* False, with a fault, if the script has nothing but `set`, `shopt` and definitions of functions.
 * Such a script always succeeds. */
MUST_CHECK bool bash_has_command(const BashScript *script, BashFault *fault);
/* Whether `word` is one of the space-separated `words`. */
bool bash_is_among(const char *word, const char *words);
bool bash_is_shell(const char *program);
/* For a command that has parts. */
const BashCommand *bash_last_part(const BashCommand *command);
/* The command that a list or a group runs last; any other command itself. */
const BashCommand *bash_last(const BashCommand *command);

/* Its status says nothing about the work: echo, export, rm, a plain assignment. */
bool bash_is_housekeeping(const BashCommand *command);
/* It is run only for its status: test, cmp, grep -q. */
bool bash_is_assertion(const BashCommand *command);
/* It does nothing but print a message. */
bool bash_only_prints(const BashCommand *command);
/* It succeeds whatever it is given to read: tee, sort, tail. */
bool bash_is_filter(const BashCommand *command);
/* Whether its status, under pipefail, can tell of a failure. */
bool bash_can_fail(const BashCommand *command);
/* The operands of test, [ or [[. Any other command has none. */
BashWords bash_test_operands(const BashCommand *command);
/* For a command of only assignments, the last substitution in them, whose status becomes the
 * command's. Otherwise NULL. */
const BashCommand *bash_kept_substitution(const BashCommand *command);
/* It is `find ... -exec PROGRAM \;`, which succeeds whatever the program says. */
bool bash_is_find_exec(const BashCommand *command);
