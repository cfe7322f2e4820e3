// What stands behind a watched domain: NSD with the root zone, a stand-in for the certificate log, and a web server.

import { spawn } from "node:child_process";
import { Resolver } from "node:dns/promises";
import { once } from "node:events";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import type http from "node:http";
import { tmpdir } from "node:os";
import path from "node:path";

import { expect } from "@playwright/test";

import { freePort, serve } from "./targets";

export interface Surface {
  /** What makes Parapet use it. */
  settings: Record<string, string> & { PARAPET_ASM_PORTS: string };
  /** Replaces the zone. Each record is a line of a zone file, with whole names and no final dot. */
  publish(records: string[]): Promise<void>;
  /** The names that the log has, or a status that it fails with. */
  logged: string[] | number;
  close(): Promise<void>;
}

export async function startSurface(site: http.RequestListener): Promise<Surface> {
  const [home, port, web] = [
    mkdtempSync(path.join(tmpdir(), "parapet-zone-")),
    await freePort(),
    await serve(site),
  ];
  const settings = [
    "server:",
    `ip-address: 127.0.0.1@${port}`,
    `zonesdir: "${home}"`,
    `xfrdir: "${home}"`,
    "zonelistfile: list",
  ];
  settings.push(...["username", "database", "pidfile", "xfrdfile"].map((name) => `${name}: ""`));
  settings.push(
    "rrl-ratelimit: 0",
    "remote-control:",
    "control-enable: no",
    "zone:",
    "name: .",
    "zonefile: root",
    "",
  );
  writeFileSync(path.join(home, "nsd.conf"), settings.join("\n"));
  let serial = 0;
  const write = (records: string[]) => {
    const head = ["$ORIGIN .", "$TTL 0", `. SOA ns. admin. ${String(++serial)} 1 1 1 0`, ". NS ns."];
    writeFileSync(path.join(home, "root"), [...head, ...records, ""].join("\n"));
  };
  const resolver = new Resolver({ timeout: 200, tries: 1 });
  resolver.setServers([`127.0.0.1:${port}`]);
  const served = () =>
    expect.poll(() => resolver.resolveSoa(".").then((soa) => soa.serial, String)).toBe(serial);
  write([]);
  const nsd = spawn("nsd", ["-d", "-c", path.join(home, "nsd.conf")], { stdio: "ignore" });
  await once(nsd, "spawn");
  await served();

  const log = await serve((_, response) => {
    const { logged } = surface;
    if (typeof logged === "number") response.writeHead(logged).end();
    else
      response.end(JSON.stringify(logged.map((name, id) => ({ id, common_name: name, name_value: name }))));
  });
  const surface: Surface = {
    settings: {
      PARAPET_DNS_SERVERS: `127.0.0.1:${port}`,
      PARAPET_CT_URL: log.url,
      PARAPET_CT_PER_MINUTE: "600",
      PARAPET_ASM_PORTS: new URL(web.url).port,
    },
    logged: [],
    async publish(records) {
      write(records);
      nsd.kill("SIGHUP");
      await served();
    },
    async close() {
      nsd.kill();
      await Promise.all([once(nsd, "close"), log.close(), web.close()]);
      rmSync(home, { recursive: true });
    },
  };
  return surface;
}
