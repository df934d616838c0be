/* Finds the substitutions whose failure would let a script pass.
 *
 * bash drops the status of $(...) and <(...), except at the end of a plain assignment. What a
 * failed command leaves is no output, so each use is judged by what it makes of none.
 *
 * outputs_visit for each command that the script runs, in order; then outputs_answers. */
#pragma once

#include "base/map.h"
#include "examiner/script/masked_errors.h"

typedef struct {
    Pool *pool;
    const BashScript *script;
    const Map *functions; /* their bodies, by name */
    bool is_asking;       /* inside a question or a wait, where a program may not answer yet */
    Map variables;        /* the word that each was last given, by name */
    Map silent;           /* the substitutions whose silence lets the script pass, by place */
    BashCommands used;    /* those whose output is used in some other way */
    Answers answers;
} Outputs;

/* For the words and the input of `command`, and not for its parts. */
void outputs_visit(Outputs *outputs, const BashCommand *command, Want want);
/* For a plain assignment whose status the script does not ask for. */
void outputs_note_assignment(Outputs *outputs, const BashCommand *command);
Answers outputs_answers(Outputs *outputs);
