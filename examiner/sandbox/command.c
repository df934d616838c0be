#include "examiner/sandbox/command.h"

#include "base/path.h"
#include "examiner/sandbox/launcher.h"
#include "examiner/sandbox/layout.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

/* A bare job has the folders of a cell, under its own. */
static const char *place(Pool *pool, const CellPlan *plan, const char *in_cell) {
    return plan->kind == CELL_BARE ? path_join(pool, plan->folder, path_name(in_cell)) : in_cell;
}

static bool put_all(Pool *pool, const Strings *variables) {
    for (char **variable = strings_terminated(pool, variables); *variable; variable++)
        if (putenv(*variable) != 0)
            return false;
    return true;
}

static bool set_environment(Pool *pool, const CellPlan *plan, const Job *job) {
    const SandboxPlan *sandbox = &plan->site->plan;
    Buf path = buf_new(pool);
    EACH (folder, sandbox->path)
        buf_printf(&path, "%s:", *folder);
    buf_printf(&path, "/usr/local/bin:/usr/bin:/bin:%s", place(pool, plan, CELL_BIN));
    const char *const fixed[][2] = {{"PATH", path.data},
                                    {"HOME", place(pool, plan, CELL_HOME)},
                                    {"TMPDIR", place(pool, plan, "/tmp")},
                                    {"USER", CELL_NAME},
                                    {"LOGNAME", CELL_NAME},
                                    {"LANG", "C.UTF-8"},
                                    {"WARRANT_WORKSPACE", place(pool, plan, CELL_WORKSPACE)},
                                    {"WARRANT_CHECK_DIR", place(pool, plan, CELL_CHECK)},
                                    {"WARRANT_SHARED", place(pool, plan, CELL_SHARED)},
                                    {"WARRANT_CHECK_ID", job->id}};
    for (size_t i = 0; i < LENGTH(fixed); i++)
        if (setenv(fixed[i][0], fixed[i][1], 1) != 0)
            return false;
    return put_all(pool, &sandbox->env) && put_all(pool, &job->env);
}

/* Only this process ever holds the script. Its environment, like the launcher's, starts empty. */
static _Noreturn void become_command(const CellPlan *plan, int complaints) {
    SCOPED_POOL(local);
    Error error = {0};
    Job job = {0};
    if (!script_unpack(local, plan->work, &job) || !set_environment(local, plan, &job) ||
        setsid() < 0 ||
        chdir(place(local, plan, plan->terms->in_workspace ? CELL_WORKSPACE : CELL_CHECK)) != 0) {
        error_set_errno(&error, "cannot prepare the command");
    } else {
        (void)execvp(job.command.items[0], strings_terminated(local, &job.command));
        error_set_errno(&error, "cannot start %s", job.command.items[0]);
    }
    _exit(channel_send(complaints, &error, sizeof error, NULL, 0) ? 1 : 2);
}

void command_run(const CellPlan *plan, CellReport *report) {
    SCOPED_FD int complaints = -1;
    SCOPED_FD int far_end = -1;
    const pid_t command = channel_open(&complaints, &far_end) ? fork() : -1;
    if (command == 0)
        become_command(plan, far_end);
    report->cause = CAUSE_START;
    if (command < 0) {
        error_set_errno(&report->error, "cannot start a process");
        return;
    }
    /* A command that starts closes the far end without a word, and can never write to it. */
    fd_close(&far_end);
    if (channel_receive(complaints, &report->error, sizeof report->error, NULL, 0))
        return;
    report->cause = CAUSE_LOST;
    for (pid_t ended = 0; ended != command;) {
        ended = wait(&report->wait_status);
        if (ended < 0 && errno != EINTR) {
            error_set_errno(&report->error, "cannot wait for the command");
            return;
        }
    }
    report->kind = REPORT_ENDED;
}
