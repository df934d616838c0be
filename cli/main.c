#include "base/file.h"
#include "base/interrupt.h"
#include "cli/arguments.h"
#include "cli/shared/rpc.h"
#include "cli/terminal.h"
#include "examiner/sandbox/launcher.h"
#include "examiner/source/unarchiver_process.h"
#include "ledger/ledger.h"

#include <limits.h>
#include <signal.h>
#include <unistd.h>

typedef enum { STATUS_YES, STATUS_NO, STATUS_UNSURE } Status;

static void complain(Pool *pool, const Error *error, bool is_for_builder) {
    Out out = {buf_new(pool), terminal_has_colour(STDERR_FILENO)};
    out_part(&out, STYLE_BAD, "warrant:");
    if (is_for_builder && !error->for_builder) {
        out_line(&out, STYLE_PLAIN,
                 " the control side has a problem that only a principal may see");
        out_line(&out, STYLE_PLAIN, "  Ask a principal to run `warrant check`, then this command.");
    } else {
        out_line(&out, STYLE_PLAIN, " %s", error->text);
        if (error->advice[0] != '\0')
            out_line(&out, STYLE_PLAIN, "  %s", error->advice);
    }
    terminal_tell(&out.text);
}

/* A command's own pool ends with it, so that its temporary files are gone before any signal is
 * delivered. One that loses a race for the ledger is simply run again; those that must not be,
 * since they run something, try again by themselves. */
static bool run(Call *call, Error *error) {
    SCOPED_POOL(pool);
    call->pool = pool;
    call->says_yes = false;
    const bool could_tell =
        rpc_is_needed(call) ? rpc_forward(call, error) : call->command->run(call, error);
    call->pool = call->out.text.pool;
    return could_tell;
}

static bool dispatch(Call *call, char *const *words, Error *error) {
    if (!arguments_parse(call, words, error))
        return false;
    if (!call->command && call_has(call, OPTION_VERSION)) {
        out_line(&call->out, STYLE_PLAIN, "warrant " WARRANT_VERSION);
        call->says_yes = true;
        return true;
    }
    if (call_has(call, OPTION_HELP) || !call->command) {
        help_print(call);
        call->says_yes = call_has(call, OPTION_HELP);
        return call->says_yes || FAIL(error, "no command was given");
    }
    const char *folder = call_option(call, OPTION_FOLDER, NULL);
    call->start = getcwd(pool_alloc(call->pool, PATH_MAX, 1), PATH_MAX);
    if (folder && chdir(folder) != 0) {
        error_set_errno(error, "-C %s", folder);
        return FAIL_OPENLY(error);
    }
    unsigned tries = 0;
    while (!run(call, error)) {
        if (!ledger_try_again(&tries, error))
            return false;
        buf_set_size(&call->out.text, 0);
    }
    return true;
}

/* A write that fails must come back as an error, and a child's status must be there to wait for. */
static bool prepare_process(void) {
    return fd_reserve_standard() && signal(SIGPIPE, SIG_IGN) != SIG_ERR &&
           signal(SIGXFSZ, SIG_IGN) != SIG_ERR && signal(SIGCHLD, SIG_DFL) != SIG_ERR;
}

int main(int count, char **words) {
    /* First, since cells would inherit the signals that are ignored below. */
    if (count > 0 && same(words[0], SANDBOX_LAUNCHER))
        launcher_main();
    if (count > 0 && same(words[0], UNARCHIVER_NAME))
        unarchiver_main();
    if (count < 1 || !prepare_process())
        return STATUS_UNSURE;

    SCOPED_POOL(pool);
    Call call = {.pool = pool, .out = {buf_new(pool), terminal_has_colour(STDOUT_FILENO)}};
    Error error = {0};
    interrupt_catch();
    const bool could_tell = dispatch(&call, words + 1, &error);
    interrupt_deliver();

    Status status = (could_tell ? call.is_unsure : !error.is_no) ? STATUS_UNSURE
                    : could_tell && call.says_yes                ? STATUS_YES
                                                                 : STATUS_NO;
    if (call.wants_json && !could_tell)
        buf_set_size(&call.out.text, 0);
    const bool was_shown = fd_write(STDOUT_FILENO, call.out.text.data, call.out.text.size);
    if (could_tell && !was_shown) {
        error_set_errno(&error, "cannot write to standard output");
        error.for_builder = true;
        status = status == STATUS_YES ? STATUS_UNSURE : status;
    }
    if ((!could_tell && !call.has_complained) || (could_tell && !was_shown))
        complain(pool, &error, call.is_for_builder);
    return (int)status;
}
