#include "builder/mcp/proxy.h"
#include "builder/mcp/serve.h"
#include "cli/shared/rpc.h"

static bool run(Call *call, Error *error) {
    const bool is_proxy = call_has(call, OPTION_PROXY);
    RpcClient client;
    if (is_proxy && call->operands.count == 0)
        return FAIL(error, "--proxy needs a server: warrant mcp --proxy -- SERVER...");
    if (!is_proxy && call->operands.count > 0)
        return FAIL(error, "unexpected argument \"%s\"; a server goes with --proxy",
                    call->operands.items[0]);
    if (!call_rpc_client(call, &client, error))
        return false;
    if (is_proxy)
        return mcp_relay(&client, &call->operands, &call->says_yes, error);
    call->says_yes = mcp_serve(&client, error);
    return call->says_yes;
}

/* This process never opens the project, so its own errors hold nothing hidden. */
bool command_mcp(Call *call, Error *error) {
    call->is_for_builder = true;
    return run(call, error) || FAIL_OPENLY(error);
}
