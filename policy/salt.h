/* A secret of the hidden checks' folder that enters their digests. Ledgers and packs name hidden
 * checks by digest, and without it their readers could test a guess at one. */
#pragma once

#include "base/digest.h"

#define SALT_FILE "checks.salt"

/* The text of a new file. */
MUST_CHECK bool salt_draw(Pool *pool, const char **text, Error *error);
/* NULL if the folder has none. */
MUST_CHECK bool salt_load(Pool *pool, const char *folder, const Digest **salt, Error *error);
/* Each version of each check has its own, so that showing one gives no other away. */
const char *salt_for_check(Pool *pool, const Digest *salt, const Digest *unsalted);
