/* Telling a fast-forward by commits that are known to be right. */
#pragma once

#include "examiner/source/git.h"

/* Whether `ancestor` is the commit, or among its nearest few hundred ancestors. False also if that
 * cannot be told, and the git may then be of no more use. */
bool ancestry_is_near(Git *git, const char *ancestor, const char *commit);
