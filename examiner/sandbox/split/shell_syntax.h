/* The simple commands of a shell script, found without running it. Nothing is expanded: a word
 * loses its quotes, and keeps the "$" of whatever the shell would replace. */
#pragma once

#include "base/vec.h"

typedef struct {
    Strings variables; /* NAME=value, before its first word */
    Strings words;
    Strings inputs;       /* the files after "<" */
    Strings outputs;      /* the files after ">" and ">>" */
    const char *function; /* the outermost function that it is in, or NULL */
    bool is_in_branch;    /* of an if or a case */
    bool is_fallback;     /* it follows "||" */
    bool may_fail;        /* "|| true" follows it */
    bool is_substituted;  /* it is in $(...) or the like */
    bool follows_a_pipe;  /* or has a here-document: it does not read the script's own input */
} ShellCommand;

typedef struct {
    VEC(ShellCommand) commands; /* those of a substitution come before the one that holds it */
    Strings functions;
} ShellScript;

ShellScript shell_parse(Pool *pool, const char *text);

/* The words of a command without the programs that only start another, such as env and timeout.
 * Assignments among those are added to `variables`. Empty if what they start cannot be told. */
Strings shell_unwrap(Pool *pool, const Strings *words, Strings *variables);
/* The script of `sh -c SCRIPT`; NULL for any other command. */
const char *shell_inline_script(const Strings *words);
bool shell_is_builtin(const char *word);
