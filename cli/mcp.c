/* `warrant mcp`: serves the builder's commands over MCP, or stands before another server. */
#include "builder/mcp/proxy.h"
#include "builder/mcp/serve.h"
#include "cli/shared/rpc.h"

static bool serve(Call *call, Error *error) {
    RpcClient client;
    if (call->operands.count > 0)
        return FAIL(error, "unexpected argument \"%s\"; a server goes with --proxy",
                    call->operands.items[0]);
    if (!call_rpc_client(call, &client, error))
        return false;
    call->says_yes = mcp_serve(&client, error);
    return call->says_yes;
}

static bool relay(Call *call, Error *error) {
    RpcClient client;
    if (call->operands.count == 0)
        return FAIL(error, "--proxy needs a server: warrant mcp --proxy -- SERVER...");
    if (!extra_require(EXTRA_CONTRACTS, "the option --proxy", error))
        return false;
    if (!call_rpc_client(call, &client, error))
        return false;
    const McpProxy *proxy = extra_get(EXTRA_CONTRACTS)->mcp_proxy;
    return proxy->relay(&client, &call->operands, &call->says_yes, error);
}

bool command_mcp(Call *call, Error *error) {
    CommandFunction *run = call_has(call, OPTION_PROXY) ? relay : serve;
    call->is_for_builder = true;
    /* This process never opens the project, so its own errors hold nothing hidden. */
    if (!run(call, error))
        return FAIL_OPENLY(error);
    return true;
}
