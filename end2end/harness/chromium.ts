// Finds the system's Chromium, and keeps it from talking to anything but the servers under test.

import { existsSync } from "node:fs";
import path from "node:path";

import type { LaunchOptions } from "@playwright/test";

/** A name for loopback that the browser, unlike `localhost`, does not treat as a secure context. */
export const INSECURE_HOST = "parapet.test";

function findChromium(): string {
  const chosen = process.env.PARAPET_CHROMIUM;
  const names = chosen ? [chosen] : ["chromium", "chromium-browser", "google-chrome", "google-chrome-stable"];
  const directories = (process.env.PATH ?? "").split(path.delimiter);
  const found = names
    .flatMap((name) => directories.map((directory) => path.resolve(directory, name)))
    .find(existsSync);
  if (!found) throw new Error("Chromium was not found. Put it on PATH, or its path in PARAPET_CHROMIUM.");
  return found;
}

export const launchOptions: LaunchOptions = {
  executablePath: findChromium(),
  args: [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-gpu",
    "--disable-quic",
    "--disable-sync",
    "--no-first-run",
    "--no-proxy-server",
    `--host-resolver-rules=MAP ${INSECURE_HOST} 127.0.0.1, MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost`,
  ],
};
