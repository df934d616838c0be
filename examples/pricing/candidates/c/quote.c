/* Prices an order. It reads just enough JSON for that, and overlooks a subtotal's fraction. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char *value_of(const char *request, const char *key) {
    const char *found = strstr(request, key);
    return found ? found + strlen(key) + strspn(found + strlen(key), ": \t\r\n") : "";
}

int main(void) {
    char request[4096] = {0};
    char *end = NULL;
    if (fread(request, 1, sizeof request - 1, stdin) == 0)
        return 2;
    const char *amount = value_of(request, "\"subtotal_cents\"");
    const char *member = value_of(request, "\"member\"");
    const long long subtotal = strtoll(amount, &end, 10);
    const int is_member = strncmp(member, "true", strlen("true")) == 0;
    if (end == amount || subtotal < 0 ||
        !(is_member || strncmp(member, "false", strlen("false")) == 0))
        return 2;

    const long long discount = subtotal > 10000 ? subtotal / 10 : 0;
    const long long shipping = is_member ? 0 : 750;
    return printf("{\"subtotal_cents\": %lld, \"discount_cents\": %lld, \"shipping_cents\": %lld, "
                  "\"total_cents\": %lld}\n",
                  subtotal, discount, shipping, subtotal - discount + shipping) < 0;
}
