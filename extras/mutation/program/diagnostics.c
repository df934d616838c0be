#include "extras/mutation/program/diagnostics.h"

#include "base/path.h"
#include "examiner/tokens/languages.h"

#include <ctype.h>
#include <fnmatch.h>
#include <string.h>

enum { LONGEST_PLACE = 60, ESCAPE = 0x1b };

#define NUMBER "+([0-9])"
#define PLACE ":" NUMBER ":" NUMBER

typedef struct {
    const char *extensions;
    const char *after_name;    /* a pattern for the rest of the line that names the file */
    const char *line;          /* how that line starts */
    const char *previous_line; /* and the one before it */
} Diagnostic;

/* No row fits what a failed assertion, a sanitizer or a stack trace says of a place. */
static const Diagnostic DIAGNOSTICS[] = {
    {"c h cc cpp cxx hh hpp hxx kt kts rs", PLACE ": ?(fatal )error[:[]*", "", ""},
    {"h cc cpp cxx hh hpp hxx", PLACE ":+( )required from here*", "", ""},
    {"rs", PLACE, "", "error"},
    {"go", PLACE ": *", "", ""},
    {"java", ":" NUMBER ": error: *", "", ""},
    {"java", ":\\[" NUMBER "," NUMBER "] *", "[ERROR]", ""},
    {"kt kts", ":*", "e: ", ""},
    {"ts mts cts js mjs cjs cs", "\\(" NUMBER "," NUMBER "): error [TC]S[0-9]*", "", ""},
    {"ts mts cts js mjs cjs", PLACE " - error TS[0-9]*", "", ""},
};

/* The line at `*at`, without its colours. Steps over it. */
static const char *take_line(Pool *pool, const Buf *output, size_t *at) {
    Buf line = buf_new(pool);
    bool in_colour = false;
    for (; *at < output->size && output->data[*at] != '\n'; ++*at) {
        const char byte = output->data[*at];
        if (byte == ESCAPE || in_colour)
            in_colour = !isalpha((unsigned char)byte);
        else if (byte != '\r' && byte != '\0')
            buf_add(&line, &byte, 1);
    }
    ++*at;
    return line.data;
}

static bool is_diagnostic(const char *extension, const char *rest, const char *line,
                          const char *previous) {
    char start[LONGEST_PLACE + 1] = "";
    memcpy(start, rest, strnlen(rest, LONGEST_PLACE));
    for (const Diagnostic *row = DIAGNOSTICS; row < DIAGNOSTICS + LENGTH(DIAGNOSTICS); row++) {
        if (!word_among(extension, strlen(extension), row->extensions))
            continue;
        const bool lines_fit =
            starts_with(line, row->line) && starts_with(previous, row->previous_line);
        if (lines_fit && fnmatch(row->after_name, start, FNM_EXTMATCH) == 0)
            return true;
    }
    return false;
}

/* Compilers give a path from their own working folder, so only its last part is known. */
bool diagnostics_reject(const Buf *output, const char *path) {
    SCOPED_POOL(local);
    const char *name = path_name(path);
    const char *dot = strrchr(name, '.');
    const char *previous = "";
    for (size_t at = 0; dot && at < output->size;) {
        const char *line = take_line(local, output, &at);
        for (const char *found = strstr(line, name); found; found = strstr(found + 1, name)) {
            const bool is_whole = found == line || strchr("/ \t", found[-1]);
            if (is_whole && is_diagnostic(dot + 1, found + strlen(name), line, previous))
                return true;
        }
        previous = line;
    }
    return false;
}
