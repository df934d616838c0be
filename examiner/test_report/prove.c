#include "examiner/test_report/prove.h"

#include "base/text.h"

#include <string.h>

bool prove_wrote(const char *report) {
    const char *totals = starts_with(report, "Files=") ? report : strstr(report, "\nFiles=");
    return totals && strstr(totals, "\nResult: ");
}

static bool is_totals(const char *line, uint64_t *tests) {
    static const char KEY[] = ", Tests=";
    const char *rest = strstr(line, KEY);
    if (!starts_with(line, "Files=") || !rest)
        return false;
    return text_number(rest + strlen(KEY), UINT32_MAX, tests, &rest);
}

ProveLine prove_read_line(const char *line, uint64_t *tests) {
    if (same(line, "Result: FAIL"))
        return PROVE_FAILED;
    if (is_totals(line, tests))
        return PROVE_TOTALS;
    /* With --timer, the time follows. */
    if (same(line, "ok") || starts_with(line, "ok "))
        return PROVE_FILE_PASSED;
    const char *dots = strstr(line, " ..");
    if (!dots || strchr(" \t#", *line) || starts_with(line, "not ok"))
        return PROVE_OTHER;
    const char *rest = dots + 1 + strspn(dots + 1, ".");
    if (starts_with(rest, " skipped: "))
        return PROVE_FILE_SKIPPED;
    return *rest ? PROVE_OTHER : PROVE_FILE;
}
