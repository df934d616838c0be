/* One way to give a suite its toolchain and its dependencies: the keys `sandbox` and `setup` of a
 * policy. Each ecosystem proposes a few, the best first, and init tries them in a cell. */
#pragma once

#include "examiner/adopt/workspace_survey.h"

/* In a cell's workspace: where steps install what has no usual place there. */
#define DEPENDENCIES ".warrant-deps"
#define DEPENDENCIES_IN_CELL "$WARRANT_WORKSPACE/" DEPENDENCIES

typedef struct {
    const char *run;
    bool has_inputs;
    Strings inputs;
    bool network;
    Strings env;      /* NAME=value */
    bool is_optional; /* the suite may do without it */
} RecipeStep;

typedef struct {
    const char *source; /* of the dependencies, for people; NULL if nothing is installed */
    Strings path;       /* absolute, like `mounts` */
    Strings mounts;
    Strings env;
    VEC(RecipeStep) steps;
    Strings copies;       /* folders of the workspace, see dependency_copies.h */
    bool lost_credential; /* a credential in the user's settings was left out */
} Recipe;

typedef VEC(Recipe) Recipes;

/* Appends an ecosystem's recipes, the best first. */
typedef void RecipeProposer(const Survey *survey, Recipes *recipes);
RecipeProposer python_recipes;
RecipeProposer node_recipes;
RecipeProposer go_recipes;
RecipeProposer cargo_recipes;
RecipeProposer maven_recipes;

/* Sets a variable, in the place of any earlier value. */
void recipe_set(Pool *pool, Strings *env, const char *name, const char *value);
/* Adds a mount, unless cells have the path already, it is absent, or it may not be shown. */
void recipe_mount(const Survey *survey, Recipe *recipe, const char *path);
/* Adds a step that fetches what `manifest` asks for. In a project that has no such file yet, the
 * step waits for one. */
void recipe_add_fetch(const Survey *survey, Recipe *recipe, const char *manifest, RecipeStep step);

/* The value of one of the user's variables; NULL if it is empty. */
const char *user_variable(const char *name);
/* The absolute path in the user's variable `name`, or else `in_home` below the user's home. `name`
 * may be NULL. */
const char *user_path(Pool *pool, const char *name, const char *in_home);
/* The path, with "~/" in the place of the user's home. */
const char *user_path_as_written(Pool *pool, const char *path);
/* The paths below `folder` that match a pattern. */
Strings user_glob(Pool *pool, const char *folder, const char *pattern);
