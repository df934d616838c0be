#include "cli/terminal.h"

#include <stdlib.h>
#include <unistd.h>

#define CLEAR_LINE "\r\033[K"

static bool is_terminal(int fd) {
    const char *kind = getenv("TERM");
    return isatty(fd) && !(kind && same(kind, "dumb"));
}

bool terminal_has_colour(int fd) {
    const char *refusal = getenv("NO_COLOR");
    return is_terminal(fd) && !(refusal && *refusal);
}

void terminal_tell(const Buf *text) {
    const bool told = fd_write(STDERR_FILENO, text->data, text->size);
    (void)told;
}

static void show_progress(size_t done, size_t total, const char *running) {
    SCOPED_POOL(local);
    Buf line = buf_new(local);
    buf_puts(&line, CLEAR_LINE);
    if (running && total > 0)
        buf_printf(&line, "[%zu/%zu] ", done, total);
    if (running)
        buf_printf(&line, "running %.40s", running);
    terminal_tell(&line);
}

/* For a builder. The line is written once, since the moments at which it was redrawn would tell how
 * long each hidden check takes. */
static void show_only_that_it_runs(size_t done, size_t total, const char *running) {
    static bool is_shown;
    SCOPED_POOL(local);
    Buf line = buf_new(local);
    (void)done;
    (void)total;
    if (is_shown != (running != NULL))
        buf_puts(&line, running ? "running the checks" : CLEAR_LINE);
    is_shown = running != NULL;
    terminal_tell(&line);
}

RunWatcher *terminal_watcher(bool is_for_builder) {
    if (!is_terminal(STDERR_FILENO))
        return NULL;
    return is_for_builder ? show_only_that_it_runs : show_progress;
}
