/* What the readers of reports share: counting cases, and keeping a bounded account of failures. */
#pragma once

#include "examiner/test_report/test_report.h"

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

typedef struct {
    Pool *pool;
    TestReport *cases;
    Buf message; /* of the case that is being read; only its end is kept */
    /* Space for each failure's name and message. A TODO in TAP takes failures back, and their space
     * is then used again. */
    char *failure_texts[CASES_MOST_NAMED];
} Tally;

/* Empties `cases`, whose texts will be in `pool`. */
Tally tally_new(Pool *pool, Pool *local, TestReport *cases);
/* Adds to the message of the case that is being read. */
void tally_note(Tally *tally, const char *text, size_t size);
/* Counts and lists a case, and empties the message. The name and the message must have been through
 * tally_mend. */
void tally_add(Tally *tally, CaseOutcome outcome, const char *name);

/* Copies bytes, with "?" for each that is not part of a character that XML allows. */
void tally_mend(char *mended, const char *bytes, size_t size);
/* Whether XML allows the character. */
bool tally_allows(uint64_t character);
/* Node reports a file that ran no test, as when it exits on import, as one passed case that is
 * named for the file. The path is absolute in some versions and relative in others. */
bool tally_names_script(const char *name);
