/* base/ orders the keys and spells the strings. It is given a copy in which each number is its
 * place in a list, and the places are then written out. */
#include "extras/outcomes/program/canonical.h"

#include <ctype.h>
#include <float.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* Where the decimal point may be, counted from the first digit, without an exponent. */
enum { LEAST_POINT = -5, GREATEST_POINT = 21 };

typedef VEC(double) Numbers;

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

static void write_number(Buf *out, double number) {
    buf_puts(out, number < 0 ? "-" : "");
    if (number == 0)
        buf_puts(out, "0");
    else
        write_positive(out, number < 0 ? -number : number);
}

static json_t *set_numbers_aside(Pool *pool, json_t *value, Numbers *numbers) {
    if (json_is_number(value)) {
        VEC_PUSH(pool, numbers, json_number_value(value));
        return json_count(numbers->count - 1);
    }
    if (!json_is_array(value) && !json_is_object(value))
        return json_incref(value);
    json_t *copy = json_build(json_is_array(value) ? "[]" : "{}");
    for (size_t i = 0; i < json_array_size(value); i++)
        json_push(copy, set_numbers_aside(pool, json_array_get(value, i), numbers));
    for (void *at = json_object_iter(value); at; at = json_object_iter_next(value, at))
        json_put(copy, json_object_iter_key(at),
                 set_numbers_aside(pool, json_object_iter_value(at), numbers));
    return copy;
}

Buf canonical_with_fractions(Pool *pool, json_t *value) {
    SCOPED_POOL(local);
    Numbers numbers = {0};
    char *at = json_canonical(local, set_numbers_aside(local, value, &numbers)).data;
    Buf out = buf_new(pool);
    for (bool is_quoted = false; *at != '\0';) {
        if (!is_quoted && isdigit((unsigned char)*at)) {
            const size_t place = strtoul(at, &at, 10);
            if (place >= numbers.count)
                die("a number has lost its place");
            write_number(&out, numbers.items[place]);
            continue;
        }
        const size_t length = *at == '\\' ? 2 : 1;
        is_quoted = is_quoted != (*at == '"');
        buf_add(&out, at, length);
        at += length;
    }
    return out;
}
