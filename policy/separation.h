/* Keeps what is the principal's out of the builder's reach, and hidden material out of what the
 * builder is shown. */
#pragma once

#include "policy/project.h"

/* Fails if one part of the control side lies within another that a check or a cell sees. */
MUST_CHECK bool separation_check_layout(const Project *project, Error *error);
/* Fails if whoever writes in `workspace`, a real path, could change the control side. */
MUST_CHECK bool separation_check(const Project *project, const char *workspace, Error *error);
/* Fails if writing a file at `path`, a real path, would change the control side. */
MUST_CHECK bool separation_check_output(const Project *project, const char *path, Error *error);
/* The real paths that no cell may show. */
Strings separation_private_paths(Pool *pool, const Project *project);
