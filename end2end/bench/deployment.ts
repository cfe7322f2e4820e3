// Servers and workers with production's settings, on one of the two set-ups.

import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import path from "node:path";
import { setTimeout as sleep } from "node:timers/promises";

import { expect, test } from "@playwright/test";

import type { Api } from "../harness/api";
import { startParapet, type Parapet } from "../harness/parapet";
import { postgresAndRedis, sqlite, type Database } from "./databases";

export interface Deployment {
  database: Database;
  scratch: string;
  start: (command: string, settings?: Record<string, string>) => Promise<Parapet>;
  /** A process that is not measured, for its practice shop. */
  shop: () => Promise<Parapet>;
}

export function onEachSetUp(name: string, benchmark: (deployment: Deployment) => Promise<void>): void {
  for (const open of [sqlite, postgresAndRedis]) {
    test(`${name} on ${open.name}`, async () => {
      const [database, scratch] = [await open(), mkdtempSync(path.join(tmpdir(), "parapet-bench-"))];
      const usual = {
        PARAPET_ENV: "production",
        SECRET_KEY: "the-secret-of-the-benchmark-32-bytes",
        PARAPET_ALLOW_TARGETS: "127.0.0.0/8",
        PARAPET_PLANS_FILE: path.join(scratch, "plans.toml"),
        ...database.settings,
      };
      writeFileSync(
        usual.PARAPET_PLANS_FILE,
        ["pro", "enterprise"].map((plan) => `[${plan}]\nscans_per_day = 1000000\n`).join(""),
      );
      const started: Parapet[] = [];
      const kept = (parapet: Parapet) => (started.push(parapet), parapet);
      try {
        await benchmark({
          database,
          scratch,
          start: async (command, settings) =>
            kept(await startParapet({ ...usual, ...settings }, command.split(" "))),
          shop: async () => kept(await startParapet({})),
        });
        expect(
          started.flatMap((parapet) => parapet.log().match(/^.*(ERROR|WARN|locked).*$/gm) ?? []),
        ).toEqual([]);
      } finally {
        await Promise.all(started.map((parapet) => parapet.stop()));
        database.remove();
        rmSync(scratch, { recursive: true });
      }
    });
  }
}

export async function countScans(api: Api, status: string): Promise<number> {
  return (await api.rest<{ items: unknown[] }>(`/security/scans?status=${status}&limit=200`)).items.length;
}

export async function untilAllEnded(api: Api): Promise<void> {
  while ((await countScans(api, "queued")) + (await countScans(api, "running")) > 0) await sleep(250);
}

export function expectCompleted(database: Database, scans: number): void {
  expect(database.run("SELECT count(*) FROM scans WHERE status = 'completed'")).toBe(String(scans));
}
