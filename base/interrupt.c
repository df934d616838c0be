#include "base/interrupt.h"

#include <signal.h>

static const int SIGNALS[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGUSR1, SIGUSR2};
static volatile sig_atomic_t received;

static void note(int number) {
    received = number;
}

static void handle_all(void (*handler)(int)) {
    /* Without SA_RESTART, so that a wait for a lock ends too. */
    const struct sigaction action = {.sa_handler = handler};
    for (size_t i = 0; i < LENGTH(SIGNALS); i++) {
        struct sigaction old;
        if (sigaction(SIGNALS[i], NULL, &old) != 0)
            die("cannot handle signals");
        const bool under_nohup = SIGNALS[i] == SIGHUP && old.sa_handler == SIG_IGN;
        if (!under_nohup && sigaction(SIGNALS[i], &action, NULL) != 0)
            die("cannot handle signals");
    }
}

void interrupt_catch(void) {
    handle_all(note);
}

bool interrupt_check(Error *error) {
    if (!received)
        return true;
    error_set(error, "interrupted");
    return FAIL_OPENLY(error);
}

static void resume(void *earlier) {
    if (!received)
        received = *(const int *)earlier;
}

void interrupt_postpone(Pool *pool) {
    int *earlier = POOL_NEW(pool, int);
    *earlier = received;
    received = 0;
    pool_defer(pool, resume, earlier);
}

void interrupt_forget(void) {
    received = 0;
}

void interrupt_deliver(void) {
    handle_all(SIG_DFL);
    if (received) {
        (void)raise(received);
        die("interrupted");
    }
}
