/* Where the repositories of submodules lie. Whatever is read from them is checked against its ID,
 * so it does not matter which one holds what, and the builder's .gitmodules is not read. */
#pragma once

#include "examiner/source/repository.h"

typedef struct {
    Strings folders;  /* the repository's own git folder, and then those of all its submodules */
    Strings embedded; /* those of them that lie in the work tree, and in no other */
} Submodules;

/* Finds what git keeps under `modules`, and any .git folder at `paths`, which are relative to the
 * repository's top. No link is followed. */
Submodules submodules_find(Pool *pool, const Repository *repository, const Strings *paths);
