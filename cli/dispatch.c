#include "cli/dispatch.h"

#include "base/file.h"
#include "base/interrupt.h"
#include "cli/arguments.h"
#include "cli/extra_program.h"
#include "cli/help.h"
#include "cli/shared/rpc.h"
#include "cli/terminal.h"
#include "examiner/sandbox/launcher.h"
#include "examiner/source/unarchiver_process.h"
#include "ledger/ledger.h"

#include <limits.h>
#include <signal.h>
#include <unistd.h>

typedef enum { STATUS_YES, STATUS_NO, STATUS_UNSURE } Status;

static void print_error(Pool *pool, const Error *error, bool is_for_builder) {
    Out out = {.text = buf_new(pool), .has_colour = terminal_has_colour(STDERR_FILENO)};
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

static CommandFunction *find_function(const Command *command, const Handler *handlers) {
    for (const Handler *handler = handlers; handler && handler->command; handler++)
        if (same(handler->command, command->name))
            return handler->run;
    return command->run;
}

/* A command's own pool ends with it, so that its temporary files are gone before any signal is
 * delivered or another program takes over. */
static bool run_once(Call *call, const Handler *handlers, Error *error) {
    SCOPED_POOL(pool);
    CommandFunction *run = find_function(call->command, handlers);
    if (rpc_is_needed(call))
        run = rpc_forward;
    if (!run) {
        call->hands_over_to = call->command->extra;
        return true;
    }
    call->pool = pool;
    call->says_yes = false;
    const bool has_answer = run(call, error);
    call->pool = call->out.text.pool;
    return has_answer;
}

/* A command that loses a race for the ledger is simply run again. Those that must not be, since
 * they run something, try again by themselves. */
static bool run_until_recorded(Call *call, const Handler *handlers, Error *error) {
    unsigned tries = 0;
    while (!run_once(call, handlers, error)) {
        if (!ledger_try_again(&tries, error))
            return false;
        buf_set_size(&call->out.text, 0);
    }
    return true;
}

static bool enter_folder(Call *call, Error *error) {
    const char *folder = call_option(call, OPTION_FOLDER, NULL);
    call->start = getcwd(pool_alloc(call->pool, PATH_MAX, 1), PATH_MAX);
    if (folder && chdir(folder) != 0) {
        error_set_errno(error, "-C %s", folder);
        return FAIL_OPENLY(error);
    }
    return true;
}

static bool answer_without_command(Call *call, Error *error) {
    if (!call->command && call_has(call, OPTION_VERSION)) {
        out_line(&call->out, STYLE_PLAIN, "warrant " WARRANT_VERSION);
        call->says_yes = true;
        return true;
    }
    help_print(call);
    if (!call_has(call, OPTION_HELP))
        return FAIL(error, "no command was given");
    call->says_yes = true;
    return true;
}

static bool dispatch(Call *call, char *const *words, const Handler *handlers, Error *error) {
    if (!arguments_parse(call, words + 1, error))
        return false;
    if (!call->command || call_has(call, OPTION_HELP))
        return answer_without_command(call, error);
    if (!enter_folder(call, error))
        return false;
    if (!run_until_recorded(call, handlers, error))
        return false;
    if (call->hands_over_to == EXTRA_NONE)
        return true;
    extra_program_exec(call, words, handlers != NULL, error);
    return FAIL_OPENLY(error);
}

/* A write that fails must come back as an error, and a child's status must be there to wait for. */
static bool prepare_process(void) {
    if (!fd_reserve_standard())
        return false;
    if (signal(SIGPIPE, SIG_IGN) == SIG_ERR)
        return false;
    if (signal(SIGXFSZ, SIG_IGN) == SIG_ERR)
        return false;
    return signal(SIGCHLD, SIG_DFL) != SIG_ERR;
}

static Status finish_with_failure(Call *call, const Error *error) {
    /* Half of a JSON value is of no use. The error is printed even if this write fails. */
    if (!call->wants_json)
        (void)!fd_write(STDOUT_FILENO, call->out.text.data, call->out.text.size);
    if (!call->has_complained)
        print_error(call->pool, error, call->is_for_builder);
    return error->is_no ? STATUS_NO : STATUS_UNSURE;
}

static Status finish_with_answer(Call *call) {
    const bool was_shown = fd_write(STDOUT_FILENO, call->out.text.data, call->out.text.size);
    if (!was_shown) {
        Error error = {0};
        error_set_errno(&error, "cannot write to standard output");
        error.for_builder = true;
        print_error(call->pool, &error, call->is_for_builder);
    }
    if (call->is_unsure)
        return STATUS_UNSURE;
    if (!call->says_yes)
        return STATUS_NO;
    /* A yes that could not be printed does not count. */
    return was_shown ? STATUS_YES : STATUS_UNSURE;
}

int dispatch_main(int count, char **words, const Handler *handlers) {
    if (count < 1)
        return STATUS_UNSURE;
    /* These never return. They come first, since cells would inherit the signals ignored below. */
    if (same(words[0], SANDBOX_LAUNCHER))
        launcher_main();
    if (same(words[0], UNARCHIVER_NAME))
        unarchiver_main();
    if (!prepare_process())
        return STATUS_UNSURE;

    SCOPED_POOL(pool);
    Call call = {.pool = pool,
                 .out = {.text = buf_new(pool), .has_colour = terminal_has_colour(STDOUT_FILENO)}};
    Error error = {0};
    interrupt_catch();
    const bool has_answer = dispatch(&call, words, handlers, &error);
    interrupt_deliver();
    return (int)(has_answer ? finish_with_answer(&call) : finish_with_failure(&call, &error));
}
