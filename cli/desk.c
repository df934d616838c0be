#include "cli/desk.h"

#include <stdlib.h>

bool call_desk(const Call *call, Desk *desk, Error *error) {
    static const OptionId FIXED[] = {OPTION_WORKSPACE, OPTION_CHANGE};
    const char *socket = getenv("WARRANT_SOCKET");
    *desk = (Desk){.socket = socket && *socket ? socket : NULL};
    for (size_t i = 0; i < LENGTH(FIXED); i++) {
        const char *value = call_option(call, FIXED[i], NULL);
        if (value && desk->socket)
            return FAIL(error, "%s is not the builder's to give", OPTIONS[FIXED[i]].name);
        if (value)
            VEC_PUSH(call->pool, &desk->fixed,
                     pool_printf(call->pool, "%s=%s", OPTIONS[FIXED[i]].name, value));
    }
    return true;
}
