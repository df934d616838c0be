/* Giving cells the programs that are first on the user's PATH. None of them is run to find out. */
#pragma once

#include "examiner/adopt/setup_recipe.h"

/* The folders of the user's PATH that have the program, but for any in the workspace. */
Strings tools_folders(const Survey *survey, const char *program);
/* The first of those, or NULL. In the place of pyenv's shims, the version that they would choose.
 */
const char *tools_folder(const Survey *survey, const char *program);
/* Adds the user's toolchain for a program, unless cells have that very one. */
void tools_add(const Survey *survey, Recipe *recipe, const char *program);
/* The same for the program in a given folder, which may not be the user's first. */
void tools_add_from(const Survey *survey, Recipe *recipe, const char *folder, const char *program);
/* Mounts the folder in which a toolchain is installed, less the parts that may hold credentials. */
void tools_mount(const Survey *survey, Recipe *recipe, const char *top);
/* The folder of the Python from which a virtual environment was made, or NULL. */
const char *tools_base_python(const Survey *survey, const char *environment);
