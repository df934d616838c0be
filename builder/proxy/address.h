/* Which addresses a wildcard may lead to. Nothing here does I/O. */
#pragma once

#include <stdbool.h>
#include <sys/socket.h>

/* Whether the address is on the public Internet. An IPv4 address inside an IPv6 one is judged as
 * the IPv4 address. */
bool address_is_public(const struct sockaddr *address);
