/* The lines that `prove -v` puts around the TAP of each file. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

typedef enum {
    PROVE_OTHER,
    PROVE_FILE,         /* "t/a.t .." */
    PROVE_FILE_SKIPPED, /* "t/a.t .. skipped: WHY" */
    PROVE_FILE_PASSED,  /* "ok", which looks like a test point */
    PROVE_TOTALS,       /* "Files=3, Tests=6, ..." */
    PROVE_FAILED,       /* "Result: FAIL" */
} ProveLine;

/* Whether the report has the totals and the result that prove ends with. */
bool prove_wrote(const char *report);
/* For a line with no blanks at its end. PROVE_TOTALS also gives the number of `tests`. */
ProveLine prove_read_line(const char *line, uint64_t *tests);
