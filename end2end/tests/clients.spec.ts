// Clients that know nothing of Parapet, against its two kinds of stream.

import { spawn } from "node:child_process";
import { once } from "node:events";
import { createInterface } from "node:readline";

import { createEventSource } from "eventsource-client";
import { createClient, type Client } from "graphql-ws";
import WebSocket from "ws";

import type { Api } from "../harness/api";
import { expect, test } from "../harness/fixtures";

const STREAM = "/api/v1/pentest/scan-stream";
const IN_ORDER = /^start( tool_status| findings)+ complete$/;

test("curl -N prints findings while the scan is still running", async ({ api, valve }) => {
  valve.openHalfway();
  const headers = Object.entries(api.headers).flatMap(([name, value]) => ["-H", `${name}: ${value}`]);
  const curl = spawn(
    "curl",
    ["-sSN", ...headers, "-d", JSON.stringify({ target: valve.url }), api.url + STREAM],
    {
      env: { PATH: process.env.PATH },
    },
  );
  const exited = once(curl, "close");
  const kinds: string[] = [];
  for await (const line of createInterface(curl.stdout)) {
    const kind = /^event: ?(\w+)$/.exec(line)?.[1];
    if (kind) kinds.push(kind);
    // Were the stream buffered, this would never be reached, and the scan could not complete.
    if (kind === "findings") valve.open();
    if (line.includes('"type":"complete"')) expect(line).toContain('"status":"completed"');
  }
  expect(kinds.join(" ")).toMatch(IN_ORDER);
  expect(await exited).toEqual([0, null]);
});

test("an SSE library reads the scan stream", async ({ api, parapet }) => {
  const body = JSON.stringify({ target: parapet.shop, depth: "full" });
  const source = createEventSource({ url: api.url + STREAM, method: "POST", headers: api.headers, body });
  const events: { type: string; findings?: unknown[]; total_findings?: number }[] = [];
  const ids = new Set<string | undefined>();
  for await (const { id, event, data } of source) {
    events.push(JSON.parse(data) as (typeof events)[number]);
    ids.add(id);
    expect(events.at(-1)?.type).toBe(event);
    if (event === "complete") source.close();
  }
  const found = events.flatMap(({ findings }) => findings ?? []);
  expect(events.map(({ type }) => type).join(" ")).toMatch(IN_ORDER);
  expect(ids.size).toBe(events.length);
  expect(found).not.toEqual([]);
  expect(events.at(-1)).toMatchObject({ status: "completed", total_findings: found.length });
});

function connect({ url, token }: Pick<Api, "url" | "token">): Client {
  return createClient({
    url: `${url.replace("http", "ws")}/api/v1/graphql`,
    webSocketImpl: WebSocket,
    connectionParams: { Authorization: `Bearer ${token}` },
    retryAttempts: 0,
  });
}

async function* subscribe<Data>(client: Client, query: string, variables = {}): AsyncGenerator<Data> {
  for await (const { data, errors } of client.iterate({ query, variables })) {
    expect(errors).toBeUndefined();
    yield data as Data;
  }
}

test("graphql-ws follows scanEvents live, and resumes after an event", async ({ api, valve }) => {
  valve.openHalfway();
  const client = connect(api);
  const scanId = await api.startScan(valve.url);
  const query =
    "subscription($scanId: ID!, $after: ID) { scanEvents(scanId: $scanId, after: $after) { __typename id } }";
  const follow = async (after?: string) => {
    const events = [];
    const stream = subscribe<{ scanEvents: { __typename: string; id: string } }>(client, query, {
      scanId,
      after,
    });
    for await (const { scanEvents } of stream) {
      events.push(scanEvents);
      if (scanEvents.__typename === "FindingsFound") valve.open();
    }
    return events;
  };

  const events = await follow();
  expect(events.map((event) => event.__typename).join(" ")).toMatch(
    /^ScanStarted .*FindingsFound .*ScanCompleted$/,
  );
  expect((await api.outcome(scanId)).status).toBe("COMPLETED");
  expect(await follow(events[2]?.id)).toEqual(events.slice(3));
  await client.dispose();
});

test("graphql-ws gets each finding of a scan once from findingAdded", async ({ api, valve }) => {
  valve.openHalfway();
  const client = connect(api);
  const scanId = await api.startScan(valve.url);
  const query = "subscription($scanId: ID) { findingAdded(scanId: $scanId) { id } }";
  const ids = [];
  for await (const { findingAdded } of subscribe<{ findingAdded: { id: string } }>(client, query, {
    scanId,
  })) {
    ids.push(findingAdded.id);
    valve.open();
  }
  const scan = await api.outcome(scanId);
  expect(scan.status).toBe("COMPLETED");
  expect(ids.sort()).toEqual(scan.findings.nodes.map(({ id }) => id).sort());
  await client.dispose();
});

test("graphql-ws is turned away without a valid token", async ({ parapet }) => {
  const client = connect({ url: parapet.url, token: "not-a-token" });
  const first = subscribe(client, "subscription { findingAdded { id } }").next();
  await expect(first).rejects.toHaveProperty("type", "close");
});
