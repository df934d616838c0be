#include "cli/shared/log_filter.h"

#include "base/clock.h"
#include "base/text.h"

#include <string.h>
#include <time.h>

enum { FEWEST_DIGITS = 4 };

bool log_filter_is_given(const Call *call) {
    return call_has(call, OPTION_TYPE) || call_has(call, OPTION_SINCE) ||
           call_has(call, OPTION_UNTIL) || call_has(call, OPTION_SNAPSHOT);
}

static bool read_types(const Call *call, uint64_t *types, Error *error) {
    Pool *pool = call->pool;
    const Strings given =
        strings_split(pool, strings_join(pool, &call->options[OPTION_TYPE], ","), ',');
    Strings names = {0};
    *types = call_has(call, OPTION_TYPE) ? 0 : UINT64_MAX;
    for (EntryType type = 0; type < ENTRY_TYPE_COUNT; type++) {
        VEC_PUSH(pool, &names, entry_type_name(type));
        if (strings_has(&given, entry_type_name(type)))
            *types |= (uint64_t)1 << type;
    }
    EACH (name, given)
        if (!strings_has(&names, *name)) {
            error_set(error, "no entry has the type \"%s\"; the nearest is \"%s\"", *name,
                      text_nearest(*name, &names));
            return FAIL_ADVISING(error, "The types are: %s.", strings_join(pool, &names, ", "));
        }
    return true;
}

static bool parse_with_offset(const char *text, int64_t *time) {
    struct tm parts = {0};
    const char *rest = strptime(text, "%Y-%m-%dT%H:%M:%S%z", &parts);
    if (!rest || *rest != '\0')
        return false;
    /* timegm overwrites the offset. */
    const long offset = parts.tm_gmtoff;
    *time = timegm(&parts) - offset;
    return true;
}

/* `within_day` is the time that a date alone stands for. */
static bool read_time(const Call *call, OptionId option, const char *within_day, int64_t *time,
                      Error *error) {
    const char *text = call_option(call, option, NULL);
    if (!text)
        return true;
    if (parse_with_offset(text, time))
        return true;
    if (clock_parse(pool_printf(call->pool, "%sT%sZ", text, within_day), time))
        return true;

    /* A number alone is refused: it could be a year, or seconds since 1970. */
    const bool is_number = text[strspn(text, "0123456789")] == '\0';
    uint64_t ago = 0;
    if (is_number || !clock_parse_span(text, &ago))
        return FAIL(error,
                    "%s takes a time in UTC (2026-01-31, 2026-01-31T09:30:00Z) or an age (7d, 12h)",
                    OPTIONS[option].name);
    *time = clock_now() - (int64_t)ago;
    return true;
}

static bool is_hex_prefix(const char *digits) {
    return strlen(digits) >= FEWEST_DIGITS && digits[strspn(digits, "0123456789abcdef")] == '\0';
}

bool log_filter_read(const Call *call, LogFilter *filter, Error *error) {
    const char *digits = call_option(call, OPTION_SNAPSHOT, NULL);
    if (digits && starts_with(digits, "sha256:"))
        digits += DIGEST_PREFIX_LENGTH;
    *filter = (LogFilter){.since = INT64_MIN, .until = INT64_MAX, .digits = digits};
    if (digits && !is_hex_prefix(digits))
        return FAIL(error,
                    "--snapshot takes a digest or a commit's ID, or at least %d first digits",
                    FEWEST_DIGITS);

    if (!read_types(call, &filter->types, error))
        return false;
    if (!read_time(call, OPTION_SINCE, "00:00:00", &filter->since, error))
        return false;
    return read_time(call, OPTION_UNTIL, "23:59:59", &filter->until, error);
}
