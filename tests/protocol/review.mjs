// Two agents settle a pause through the TypeScript SDK, which checks each reply against its output schema.
// Arguments: the SDK's major version, the URL, and the tokens of the author and the reviewer.
import { createRequire } from "node:module";

const [major, url, ...tokens] = process.argv.slice(2);
const require = createRequire(new URL("../../.tools/", import.meta.url));
const { Client, StreamableHTTPClientTransport } =
  major === "1"
    ? {
        ...require("@modelcontextprotocol/sdk/client/index.js"),
        ...require("@modelcontextprotocol/sdk/client/streamableHttp.js"),
      }
    : require("@modelcontextprotocol/client");

async function connect(token) {
  const client = new Client({ name: "typescript", version: "1" }, { versionNegotiation: { mode: "auto" } });
  const requestInit = { headers: { Authorization: `Bearer ${token}` } };
  await client.connect(new StreamableHTTPClientTransport(new URL(url), { requestInit }));
  await client.listTools();
  return client;
}

async function call(client, name, args = {}) {
  const result = await client.callTool({ name, arguments: args });
  if (result.isError) throw new Error(result.content[0].text);
  return result.structuredContent;
}

const [author, reviewer] = await Promise.all(tokens.map(connect));
await call(reviewer, "identity");
let paused;
for (let step = 0; step < 5; step++) {
  paused = await call(author, "check_in", { summary: "make migrate", outcome: "failure", exit_code: 1 });
}
const { session_id } = await call(author, "submit_thesis", {
  reasoning: "I retried the same migration. I will release the lock first.",
  root_cause: "A stale session holds the lock on the orders table",
  proposed_conditions: paused.suggested_conditions,
});
const refusal = await call(author, "submit_synthesis", { reasoning: "Too early", agrees: true }).catch(String);
const turn = call(author, "get_session", { wait_seconds: 30 });
await call(reviewer, "submit_antithesis", {
  session_id,
  reasoning: "The record shows one migration failing again and again",
  concerns: ["The lock may come from a live job"],
  observed_metrics: paused.metrics,
});
await turn;
await call(author, "submit_synthesis", { reasoning: "The lock's holder is idle", agrees: true });
const ended = await call(reviewer, "submit_synthesis", { reasoning: "These terms would show it", agrees: true });
const identity = await call(author, "identity", { session_id });
const { contents } = await reviewer.readResource({ uri: `dialectic://sessions/${session_id}` });
const revision = author.transport.protocolVersion;
console.log(JSON.stringify({ revision, refusal, ended, identity, resource: JSON.parse(contents[0].text) }));
await Promise.all([author.close(), reviewer.close()]);
