// Every test starts a Parapet of its own, so tests share nothing and run in any order.

import { defineConfig } from "@playwright/test";

import { launchOptions } from "./harness/chromium";

export default defineConfig({
  testDir: "tests",
  fullyParallel: true,
  workers: 2,
  forbidOnly: Boolean(process.env.CI),
  reporter: "list",
  // These only end a test that is stuck. No test depends on how long anything takes.
  timeout: 120_000,
  expect: { timeout: 30_000 },
  use: { launchOptions, screenshot: "only-on-failure", viewport: { width: 1360, height: 860 } },
});
