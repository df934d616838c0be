/* Recognises a fast-forward, using only commits whose hashes have been checked. */
#pragma once

#include "examiner/source/git.h"

/* Whether `ancestor` is `commit` itself, or one of its nearest few hundred ancestors. Also false if
 * a commit cannot be read; `git` may then be unusable. */
bool ancestry_is_near(Git *git, const char *ancestor, const char *commit);
