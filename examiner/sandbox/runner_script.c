#include "examiner/sandbox/runner_script.h"

#include "base/file.h"
#include "base/path.h"
#include "examiner/sandbox/paths.h"
#include "examiner/sandbox/split/test_commands.h"

static const char START[] =
    "#!/bin/sh\n"
    "[ \"$1\" != -- ] || shift\n"
    "[ $# -gt 0 ] || { echo 'usage: " RUNNER " COMMAND [ARGUMENT]...' >&2; exit 125; }\n"
    "case $PWD/ in\n"
    "\"$WARRANT_WORKSPACE\"/* | \"$WARRANT_SHARED\"/*) ;;\n"
    "*)\n";

/* The command starts in the workspace, where the name of one of the check's files would mean the
 * builder's file. The script then kills the check's process group, because the check could take a
 * mere exit status for the program's own. */
static const char REFUSE_OWN_FILES[] =
    "  for word; do\n"
    "    case $word in /*) continue ;; esac\n"
    "    [ \"$word\" != \"${1##*/}\" ] && [ -f \"$word\" ] && [ -s \"$word\" ] || continue\n"
    "    echo \"" RUNNER ": $word is a file of the check's, but the command starts in the \"\\\n"
    "\"workspace. Write \\$WARRANT_CHECK_DIR/$word or \\$WARRANT_WORKSPACE/$word.\" >&2\n"
    "    kill 0; exit 125\n"
    "  done\n";

/* A test runner must not run the builder's tests where the check means its own. This part runs in a
 * subshell, because the caller may have exported variables with the same names. */
static const char FIND_RUNNER[] =
    "  (\n"
    "    runner=\"${1##*/} $2\" previous= patterns=\n"
    "    for word; do\n"
    "      case $previous:$1 in -m:*python* | npx:*) runner=\"$word \" ;; esac\n"
    "      case $word in --version | \"$WARRANT_WORKSPACE\" | \"$WARRANT_SHARED\"*) exit 0 ;; "
    "esac\n"
    "      if [ -n \"$previous\" ]; then\n"
    "        case $word in \"$WARRANT_WORKSPACE\"/* | \"$WARRANT_CHECK_DIR\"*) exit 0 ;; esac\n"
    "        case $word in pytest* | unittest) ;; *test* | *spec*)\n"
    "          [ ! -e \"$WARRANT_WORKSPACE/$word\" ] || [ -e \"$word\" ] || exit 0 ;;\n"
    "        esac\n"
    "      fi\n"
    "      previous=$word\n"
    "    done\n"
    "    case $runner in\n";

/* A test that the check has copied to the workspace is not refused: the runner finds it there. */
static const char REFUSE_OWN_TESTS[] =
    "    esac\n"
    "    set -f\n"
    "    for pattern in $patterns; do\n"
    "      found=$(find . -name \"$pattern\" ! -type d -print -quit 2>/dev/null)\n"
    "      [ -n \"$found\" ] && ! cmp -s \"$found\" \"$WARRANT_WORKSPACE/$found\" || continue\n"
    "      echo \"" RUNNER ": ${runner%% *} would run the builder's tests, and not the \"\\\n"
    "\"check's $found. For the check's, leave out " RUNNER ". For the builder's, first \"\\\n"
    "\"cd \\$WARRANT_WORKSPACE.\" >&2\n"
    "      exit 1\n"
    "    done\n"
    "  ) || { kill 0; exit 125; }\n";

static const char END[] = "  cd \"${WARRANT_WORKSPACE:-" CELL_WORKSPACE "}\" || exit 125 ;;\n"
                          "esac\n"
                          "exec \"$@\"\n";

bool runner_script_write(const PlanSettings *settings, const char *folder, Error *error) {
    SCOPED_POOL(local);
    Buf text = buf_new(local);
    buf_puts(&text, START);
    if (!settings->is_first_edition) {
        buf_puts(&text, REFUSE_OWN_FILES);
        buf_puts(&text, FIND_RUNNER);
        test_commands_add_cases(&text);
        buf_puts(&text, REFUSE_OWN_TESTS);
    }
    buf_puts(&text, END);
    if (!folder_make(folder, 0755, error))
        return false;
    return file_create(path_join(local, folder, RUNNER), text.data, text.size, 0755, error);
}
