// Uses `warrant mcp` through one of the official clients, and prints what that client made of it.
// usage: node mcp_client.cjs sdk|client COMMAND [ARGUMENT]...
const [kind, command, ...args] = process.argv.slice(2);
const identity = {name: "test", version: "1"};

function load() {
    if (kind === "sdk") {
        const {Client} = require("@modelcontextprotocol/sdk/client/index.js");
        return [new Client(identity), require("@modelcontextprotocol/sdk/client/stdio.js")];
    }
    const {Client} = require("@modelcontextprotocol/client");
    return [new Client(identity, {versionNegotiation: {mode: {pin: "2026-07-28"}}}),
            require("@modelcontextprotocol/client/stdio")];
}

async function main() {
    const [client, {StdioClientTransport}] = load();
    const errors = [];
    client.onerror = error => errors.push(String(error));
    await client.connect(new StdioClientTransport({command, args, env: process.env}));
    const found = {
        revision: client.getNegotiatedProtocolVersion?.() ?? null,
        server: client.getServerVersion().name,
        tools: (await client.listTools()).tools.map(tool => tool.name),
        brief: await client.callTool({name: "brief"}),
        verify: await client.callTool({name: "verify", arguments: {select: ["all"]}}),
        refused: await client.callTool({name: "report", arguments: {audience: "principal"}}),
        errors,
    };
    await client.close();
    console.log(JSON.stringify(found));
}

main();
