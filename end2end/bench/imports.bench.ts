// How the time of an import grows with its file: 2,000 findings and 20,000, when new and when imported again.

import { expect, test } from "@playwright/test";

import { Api } from "../harness/api";
import { startParapet } from "../harness/parapet";
import { postgres, sqlite } from "./databases";
import { Figures, timed } from "./measure";

const RUNS = 3;

function sarif(count: number): object {
  const results = Array.from({ length: count }, (_, number) => {
    const region = { startLine: 1 + (number % 10) * 20, snippet: { text: `run(query${String(number)})` } };
    const artifactLocation = { uri: `src/module${String(Math.floor(number / 10))}.py` };
    return {
      ruleId: "sqli",
      message: { text: "Query built from input" },
      locations: [{ physicalLocation: { artifactLocation, region } }],
    };
  });
  const driver = { name: "Lint", rules: [{ id: "sqli", properties: { tags: ["CWE-89"] } }] };
  return { version: "2.1.0", runs: [{ tool: { driver }, results }] };
}

for (const open of [sqlite, postgres]) {
  test(`imports on ${open.name}`, async () => {
    const figures = new Figures();
    for (let run = 0; run < RUNS; run++) {
      for (const count of [2000, 20_000]) {
        const database = await open();
        const parapet = await startParapet(database.settings);
        try {
          const api = await Api.signIn(parapet.url);
          const file = sarif(count);
          for (const outcome of ["added", "known"]) {
            const route = "/security/findings/import?repository=acme/shop&close_missing=true";
            const [summary, took] = await timed(() => api.rest(route, file));
            expect(summary).toMatchObject({ [outcome]: count });
            figures.add(`${String(count)} ${outcome} (ms)`, took);
          }
        } finally {
          await parapet.stop();
          database.remove();
        }
      }
    }
    figures.print();
  });
}
