/* What the readers of reports share: counting cases, and keeping a bounded account of failures. */
#pragma once

#include "examiner/test_report/test_report.h"

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

typedef struct {
    Pool *pool;
    TestReport *cases;
    Buf message;                   /* of the case that is being read; only its end is kept */
    char *rooms[CASES_MOST_NAMED]; /* used again if failures are taken back */
} Tally;

/* Empties `cases`, whose texts will be in `pool`. */
Tally tally_new(Pool *pool, Pool *local, TestReport *cases);
void tally_note(Tally *tally, const char *text, size_t size);
/* Counts and lists a case, and empties the message. Both texts must have come from mended bytes. */
void tally_add(Tally *tally, CaseOutcome outcome, const char *name);

/* Copies bytes, with "?" for each that is not part of a character that XML allows. */
void tally_mend(char *mended, const char *bytes, size_t size);
bool tally_allows(uint64_t character);
/* Node reports a file that ran no test, as when it exits on import, as one passed case that is
 * named for the file. The path is absolute in some versions and relative in others. */
bool tally_names_script(const char *name);
