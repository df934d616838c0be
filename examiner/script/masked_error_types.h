/* A command whose error the script would take for a good answer. masked_errors.h finds these. */
#pragma once

#include "policy/script/syntax.h"

/* What a command must do for the script to pass. */
typedef enum { WANT_SUCCESS, WANT_FAILURE, WANT_EITHER } Want;

typedef enum {
    MASKED_FAILURE, /* the script passes if the command fails */
    MASKED_SILENCE, /* the command is in a substitution, and the script passes if that is empty */
    MASKED_FEEDER,  /* it is in a pipeline with a search, whose status alone should count */
    MASKED_OUTPUT,  /* its output is used, and its status is dropped */
    MASKED_EARLY,   /* it may answer before its writer is done, and SIGPIPE then kills the writer */
    MASKED_SCRIPT,  /* it hands a script to a shell, and that script may hold more such commands */
} MaskedKind;

typedef struct {
    MaskedKind kind;
    const BashCommand *command;
    /* For MASKED_SCRIPT, what is wanted of the script. For MASKED_OUTPUT, WANT_EITHER if status 1
     * is an answer, as it is for a search. */
    Want want;
} MaskedError;

typedef VEC(MaskedError) MaskedErrors;
