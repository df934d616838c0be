/* Added files with ordinary names that would take the place of a runner, of a standard module or
 * of a build file. Once the reference has one, it is source like any other. */
#pragma once

#include "base/file_tree.h"

typedef struct {
    const Tree *before;
    const Tree *after;
    bool is_new_project; /* its own modules may then have any name but a runner's */
} Shadowing;

/* `file` is in `after`. False if `before` has it too. */
bool shadows_runner(const Shadowing *shadowing, const TreeFile *file);
/* The same for what would change how an unchanged build file runs the tests. */
bool shadows_build(const Shadowing *shadowing, const TreeFile *file);
/* The same for what such a file could include unasked. */
bool shadows_part_of_build(const Shadowing *shadowing, const TreeFile *file);
