/* The steps that make a virtual environment and fill it, by pip or uv. */
#pragma once

#include "examiner/adopt/setup_recipe.h"

/* Whether the workspace says what it needs. */
bool pip_is_declared(const Survey *survey);
void pip_add_steps(const Survey *survey, bool uses_uv, Recipe *recipe);
