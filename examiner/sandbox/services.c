#include "examiner/sandbox/services.h"

#include "base/clock.h"
#include "examiner/sandbox/channel.h"
#include "examiner/sandbox/program.h"

#include <inttypes.h>
#include <poll.h>
#include <sys/wait.h>

enum { NAP_MILLISECONDS = 5, RETRY_MILLISECONDS = 50, EXIT_NOT_FOUND = 127 };

/* Starts the service, and then runs its "ready" command again and again until that succeeds. */
static bool start_and_await(const ProgramOwner *owner, const Service *service, Error *error) {
    const uint64_t deadline = clock_ticks() + service->timeout * 1000;
    pid_t server = 0;
    if (!program_start(owner, &service->run, PROGRAM_INHERITS, &server, error))
        return false;

    pid_t ready_test = 0; /* 0 while none is running */
    uint64_t next_test = 0;
    int last_test_status = 0;
    for (uint64_t now = clock_ticks(); now < deadline; now = clock_ticks()) {
        const bool is_test_due = ready_test == 0 && now >= next_test;
        if (is_test_due &&
            !program_start(owner, &service->ready, PROGRAM_SILENT, &ready_test, error))
            return false;

        int status = 0;
        const pid_t ended = waitpid(-1, &status, WNOHANG);
        if (ended <= 0) {
            (void)poll(NULL, 0, NAP_MILLISECONDS);
        } else if (ended == server && status != 0) {
            /* Status 0 is no failure: the service may have left a daemon behind. */
            return FAIL(error, "it ended before it was ready");
        } else if (ended == ready_test && status == 0) {
            return true;
        } else if (ended == ready_test) {
            last_test_status = WEXITSTATUS(status);
            ready_test = 0;
            next_test = now + RETRY_MILLISECONDS;
        }
    }
    return FAIL(error, "it was not ready within its timeout of %" PRIu64 " seconds%s",
                service->timeout,
                last_test_status == EXIT_NOT_FOUND ? "; its \"ready\" command was not found" : "");
}

bool services_start(const CellPlan *plan, const Services *services, int channel,
                    CellReport *report) {
    if (services->count == 0)
        return true;
    for (size_t i = 0; i < services->count; i++) {
        const ProgramOwner owner = {.plan = plan, .channel = channel, .service = i + 1};
        if (!start_and_await(&owner, &services->items[i], &report->error)) {
            report->service = owner.service;
            return FAIL_WITHIN(&report->error, "service %zu", owner.service);
        }
    }

    /* The supervisor counts the job's timeout from this report. */
    const CellReport all_up = {.kind = REPORT_SERVICES_UP};
    if (!channel_send(channel, &all_up, sizeof all_up, NULL, 0))
        return FAIL_ERRNO(&report->error, "cannot reach the supervisor");
    return true;
}
