/* The salt: a secret in the folder of hidden checks that enters their digests. Ledgers and packs
 * name hidden checks by digest. Without a salt, whoever reads one could confirm a guess at a hidden
 * check by computing its digest. */
#pragma once

#include "base/digest.h"

#define SALT_FILE "checks.salt"

/* Makes the text of a new salt file. */
MUST_CHECK bool salt_draw(Pool *pool, const char **text, Error *error);
/* `*salt` is NULL if the folder has no salt file. */
MUST_CHECK bool salt_load(Pool *pool, const char *folder, const Digest **salt, Error *error);
/* Each version of each check gets a salt of its own, so that disclosing one check's definition does
 * not give away the salt of any other. */
const char *salt_for_check(Pool *pool, const Digest *salt, const Digest *unsalted);
