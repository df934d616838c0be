#include "examiner/record/answer_delay.h"

#include "base/clock.h"
#include "base/interrupt.h"

#include <poll.h>

enum { SHORTEST_MILLISECONDS = 250, LONGEST_SLEEP_MILLISECONDS = 100 };

uint64_t delay_round_up(uint64_t milliseconds) {
    uint64_t rounded = SHORTEST_MILLISECONDS;
    while (rounded < milliseconds && rounded <= UINT64_MAX / 2)
        rounded *= 2;
    return rounded;
}

/* Sleeps in short steps, since the kernel may overrun a long sleep by a share of its length. */
bool delay_answer(uint64_t began, Error *error) {
    const uint64_t end = began + delay_round_up(clock_ticks() - began);
    for (uint64_t now = clock_ticks(); now < end; now = clock_ticks()) {
        const uint64_t left = end - now;
        if (!interrupt_check(error))
            return false;
        (void)poll(NULL, 0,
                   left < LONGEST_SLEEP_MILLISECONDS ? (int)left : LONGEST_SLEEP_MILLISECONDS);
    }
    return true;
}
