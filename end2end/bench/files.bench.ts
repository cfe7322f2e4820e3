// The memory that an import or an API description of 20 MiB takes, in the shapes that cost the most.

import { test } from "@playwright/test";

import { Api } from "../harness/api";
import { startParapet } from "../harness/parapet";
import { peakMegabytes, residentMegabytes, timed } from "./measure";

const SIZE = 20 * 1024 * 1024;

/** As many items as fit between `start` and `end`. */
function filled(start: string, item: (name: string) => string, end = ""): string {
  const parts = [start];
  for (let size = start.length + end.length, count = 0; size < SIZE - 2000; count++) {
    const part = item(count.toString(36));
    parts.push(part);
    size += part.length;
  }
  return parts.join("") + end;
}

const SARIF = '{"version":"2.1.0","runs":[{"tool":{"driver":{"name":"a"}},"results":[';
const IMPORTS: Record<string, () => string> = {
  "empty objects": () => filled("[", () => "{},", "{}]"),
  "tiny objects": () => filled("[", () => '{"a":0},', "{}]"),
  "tiny lines": () => filled("", () => '{"a":0}\n'),
  "tiny SARIF results": () => filled(SARIF, (name) => `{"ruleId":"${name}"},`, "{}]}]}"),
  "19,000 SARIF results": () =>
    filled(
      SARIF,
      (name) => `{"ruleId":"${name}","message":{"text":"${"word ".repeat(210)}"}},`,
      '{"kind":"pass"}]}]}',
    ),
  "tiny XML elements": () =>
    filled("<OWASPZAPReport>", (name) => `<e${name} a="">${"a".repeat(60)}</e${name}>`, "</OWASPZAPReport>"),
  "empty CSV cells": () => filled("id,title,severity\n1,a,Low", () => ","),
};

const OPENAPI = '{"openapi":"3.0.0",';
const DESCRIPTIONS: Record<string, () => string> = {
  "tiny objects": () => filled(`${OPENAPI}"x":[`, () => '{"a":0},', "{}]}"),
  "tiny operations": () => filled(`${OPENAPI}"paths":{`, (name) => `"/${name}":{"get":{}},`, '"/":{}}}'),
  "many schemas": () =>
    filled(
      `${OPENAPI}"paths":{"/":{"get":{}}},"components":{"schemas":{`,
      (name) => `"${name}":{"type":"object","description":"A thing","properties":{"id":{"type":"string"}}},`,
      '"":{}}}}',
    ),
  "tiny YAML items": () => filled("openapi: 3.0.0\nx:\n", () => "- a: 0\n"),
  "one line of YAML": () => filled("openapi: 3.0.0\nx: [[", () => "a,", "]]"),
  "YAML anchors": () => filled("openapi: 3.0.0\nx: &all\n", (name) => `  k${name}: &a${name} [0, 0, 0]\n`),
  "tiny Postman requests": () =>
    filled(
      '{"info":{"schema":"https://schema.getpostman.com/json/collection/v2.1.0/collection.json"},"item":[',
      (name) => `{"request":"http://127.0.0.1:9/${name}"},`,
      "{}]}",
    ),
};

async function measure(name: string, path: string, body: string): Promise<void> {
  const parapet = await startParapet({}, ["serve", "--no-worker"]);
  const api = await Api.signIn(parapet.url);
  const before = residentMegabytes(parapet.pid);
  const [response, took] = await timed(() =>
    fetch(`${api.url}/api/v1${path}`, { method: "POST", headers: api.headers, body }),
  );
  const outcome = `${String(response.status)} ${(await response.text()).slice(0, 140)}`;
  const ratio = ((peakMegabytes(parapet.pid) - before) * 1e6) / SIZE;
  console.log(`${name}: ${ratio.toFixed(1)} times its size, ${took.toFixed()} ms, ${outcome}`);
  await parapet.stop();
}

test("large files", async () => {
  for (const [name, file] of Object.entries(IMPORTS)) {
    await measure(`import of ${name}`, "/security/findings/import", file());
  }
  for (const [name, file] of Object.entries(DESCRIPTIONS)) {
    const request = { spec: file(), target: "http://127.0.0.1:9/" };
    await measure(`description of ${name}`, "/api-scanner/preview", JSON.stringify(request));
  }
});
