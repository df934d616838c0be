/* The exec server between the two cells of a split check: a socket in the check's cell, on which
 * the workspace cell's PID 1 listens. Each connection is one call by a stand-in.
 *
 *   stand-in                            workspace cell
 *   an int (0) and CALL_FDS        -->  starts the program
 *   a signal's number, any times   -->  passes it on
 *                                  <--  the program's wait status
 *
 * The request is a payload: program, working folder, arguments, variables. If the stand-in goes
 * away first, the program is killed. */
#pragma once

#include "examiner/sandbox/cell_plan.h"

enum { CALL_STDIN, CALL_STDOUT, CALL_STDERR, CALL_REQUEST, CALL_FDS };

typedef struct {
    const char *program;
    const char *folder;
    Strings arguments;
    Strings variables;
} ExecServerRequest;

/* Reads the payload CALL_REQUEST. The cause of a failure is in errno. */
MUST_CHECK bool exec_server_read_request(Pool *pool, int fd, ExecServerRequest *request);
MUST_CHECK bool exec_server_open(const char *path, int *exec_server, Error *error);
/* Returns only if it cannot go on, with the reason in the report. */
void exec_server_serve(int exec_server, CellReport *report);
