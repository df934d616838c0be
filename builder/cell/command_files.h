/* The files of the host that an agent's command names, and whether its cell has them. Both
 * functions need a stage with all of its other mounts. */
#pragma once

#include "examiner/prepare/staging_folder.h"

/* If the program is named by a path that the cell lacks, adds that one file to the cell, read-only,
 * and makes `command` name it there. Fails if it lies in a private place. */
MUST_CHECK bool command_files_show_program(Stage *stage, const char *workspace, Strings *command,
                                           Error *error);
/* A sentence, with the cure, for each argument that names a file which the cell lacks. */
Strings command_files_lacking(Pool *pool, const Stage *stage, const char *workspace,
                              const Strings *command);
