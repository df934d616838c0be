/* Finds the commands of a script whose error would be taken for a good answer.
 *
 * To `! grep -q password a.py`, a missing file or a missing grep is the same as no match. So it is
 * to `if grep ...; then exit 1; fi`, and to a test that wants a command to print nothing. */
#pragma once

#include "policy/script/syntax.h"

/* What a command must do for the script to pass. */
typedef enum { WANT_SUCCESS, WANT_FAILURE, WANT_EITHER } Want;

typedef enum {
    ANSWER_FAILURE, /* its failure lets the script pass */
    ANSWER_SILENCE, /* so does its printing nothing, in a substitution */
    ANSWER_FEEDER,  /* or in a pipeline with a search, whose status alone must count */
    ANSWER_OUTPUT,  /* its output is used, and its status dropped */
    ANSWER_EARLY,   /* it may answer before its writer is done, which SIGPIPE then kills */
    ANSWER_SCRIPT,  /* it hands a script to a shell, which may hold more such commands */
} AnswerKind;

typedef struct {
    AnswerKind kind;
    const BashCommand *command;
    Want want; /* of the script that it hands over; of an output, WANT_EITHER if it is a search */
} Answer;

typedef VEC(Answer) Answers;

Answers answers_find(Pool *pool, const BashScript *script, Want want);
