// How long a description of 2,000 operations takes to preview, from starting the program to its last line.

import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import path from "node:path";

import { expect, test } from "@playwright/test";

import { PARAPET } from "./scanners";

const RESOURCES = 400;
const RUNS = 11;

/** Five operations on a schema of its own, which has twelve members and refers to the next. */
function resource(number: number) {
  const own = { $ref: `#/components/schemas/Thing${String(number)}` };
  const content = { "application/json": { schema: own } };
  const common = {
    description: "Lorem ipsum. ".repeat(20),
    responses: { 200: { description: "Done", content } },
  };
  const [read, write] = [{ ...common }, { ...common, requestBody: { content } }];
  const filters = ["q", "sort", "cursor"].map((name) => ({ name, in: "query", schema: { type: "string" } }));
  const id = { name: "id", in: "path", required: true, schema: { type: "string", format: "uuid" } };
  const texts = ["name", "email", "city", "street", "note", "phone", "website", "title"];
  const properties = {
    ...Object.fromEntries(texts.map((name) => [name, { type: "string", maxLength: 100 }])),
    code: { type: "string", pattern: "^[A-Z]{3}-[0-9]{4}$" },
    kind: { enum: ["plain", "fancy"] },
    count: { type: "integer", minimum: 1 },
    next: { $ref: `#/components/schemas/Thing${String((number + 1) % RESOURCES)}` },
  };
  const paths = {
    [`/things${String(number)}`]: { get: { ...read, parameters: filters }, post: write },
    [`/things${String(number)}/{id}`]: { parameters: [id], get: read, put: write, delete: read },
  };
  return { paths, schemas: { [`Thing${String(number)}`]: { required: ["name", "code"], properties } } };
}

/** Block style, as people write it. */
function yaml(value: unknown, indent = ""): string {
  if (typeof value !== "object" || value === null) return ` ${JSON.stringify(value)}`;
  const lead = (key: string) => (Array.isArray(value) ? "-" : `${JSON.stringify(key)}:`);
  return Object.entries(value)
    .map(([key, member]) => `\n${indent}${lead(key)}${yaml(member, `${indent}  `)}`)
    .join("");
}

test("a large description", () => {
  const all = Array.from({ length: RESOURCES }, (_, number) => resource(number));
  const merged = (part: "paths" | "schemas") =>
    Object.fromEntries(all.flatMap((it) => Object.entries<unknown>(it[part])));
  const description = {
    openapi: "3.0.3",
    paths: merged("paths"),
    components: { schemas: merged("schemas") },
  };
  const home = mkdtempSync(path.join(tmpdir(), "parapet-bench-"));
  try {
    for (const [format, text] of Object.entries({
      json: JSON.stringify(description, null, 2),
      yaml: yaml(description),
    })) {
      const file = path.join(home, `description.${format}`);
      writeFileSync(file, text);
      const times = Array.from({ length: RUNS }, () => {
        const started = performance.now();
        const options = ["scan", "http://127.0.0.1:9/", "--openapi", file, "--preview", "--format", "json"];
        const printed = execFileSync(PARAPET, options, { encoding: "utf8", maxBuffer: 1 << 28 });
        const took = performance.now() - started;
        expect((JSON.parse(printed) as { operations: unknown[] }).operations).toHaveLength(5 * RESOURCES);
        return Math.round(took);
      }).sort((a, b) => a - b);
      const [least, median, most] = [0, RUNS >> 1, RUNS - 1].map((index) => String(times[index]));
      console.log(
        `${format}, ${(text.length / 1e6).toFixed(1)} MB: median ${String(median)} ms (${String(least)}–${String(most)})`,
      );
    }
  } finally {
    rmSync(home, { recursive: true });
  }
});
