#include "base/interrupt.h"

#include <signal.h>

static const int SIGNALS[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGUSR1, SIGUSR2};
static volatile sig_atomic_t received_signal;

static void note_signal(int number) {
    received_signal = number;
}

static void handle_all(void (*handler)(int)) {
    /* SA_RESTART is left out, so that a signal also ends a blocking call such as flock. */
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
    handle_all(note_signal);
}

bool interrupt_check(Error *error) {
    if (!received_signal)
        return true;
    error_set(error, "interrupted");
    return FAIL_OPENLY(error);
}

static void restore_postponed(void *earlier) {
    if (!received_signal)
        received_signal = *(const int *)earlier;
}

void interrupt_postpone(Pool *pool) {
    int *earlier = POOL_NEW(pool, int);
    *earlier = received_signal;
    received_signal = 0;
    pool_defer(pool, restore_postponed, earlier);
}

void interrupt_forget(void) {
    received_signal = 0;
}

void interrupt_deliver(void) {
    handle_all(SIG_DFL);
    if (received_signal) {
        (void)raise(received_signal);
        die("interrupted");
    }
}
