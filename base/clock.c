#include "base/clock.h"

#include "base/text.h"

#include <inttypes.h>
#include <string.h>
#include <time.h>

static const char FORMAT[] = "%Y-%m-%dT%H:%M:%SZ";
enum { MINUTE = 60, HOUR = 60 * MINUTE, DAY = 24 * HOUR, LONGEST_SPAN = 366 * DAY };
static const char UNITS[] = "smhd";
static const uint64_t SIZES[] = {1, MINUTE, HOUR, DAY};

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
    return gmtime_r(&time, &parts) &&
           strftime(text, CLOCK_TEXT_LENGTH + 1, FORMAT, &parts) == CLOCK_TEXT_LENGTH;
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
    const time_t seconds = timegm(&parts);
    if (!write_time(again, seconds) || !same(again, text))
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
        /* "90" is seconds, but the 30 of "1h30" could be minutes. */
        const char *unit = *at ? strchr(UNITS, *at++) : is_first ? UNITS : NULL;
        if (!unit)
            return false;
        total += amount * SIZES[unit - UNITS];
    }
    if (total == 0 || total > LONGEST_SPAN)
        return false;
    *seconds = total;
    return true;
}

const char *clock_format_span(Pool *pool, uint64_t seconds) {
    size_t unit = LENGTH(SIZES) - 1;
    while (unit > 0 && seconds % SIZES[unit] != 0)
        unit--;
    return pool_printf(pool, "%" PRIu64 "%c", seconds / SIZES[unit], UNITS[unit]);
}
