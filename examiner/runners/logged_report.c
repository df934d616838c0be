#include "examiner/runners/logged_report.h"

#include "base/text.h"
#include "examiner/runners/plan.h"
#include "examiner/test_report/tally.h"

#include <string.h>

RUNNER_EMBED(logged_text, "examiner/runners/logged.sh");

const char *logged_script(void) {
    return logged_text;
}

void logged_add_word(Buf *script, const char *array, const char *word) {
    SCOPED_POOL(local);
    buf_printf(script, "%s+=(%s)\n", array, text_shell_quote(local, word));
}

bool logged_lines(Pool *pool, const Buf *report, Strings *lines, Error *error) {
    char *text = pool_alloc(pool, report->size + 1, 1);
    tally_mend(text, report->data, report->size);
    *lines = (Strings){0};
    char *rest = NULL;
    for (char *line = strtok_r(text, "\n", &rest); line; line = strtok_r(NULL, "\n", &rest))
        VEC_PUSH(pool, lines, line);
    if (!strings_has(lines, LOGGED_MARK "done"))
        return FAIL(error, "the runner was stopped before its last test had ended");
    return true;
}

const char *logged_after(const char *line, const char *prefix) {
    return starts_with(line, prefix) ? line + strlen(prefix) : NULL;
}
