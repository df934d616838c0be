/* The ledger's time, which does not run backwards even if this machine's clock does. */
#include "ledger/ledger.h"

#include "base/clock.h"

#include <inttypes.h>

/* How far the clocks of a team's machines may differ, in seconds. */
enum { TOLERANCE = 300 };

int64_t ledger_now(const Ledger *ledger) {
    const int64_t now = clock_now();
    return now > ledger->head_time ? now : ledger->head_time;
}

int64_t ledger_clock_lag(const Ledger *ledger) {
    const int64_t lag = ledger->head_time - clock_now();
    return lag > TOLERANCE ? lag : 0;
}

bool ledger_check_clock(const Ledger *ledger, Error *error) {
    SCOPED_POOL(local);
    if (ledger_clock_lag(ledger) == 0)
        return true;
    error_set(error, "this machine's clock says %s, but entry %" PRIu64 " is dated %s",
              clock_format(local, clock_now()), ledger->state.count,
              clock_format(local, ledger->head_time));
    error_set_advice(error,
                     "Set the clock right. If it is right, another was ahead: a principal dates "
                     "the ledger by this one with: warrant log --accept %s",
                     ledger->state.head.text);
    return FAIL_OPENLY(error);
}
