/* A CMake file as a tree of commands. */
#pragma once

#include "base/buf.h"
#include "base/vec.h"

typedef struct CmakeCommand CmakeCommand;
typedef VEC(CmakeCommand) CmakeCommands;

struct CmakeCommand {
    const char *name;  /* in lowercase */
    Strings arguments; /* as written, with their quotes; an inner parenthesis is one too */
    const char *text;  /* from the end of the command before it, so with comments and line ends */
    /* Of a command such as `if`, which opens a block. `else` is one of the body's commands. */
    CmakeCommands body;
    const char *closer; /* the text of its `endif`; NULL for other commands */
};

/* `rest` gets what follows the last command. */
MUST_CHECK bool cmake_parse(Pool *pool, const Buf *text, CmakeCommands *commands,
                            const char **rest);
