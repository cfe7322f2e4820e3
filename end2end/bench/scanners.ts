// Runs a scanner as a program, and says what it reported and what that cost.

import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtemp, readFile, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import path from "node:path";

import { timed } from "./measure";
import { relay } from "./relay";

export interface Cost {
  requests: number;
  seconds: number;
  megabytes: number;
}

export interface Scan extends Cost {
  /** `kind` is the id of a check of Parapet's. */
  findings: { kind: string; path: string }[];
  /** Why the scan did not complete. */
  trouble?: string | undefined;
}

interface ParapetReport {
  status: string;
  reason?: string | null;
  coverage: { requests: number };
  findings: { check: string; url: string }[];
}

interface WapitiReport {
  vulnerabilities: Record<string, { path: string }[]>;
}

export const PARAPET =
  process.env.PARAPET_BINARY ?? path.resolve(import.meta.dirname, "../../target/release/parapet");
const SAMPLE_MS = 10;

/** Not `ssrf` or `xxe`, which ask an outside service for their results. */
const WAPITI_MODULES = "xss,permanentxss,sql,timesql,file,exec,redirect,crlf";
const WAPITI_KINDS: Record<string, string> = {
  "Reflected Cross Site Scripting": "reflected-xss",
  "Stored Cross Site Scripting": "stored-xss",
  "SQL Injection": "sql-injection",
  "Blind SQL Injection": "sql-injection",
  "Path Traversal": "path-traversal",
  "Open Redirect": "open-redirect",
  "Command execution": "command-injection",
  "CRLF Injection": "header-injection",
};

/** The requests are the scan's own count: it takes no proxy, and one in front would change the Host. */
export async function parapet(start: URL, depth = process.env.BENCH_DEPTH ?? "standard"): Promise<Scan> {
  const { report, ...cost } = await run(PARAPET, (file) => [
    ...["scan", start.href, "--depth", depth, ...(process.env.BENCH_FLAGS?.split(" ") ?? [])],
    ...["--format", "json", "--output", file],
  ]);
  const { status, reason, coverage, findings } = report as ParapetReport;
  return {
    ...cost,
    requests: coverage.requests,
    findings: findings.map(({ check, url }) => ({ kind: check, path: barePath(new URL(url).pathname) })),
    trouble: status === "completed" ? undefined : (reason ?? status),
  };
}

/**
 * Wapiti reports no number of requests, so they are counted by a forwarding proxy, whose delay is part
 * of Wapiti's seconds. The proxy refuses every origin but the target's. Some payloads still name outside
 * hosts, which a vulnerable target may call, so give the target no route out.
 */
export async function wapiti(program: string, start: URL): Promise<Scan> {
  let requests = 0;
  const proxy = await relay(start, "forward", () => requests++);
  try {
    const { report, ...cost } = await run(program, (file) => [
      // All of `--url` is the scope's prefix, so a file's name there would keep Wapiti on that one page.
      ...["--url", new URL(".", start).href, "--scope", "folder", "--start", start.href],
      ...["--module", WAPITI_MODULES, "--proxy", proxy.url],
      ...["--endpoint", proxy.url, "--dns-endpoint", "localhost", "--no-bugreport"],
      ...["--store-session", path.dirname(file), "--store-config", path.dirname(file)],
      ...["--format", "json", "--output", file],
    ]);
    const findings = Object.entries((report as WapitiReport).vulnerabilities).flatMap(([category, places]) =>
      places.map((place) => ({ kind: WAPITI_KINDS[category] ?? category, path: barePath(place.path) })),
    );
    return { ...cost, requests, findings };
  } finally {
    await proxy.close();
  }
}

/** A path without its query, or the session id after a semicolon. */
export function barePath(address: string): string {
  return address.replace(/[?#].*/s, "").replace(/;[^/]*/g, "");
}

export function describeCost({ requests, seconds, megabytes }: Cost): string {
  return `${String(requests)} requests, ${seconds.toFixed(1)} s, peak ${megabytes.toFixed(1)} MB`;
}

/** Runs a program that writes a JSON report. Its exit code is no guide, because findings set it too. */
async function run(program: string, options: (reportFile: string) => string[]) {
  const home = await mkdtemp(path.join(tmpdir(), "parapet-bench-"));
  const file = path.join(home, "report.json");
  const env = { ...process.env, PARAPET_DATA_DIR: home };
  const child = spawn(program, options(file), { env, stdio: ["ignore", "pipe", "pipe"] });
  let [lastWords, megabytes] = ["", 0];
  for (const stream of [child.stdout, child.stderr]) {
    stream.on("data", (chunk) => (lastWords = (lastWords + String(chunk)).slice(-2000)));
  }
  const sampler = setInterval(() => {
    void peakMegabytes(child.pid).then((peak) => (megabytes = Math.max(megabytes, peak)));
  }, SAMPLE_MS);
  const stop = () => child.kill();
  process.once("exit", stop);
  try {
    const [, took] = await timed(() => once(child, "close"));
    const text = await readFile(file, "utf8").catch(() => "");
    if (!text) throw new Error(`${program} wrote no report:\n${lastWords}`);
    return { report: JSON.parse(text) as unknown, seconds: took / 1000, megabytes };
  } finally {
    clearInterval(sampler);
    process.off("exit", stop);
    await rm(home, { recursive: true });
  }
}

/** Linux's high-water mark of resident memory. It is 0 once the process has ended, and on other systems. */
async function peakMegabytes(pid: number | undefined): Promise<number> {
  const status = await readFile(`/proc/${String(pid)}/status`, "utf8").catch(() => "");
  return (Number(/^VmHWM:\s*(\d+)/m.exec(status)?.[1] ?? 0) * 1024) / 1e6;
}
