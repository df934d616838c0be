/* The answer to a builder's request: the exit status and the output of the command that it ran. */
#pragma once

#include "base/buf.h"

typedef struct {
    int status;
    Buf out;
    Buf err;
} Reply;
