/* Small scripts that wrap git, make and ninja in the cells of a snapshot. git.sh gives the
 * workspace a repository, and build.sh keeps old build products from counting as up to date. */
#pragma once

#include "examiner/prepare/staging_folder.h"

/* Adds the wrappers to the plan of a stage that has its snapshot and its tag. */
MUST_CHECK bool wrappers_add(Stage *stage, Error *error);
