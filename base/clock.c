#include "base/clock.h"

#include "base/text.h"

#include <inttypes.h>
#include <string.h>
#include <time.h>

static const char FORMAT[] = "%Y-%m-%dT%H:%M:%SZ";
enum { MINUTE = 60, HOUR = 60 * MINUTE, DAY = 24 * HOUR, LONGEST_SPAN = 366 * DAY };
static const char UNITS[] = "smhd";
static const uint64_t UNIT_SECONDS[] = {1, MINUTE, HOUR, DAY};

static struct timespec read_clock(clockid_t clock) {
    struct timespec now;
    if (clock_gettime(clock, &now) != 0)
        die("cannot read the clock");
    return now;
}

int64_t clock_now(void) {
    return read_clock(CLOCK_REALTIME).tv_sec;
}

uint64_t clock_ticks(void) {
    const struct timespec now = read_clock(CLOCK_MONOTONIC);
    return (uint64_t)now.tv_sec * 1000 + (uint64_t)now.tv_nsec / 1000000;
}

static bool write_time(char text[static CLOCK_TEXT_LENGTH + 1], time_t time) {
    struct tm parts;
    if (!gmtime_r(&time, &parts))
        return false;
    return strftime(text, CLOCK_TEXT_LENGTH + 1, FORMAT, &parts) == CLOCK_TEXT_LENGTH;
}

const char *clock_format(Pool *pool, int64_t time) {
    char *text = pool_alloc(pool, CLOCK_TEXT_LENGTH + 1, 1);
    if (!write_time(text, time))
        die("the clock is out of range");
    return text;
}

bool clock_parse(const char *text, int64_t *time) {
    struct tm parts = {0};
    char again[CLOCK_TEXT_LENGTH + 1];
    if (!strptime(text, FORMAT, &parts))
        return false;

    /* strptime is lenient: it takes February 31, and ignores what follows the time. */
    const time_t seconds = timegm(&parts);
    if (!write_time(again, seconds))
        return false;
    if (!same(again, text))
        return false;
    *time = seconds;
    return true;
}

bool clock_parse_span(const char *text, uint64_t *seconds) {
    uint64_t total = 0;
    for (const char *at = text; *at && total <= LONGEST_SPAN;) {
        const bool is_first = at == text;
        uint64_t amount = 0;
        if (!text_number(at, LONGEST_SPAN, &amount, &at))
            return false;
        at += strspn(at, " ");

        const char *unit = NULL;
        if (*at != '\0') {
            unit = strchr(UNITS, *at);
            at++;
        } else if (is_first) {
            /* "90" means seconds, but "1h30" is refused, since its 30 could be meant as minutes. */
            unit = UNITS;
        }
        if (!unit)
            return false;
        total += amount * UNIT_SECONDS[unit - UNITS];
    }
    if (total == 0 || total > LONGEST_SPAN)
        return false;
    *seconds = total;
    return true;
}

const char *clock_format_span(Pool *pool, uint64_t seconds) {
    size_t unit = LENGTH(UNIT_SECONDS) - 1;
    while (unit > 0 && seconds % UNIT_SECONDS[unit] != 0)
        unit--;
    return pool_printf(pool, "%" PRIu64 "%c", seconds / UNIT_SECONDS[unit], UNITS[unit]);
}
