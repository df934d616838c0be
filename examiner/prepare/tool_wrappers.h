/* Small scripts that stand before git, make and ninja in the cells of a snapshot. git.sh gives the
 * workspace a repository, and build.sh keeps old products from counting as up to date. */
#pragma once

#include "examiner/prepare/staging_folder.h"

/* Adds them to the plan of a stage that has its snapshot and its tag. */
MUST_CHECK bool wrappers_add(Stage *stage, Error *error);
/* Where the workspace's .git leads. */
const char *wrappers_git_folder(bool is_bare);
