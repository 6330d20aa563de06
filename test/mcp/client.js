// Lists and calls tools with the official SDK, and prints what it got.
// Usage: client.js URL | client.js COMMAND ARG...
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";

const [first, ...args] = process.argv.slice(2);
const client = new Client({ name: "sdk-test", version: "1" });
await client.connect(
  first.startsWith("http") ? new StreamableHTTPClientTransport(new URL(first)) : new StdioClientTransport({ command: first, args }),
);
const { tools } = await client.listTools();
const result = await client.callTool({ name: "syslog_search_tool", arguments: { pattern: "needle" } });
console.log(JSON.stringify({ tools: tools.map((tool) => tool.name), text: result.content[0].text, total: result.structuredContent.total }));
await client.close();
