/* `warrant mcp --proxy`: each call of a server's tool must first pass `warrant hook pre-tool-use`.
 */
#pragma once

#include "builder/mcp/proxy.h"

extern const McpProxy MCP_PROXY;
