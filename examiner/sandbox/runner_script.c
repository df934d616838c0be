#include "examiner/sandbox/runner_script.h"

#include "base/file.h"
#include "base/path.h"
#include "examiner/sandbox/layout.h"

static const char START[] =
    "#!/bin/sh\n"
    "[ \"$1\" != -- ] || shift\n"
    "[ $# -gt 0 ] || { echo 'usage: " RUNNER " COMMAND [ARGUMENT]...' >&2; exit 125; }\n"
    "case $PWD/ in\n"
    "\"$WARRANT_WORKSPACE\"/* | \"$WARRANT_SHARED\"/*) ;;\n"
    "*)\n";

/* As under split, the name of a file of the check's must not come to mean the builder's. That ends
 * the check's own process group, since a mere status could be taken for the program's. */
static const char REFUSE_OWN_FILES[] =
    "  for word; do\n"
    "    case $word in /*) continue ;; esac\n"
    "    [ \"$word\" != \"${1##*/}\" ] && [ -f \"$word\" ] && [ -s \"$word\" ] || continue\n"
    "    echo \"" RUNNER ": $word is a file of the check's, but the command starts in the \"\\\n"
    "\"workspace. Write \\$WARRANT_CHECK_DIR/$word or \\$WARRANT_WORKSPACE/$word.\" >&2\n"
    "    kill 0; exit 125\n"
    "  done\n";

static const char END[] = "  cd \"${WARRANT_WORKSPACE:-" CELL_WORKSPACE "}\" || exit 125 ;;\n"
                          "esac\n"
                          "exec \"$@\"\n";

bool runner_script_write(const PlanTerms *terms, const char *folder, Error *error) {
    SCOPED_POOL(local);
    Buf text = buf_new(local);
    buf_puts(&text, START);
    if (!terms->is_first_edition)
        buf_puts(&text, REFUSE_OWN_FILES);
    buf_puts(&text, END);
    if (!folder_make(folder, 0755, error))
        return false;
    return file_create(path_join(local, folder, RUNNER), text.data, text.size, 0755, error);
}
