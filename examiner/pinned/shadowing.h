/* Finds added files with ordinary names that would take the place of a runner, of a standard module
 * or of a build file. Once the reference has such a file, it is source like any other.
 *
 * In each function, `file` is a file of `after`, and the answer is false if `before` has it too. */
#pragma once

#include "base/file_tree.h"

typedef struct {
    const Tree *before;
    const Tree *after;
    bool is_new_project; /* its own modules may then have any name but a runner's */
} Shadowing;

/* Whether the file would be loaded in the place of a runner, a package or a standard module. */
bool shadows_runner(const Shadowing *shadowing, const TreeFile *file);
/* Whether the file would change how an unchanged build file runs the tests. */
bool shadows_build(const Shadowing *shadowing, const TreeFile *file);
/* Whether an unchanged makefile or CMake file could include the file. */
bool shadows_part_of_build(const Shadowing *shadowing, const TreeFile *file);
