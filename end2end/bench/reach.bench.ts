// How many of a running target's known paths a scan requests.
//
//   BENCH_URL      the page to start from, on loopback; without it this benchmark is skipped
//   BENCH_ANSWERS  a JSON file with a list of paths
//   BENCH_DEPTH    the depth of the scan (default: standard)
//   BENCH_FLAGS    further flags for `parapet scan`

import { test } from "@playwright/test";

import { relay } from "./relay";
import { barePath, describeCost, parapet } from "./scanners";
import { knownAnswers, targetUrl } from "./target";

test("known paths", async () => {
  test.skip(!process.env.BENCH_URL, "BENCH_URL names no target");
  const target = targetUrl();
  const paths = knownAnswers((entry) => typeof entry === "string");
  const requested = new Set<string>();
  const proxy = await relay(target, "reverse", (path) => requested.add(barePath(path)));
  try {
    const scan = await parapet(new URL(new URL(proxy.url).origin + target.pathname + target.search));
    const missed = paths.filter((path) => !requested.has(barePath(path)));
    const reached = `${String(paths.length - missed.length)}/${String(paths.length)}`;
    console.log(`reached ${reached}, ${describeCost(scan)}`);
    if (scan.trouble) console.log(`INCOMPLETE: ${scan.trouble}`);
    for (const path of missed) console.log(`  missed ${path}`);
  } finally {
    await proxy.close();
  }
});
