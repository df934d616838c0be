#include "builder/proxy/address.h"

#include "base/pool.h"

#include <netinet/in.h>
#include <string.h>

enum { IPV4_INSIDE_AT = 12 };

typedef struct {
    unsigned char bytes[16];
    unsigned bits;
} Range;

/* These follow IANA's registries of special-purpose addresses. */
static const Range SPECIAL_IPV4[] = {
    {{0}, 8},                 /* this host */
    {{10}, 8},                /* private */
    {{100, 64}, 10},          /* behind a carrier's NAT */
    {{127}, 8},               /* loopback */
    {{168, 63, 129, 16}, 32}, /* on Azure, the machine's own host */
    {{169, 254}, 16},         /* link-local */
    {{172, 16}, 12},          /* private */
    {{192, 0, 0}, 24},        /* protocol assignments */
    {{192, 0, 2}, 24},        /* documentation */
    {{192, 88, 99}, 24},      /* 6to4 relays */
    {{192, 168}, 16},         /* private */
    {{198, 18}, 15},          /* benchmarks */
    {{198, 51, 100}, 24},     /* documentation */
    {{203, 0, 113}, 24},      /* documentation */
    {{224}, 3},               /* multicast, reserved and broadcast */
};

static const Range GLOBAL_IPV6[] = {{{0x20}, 3}};

static const Range SPECIAL_IPV6[] = {
    {{0x20, 0x01}, 23},             /* protocol assignments, with Teredo */
    {{0x20, 0x01, 0x0d, 0xb8}, 32}, /* documentation */
    {{0x20, 0x02}, 16},             /* 6to4 */
    {{0x3f, 0xff}, 20},             /* documentation */
};

static const Range IPV4_INSIDE[] = {
    {{[10] = 0xff, 0xff}, 96},      /* mapped */
    {{0x00, 0x64, 0xff, 0x9b}, 96}, /* NAT64 */
};

static bool is_in_range(const unsigned char *bytes, const Range *range) {
    const unsigned whole_bytes = range->bits / 8;
    const unsigned last_bits = range->bits % 8;
    if (memcmp(bytes, range->bytes, whole_bytes) != 0)
        return false;
    if (last_bits == 0)
        return true;
    const unsigned difference = bytes[whole_bytes] ^ range->bytes[whole_bytes];
    return difference >> (8 - last_bits) == 0;
}

static bool is_in_any(const unsigned char *bytes, const Range *ranges, size_t count) {
    for (size_t at = 0; at < count; at++)
        if (is_in_range(bytes, &ranges[at]))
            return true;
    return false;
}

static bool is_public_ipv4(const unsigned char *bytes) {
    return !is_in_any(bytes, SPECIAL_IPV4, LENGTH(SPECIAL_IPV4));
}

static bool is_public_ipv6(const unsigned char *bytes) {
    if (is_in_any(bytes, IPV4_INSIDE, LENGTH(IPV4_INSIDE)))
        return is_public_ipv4(bytes + IPV4_INSIDE_AT);
    return is_in_any(bytes, GLOBAL_IPV6, LENGTH(GLOBAL_IPV6)) &&
           !is_in_any(bytes, SPECIAL_IPV6, LENGTH(SPECIAL_IPV6));
}

bool address_is_public(const struct sockaddr *address) {
    if (address->sa_family == AF_INET)
        return is_public_ipv4((const void *)&((const struct sockaddr_in *)address)->sin_addr);
    if (address->sa_family == AF_INET6)
        return is_public_ipv6(((const struct sockaddr_in6 *)address)->sin6_addr.s6_addr);
    return false;
}
