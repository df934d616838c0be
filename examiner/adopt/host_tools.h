/* Finds the toolchains that are first on the user's PATH, and adds them to a recipe so that cells
 * have them too. No program is run to find out. */
#pragma once

#include "examiner/adopt/setup_recipe.h"

/* The folders of the user's PATH that have the program, but for any in the workspace. */
Strings tools_folders(const Survey *survey, const char *program);
/* The first of tools_folders, or NULL. If that holds pyenv's shims, the folder of the version that
 * the shims would choose. */
const char *tools_folder(const Survey *survey, const char *program);
/* Adds the user's toolchain for a program, unless cells have that very one. */
void tools_add(const Survey *survey, Recipe *recipe, const char *program);
/* Adds the toolchain of the program in a given folder, which need not be first on the user's PATH.
 */
void tools_add_from(const Survey *survey, Recipe *recipe, const char *folder, const char *program);
/* Mounts the folder in which a toolchain is installed, less the parts that may hold credentials. */
void tools_mount(const Survey *survey, Recipe *recipe, const char *top);
/* The folder of the Python from which a virtual environment was made, or NULL. */
const char *tools_base_python(const Survey *survey, const char *environment);
