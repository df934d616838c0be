/* Carries the user's registry, proxy and certificates into a setup step, but never a credential.
 * The builder writes the step's inputs, and through them can make any package manager run code or
 * call a server. */
#pragma once

#include "examiner/adopt/setup_recipe.h"

/* The value of a setting without its credentials. NULL if nothing is left, or if `value` is NULL.
 * The files and folders that it names are added to the recipe's mounts. */
const char *registry_value(const Survey *survey, Recipe *recipe, const char *value);
/* Sets a variable to the user's own of that name, or else to `configured`, which may be NULL. */
void registry_set(const Survey *survey, Recipe *recipe, Strings *env, const char *name,
                  const char *configured);
/* A step with the network, and the user's variables for proxies and certificates. */
RecipeStep registry_step(const Survey *survey, Recipe *recipe);
