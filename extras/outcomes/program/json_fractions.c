#include "extras/outcomes/program/json_fractions.h"

#include "base/json_canonical.h"

#include <ctype.h>
#include <float.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* Where the decimal point may be, counted from the first digit, without an exponent. */
enum { LEAST_POINT = -5, GREATEST_POINT = 21 };

typedef struct {
    uint64_t digits;
    int exponent;
} Decimal;

static Decimal round_to(double number, int length) {
    SCOPED_POOL(local);
    const char *at = pool_printf(local, "%.*e", length - 1, number);
    Decimal decimal = {0};
    for (; *at != 'e'; at++)
        if (isdigit((unsigned char)*at))
            decimal.digits = 10 * decimal.digits + (uint64_t)(*at - '0');
    decimal.exponent = (int)strtol(at + 1, NULL, 10) - (length - 1);
    return decimal;
}

static bool reads_as(Decimal decimal, double number) {
    SCOPED_POOL(local);
    return strtod(pool_printf(local, "%" PRIu64 "e%d", decimal.digits, decimal.exponent), NULL) ==
           number;
}

/* Above a power of two the doubles are twice as far apart as below it, so the decimal above may
 * read back as the number though the nearest one does not. */
static Decimal shortest(double number) {
    for (int length = 1; length < DBL_DECIMAL_DIG; length++) {
        const Decimal nearest = round_to(number, length);
        const Decimal above = {nearest.digits + 1, nearest.exponent};
        if (reads_as(nearest, number))
            return nearest;
        if (reads_as(above, number))
            return above;
    }
    return round_to(number, DBL_DECIMAL_DIG);
}

static void write_positive(Buf *out, double number) {
    static const char ZEROS[] = "00000000000000000000";
    SCOPED_POOL(local);
    const Decimal decimal = shortest(number);
    const char *digits = pool_printf(local, "%" PRIu64, decimal.digits);
    const int length = (int)strlen(digits);
    const int point = length + decimal.exponent;
    if (point < LEAST_POINT || point > GREATEST_POINT)
        buf_printf(out, "%c%s%se%+d", digits[0], length > 1 ? "." : "", digits + 1, point - 1);
    else if (point <= 0)
        buf_printf(out, "0.%.*s%s", -point, ZEROS, digits);
    else if (point < length)
        buf_printf(out, "%.*s.%s", point, digits, digits + point);
    else
        buf_printf(out, "%s%.*s", digits, point - length, ZEROS);
}

static bool write_number(Buf *out, const json_t *value, Error *error) {
    const double number = json_number_value(value);
    (void)error;
    if (number == 0) {
        buf_puts(out, "0");
    } else if (number < 0) {
        buf_puts(out, "-");
        write_positive(out, -number);
    } else {
        write_positive(out, number);
    }
    return true;
}

Buf json_fractions_canonical(Pool *pool, json_t *value) {
    Buf out = buf_new(pool);
    Error error;
    if (!json_write_canonical_with(&out, value, write_number, &error))
        die("every number can be written");
    return out;
}
