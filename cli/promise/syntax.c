/* Tells a test that does not parse, which no code can pass, from one that needs new code. */
#include "cli/promise/task.h"

#include <string.h>

static bool is_syntax_error(const char *line) {
    /* Node calls it a SyntaxError too when a module lacks a name, which new code can mend. */
    if (strstr(line, "export named") || strstr(line, "Named export"))
        return false;
    const char *start = line + strspn(line, "E \t");
    return starts_with(start, "SyntaxError: ") || starts_with(start, "IndentationError: ") ||
           starts_with(start, "TabError: ");
}

/* Python and Node give the location of an error on a line before the error itself. */
static bool is_location(const char *line) {
    const char *start = line + strspn(line, "E \t");
    const bool is_path = line[0] == '/' || starts_with(line, "file://");
    return is_path || starts_with(start, "File \"");
}

static bool names_file(Pool *pool, const char *line, const char *file) {
    return strstr(line, pool_printf(pool, "/%s\"", file)) ||
           strstr(line, pool_printf(pool, "/%s:", file));
}

static bool tells_of_syntax_error(const char *text, const char *file) {
    SCOPED_POOL(local);
    const Strings lines = strings_split(local, text, '\n');
    const char *location = "";
    EACH (line, lines) {
        /* jest gives the location in the error's own line. */
        const bool is_in_file = names_file(local, location, file) || names_file(local, *line, file);
        if (is_in_file && is_syntax_error(*line))
            return true;
        if (is_location(*line))
            location = *line;
    }
    return false;
}

/* A file that does not load is reported as a failed case under its own path. Its message may be cut
 * short, so the output is read too. */
const char *task_unparsed_file(const CheckRun *run) {
    EACH (failure, run->cases.failures)
        if (tells_of_syntax_error(failure->message, failure->name) ||
            tells_of_syntax_error(run->words, failure->name))
            return failure->name;
    return NULL;
}
