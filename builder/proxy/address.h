/* Which addresses a wildcard may lead to. Nothing here does I/O. */
#pragma once

#include <stdbool.h>
#include <sys/socket.h>

/* Whether it is one of the Internet at large. An IPv4 address inside an IPv6 one is judged as
 * itself. */
bool address_is_public(const struct sockaddr *address);
