/* Finds the substitutions whose failure would let a script pass.
 *
 * bash drops the status of $(...) and <(...), except at the end of a plain assignment. A command
 * that fails usually prints nothing, so each substitution is judged by what the script does if it
 * is empty.
 *
 * Call substitutions_visit for each command that the script runs, in order. Then call
 * substitutions_masked_errors. */
#pragma once

#include "base/map.h"
#include "examiner/script/masked_error_types.h"

typedef struct {
    Pool *pool;
    const BashScript *script;
    const Map *functions; /* the body of each function, by its name */
    bool is_asking;       /* inside a question or a wait, where a program may not answer yet */
    Map variables;        /* the word that each variable was last given, by name */
    Map silent;           /* the substitutions whose silence lets the script pass, by place */
    BashCommands used;    /* the substitutions whose output is used in some other way */
    MaskedErrors found;
} Substitutions;

/* For the words and the input of `command`, and not for its parts. */
void substitutions_visit(Substitutions *state, const BashCommand *command, Want want);
/* For a plain assignment whose status the script does not ask for. */
void substitutions_note_assignment(Substitutions *state, const BashCommand *command);
MaskedErrors substitutions_masked_errors(Substitutions *state);
