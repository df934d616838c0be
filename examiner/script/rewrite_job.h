/* Gives a check's job the rewritten form (rewrite.h) of its command and of the shell files that it
 * runs. The check itself, and so its digest, stays as it was approved. */
#pragma once

#include "examiner/prepare/staging_folder.h"

MUST_CHECK bool rewrite_job(Pool *pool, Stage *stage, const Check *check, Job *job, Error *error);
