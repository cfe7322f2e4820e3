// How much one organisation's flood, or a stranger's, slows another organisation.

import { once } from "node:events";
import http from "node:http";
import net from "node:net";
import { setTimeout as sleep } from "node:timers/promises";

import { expect } from "@playwright/test";

import { Api } from "../harness/api";
import { ADMIN, type Parapet } from "../harness/parapet";
import { serve } from "../harness/targets";
import { onEachSetUp } from "./deployment";
import { percentile, timed } from "./measure";

const OTHER = { ...ADMIN, email: "other@example.com" };
const MEASURED_MS = 12_000;
const PAUSE_MS = 50;
const CONNECTIONS = 2000;

type Step = () => Promise<unknown>;

interface Scene {
  parapet: Parapet;
  shop: string;
  flooder: Api;
  other: Api;
  /** Runs each step over and over, beside the others, until the benchmark ends. */
  repeat: (steps: Step[]) => void;
  atEnd: (step: Step) => void;
}

interface Flood {
  /** What the other organisation does. Each must succeed. */
  probes: Record<string, Step>;
  begin: () => unknown;
}

const times = <T>(count: number, make: (index: number) => T) =>
  Array.from({ length: count }, (_, index) => make(index));

/** On a new connection from a loopback address. Returns the status. */
async function sendFrom(localAddress: string, url: string, headers: object, body?: object): Promise<number> {
  const request = http.request(url, {
    localAddress,
    agent: false,
    headers: { ...headers },
    method: body ? "POST" : "GET",
  });
  request.end(body && JSON.stringify(body));
  const [response] = (await once(request, "response")) as [http.IncomingMessage];
  await once(response.resume(), "end");
  return response.statusCode ?? NaN;
}

/** A flooder's request, which may be refused. */
async function attempt(api: Api, path: string, body?: string): Promise<void> {
  const response = await fetch(`${api.url}/api/v1${path}`, {
    headers: api.headers,
    ...(body && { method: "POST", body }),
  });
  await response.body?.pipeTo(new WritableStream());
  expect([200, 409, 429]).toContain(response.status);
  if (!response.ok) await sleep(PAUSE_MS);
}

async function measure(probes: Record<string, Step>): Promise<Map<string, number[]>> {
  const samples = new Map(Object.keys(probes).map((name) => [name, [] as number[]]));
  for (const end = performance.now() + MEASURED_MS; performance.now() < end;) {
    for (const [name, probe] of Object.entries(probes)) {
      samples.get(name)?.push((await timed(probe))[1]);
      await sleep(PAUSE_MS);
    }
  }
  return samples;
}

function flood(name: string, prepare: (scene: Scene) => Promise<Flood> | Flood): void {
  onEachSetUp(name, async ({ start, shop }) => {
    const parapet = await start("serve", {
      PARAPET_LOG: "warn",
      PARAPET_MAX_CONNECTIONS: String(CONNECTIONS),
    });
    parapet.createOrganisation("pro", OTHER);
    const [flooder, other] = [await Api.signIn(parapet.url), await Api.signIn(parapet.url, OTHER)];
    const state = { isOver: false, rounds: 0, faults: [] as unknown[], endings: [] as Step[] };
    const loop = async (step: Step) => {
      for (; !state.isOver; state.rounds++) await step();
    };
    const { probes, begin } = await prepare({
      ...{ parapet, flooder, other, shop: (await shop()).shop },
      repeat: (steps) => {
        for (const step of steps) loop(step).catch((fault: unknown) => state.faults.push(fault));
      },
      atEnd: (step) => state.endings.push(step),
    });

    const quiet = await measure(probes);
    await begin();
    await sleep(2000);
    const flooded = await measure(probes);
    expect(state.faults).toEqual([]);
    state.isOver = true;
    await parapet.stop();
    await Promise.all(state.endings.map((end) => end()));

    for (const [probe, samples] of flooded) {
      const [before, after] = [percentile(quiet.get(probe) ?? [], 0.95), percentile(samples, 0.95)];
      console.log(
        `${probe}: p95 ${before.toFixed(1)} ms quiet, ${after.toFixed(1)} ms flooded, ` +
          `${(after / before).toFixed(1)} times (n=${String(samples.length)}, ${String(state.rounds)} rounds of flood)`,
      );
    }
  });
}

flood("imports", async ({ flooder, other, repeat }) => {
  const finding = (await other.rest("/security/findings", { title: "Entered", severity: "low" })).id;
  const info = { name: "Panel", severity: "low" };
  const file = (host: number) =>
    times(20_000, (line) =>
      JSON.stringify({
        "template-id": "panel",
        info,
        "matched-at": `https://app${String(host)}.test/${String(line)}`,
      }),
    ).join("\n");
  const files = times(40, file);
  return {
    probes: {
      list: () => other.rest("/security/findings"),
      comment: () => other.rest(`/security/findings/${finding}/comments`, { text: "Seen" }),
      login: () => Api.signIn(other.url, OTHER),
    },
    begin: () => {
      repeat(times(8, () => () => attempt(flooder, "/security/findings/import", files.pop() ?? file(0))));
    },
  };
});

flood("PDFs", async ({ flooder, other, shop, repeat }) => {
  const own = (await other.scan(shop)).id;
  const real = await other.rest<{ findings: object[] }>(`/reports/${own}`);
  const findings = times(2000, (index) => ({
    ...real.findings[index % real.findings.length],
    signature: String(index),
  }));
  const large = await flooder.upload({ ...real, findings });
  return {
    probes: { export: () => other.export(own, "sarif"), PDF: () => other.export(own, "pdf") },
    begin: () => {
      repeat(times(16, () => () => attempt(flooder, `/reports/${large}/export?format=pdf`)));
    },
  };
});

flood("retests", async ({ flooder, other, shop, repeat, atEnd }) => {
  const state = { hangs: false };
  const page: http.RequestListener = (request, response) => {
    const status = request.url === "/" ? 200 : 404;
    if (!state.hangs) response.writeHead(status, { "Content-Type": "text/html" }).end("<title>Site</title>");
  };
  const findings: string[] = [];
  while (findings.length < 24) {
    const site = await serve(page);
    atEnd(() => site.close());
    findings.push(...(await flooder.scan(site.url, "QUICK")).findings.nodes.map(({ id }) => id));
  }
  const scan = async () => {
    const events = await other.fetch("/pentest/scan-stream", { target: shop, depth: "quick" });
    expect(await events.text()).toMatch(/"type":"complete".*"status":"completed"/);
  };
  return {
    probes: { scan },
    begin: () => {
      state.hangs = true;
      repeat(findings.map((id) => () => attempt(flooder, `/security/findings/${id}/retest`, "{}")));
    },
  };
});

flood("hanging webhooks", async ({ flooder, other, atEnd }) => {
  const state = { entered: 0, arrive: (): void => undefined };
  const silent = await serve(() => undefined);
  const receiver = await serve((_, response) => {
    response.end();
    state.arrive();
  });
  atEnd(() => Promise.all([silent.close(), receiver.close()]));
  const rule = (api: Api, urls: string[]) =>
    api.rest("/triggers", {
      name: "Rule",
      event: "finding.new",
      actions: urls.map((url) => ({ type: "webhook", url })),
    });
  const enter = (api: Api) =>
    api.rest("/security/findings", { title: String(state.entered++), severity: "low" });
  await rule(other, [receiver.url]);
  for (let count = 0; count < 40; count++)
    await rule(
      flooder,
      times(5, (index) => silent.url + String(index)),
    );
  return {
    probes: {
      delivery: () => Promise.all([new Promise<void>((resolve) => (state.arrive = resolve)), enter(other)]),
    },
    begin: () => enter(flooder),
  };
});

flood("wrong logins", ({ parapet, repeat }) => {
  const logIn = (from: string, account: object) =>
    sendFrom(from, `${parapet.url}/api/v1/auth/login`, {}, account);
  const state = { guesses: 0, places: 0 };
  const guess = (host: number) => async () => {
    const account = { email: `user${String(state.guesses++)}@example.com`, password: "a guess" };
    const status = await logIn(`127.0.1.${String(host + 1)}`, account);
    expect([401, 429]).toContain(status);
    await sleep(PAUSE_MS);
  };
  const succeeds = async (from: string) => {
    expect(await logIn(from, OTHER)).toBe(200);
  };
  return {
    probes: {
      login: () => succeeds("127.0.0.1"),
      "login from a new address": () => succeeds(`127.0.2.${String(++state.places)}`),
    },
    begin: () => {
      repeat(times(100, guess));
    },
  };
});

flood("connections", ({ parapet, other, repeat }) => {
  const hold = async () => {
    const socket = net.connect({
      port: Number(new URL(parapet.url).port),
      host: "127.0.0.1",
      localAddress: "127.0.1.1",
    });
    await once(socket.resume(), "close").catch(() => undefined);
    await sleep(1000 + Math.random() * 1000);
  };
  const me = async () => {
    expect(await sendFrom("127.0.0.1", `${parapet.url}/api/v1/auth/me`, other.headers)).toBe(200);
  };
  return {
    probes: { "request on a new connection": me },
    begin: () => {
      repeat(times(CONNECTIONS, () => hold));
    },
  };
});
