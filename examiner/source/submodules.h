/* Finds the repositories of submodules. Every object that is read from them is checked against its
 * ID, so it does not matter which repository holds it, and we never read the builder's .gitmodules.
 */
#pragma once

#include "examiner/source/repository.h"

typedef struct {
    Strings folders;  /* the repository's own git folder, and then those of all its submodules */
    Strings embedded; /* those folders that lie in the work tree, outside any other git folder */
} Submodules;

/* Finds the repositories that git keeps under `modules`, and any .git folder at `paths`, which are
 * relative to the repository's top. No link is followed. */
Submodules submodules_find(Pool *pool, const Repository *repository, const Strings *paths);
