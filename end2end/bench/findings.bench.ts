// The list of findings and the dashboard, with 10,000 findings in one organisation and with 1,000,000.

import { expect, test } from "@playwright/test";

import { Api } from "../harness/api";
import { startParapet } from "../harness/parapet";
import { postgres, sqlite } from "./databases";
import { grow } from "./growth";
import { Figures, timed } from "./measure";

const RUNS = 31;
const ORIGINS = 2000;
const ROUTES = [
  "security/findings",
  "security/findings?status=open",
  "security/findings?status=fixed&severity=low",
  "security/findings?check=open-redirect",
  "security/findings?origin=app7.example.test",
  "security/findings?overdue=true",
  "security/findings?assignee=me",
  "security/findings?q=injection",
  "security/findings?q=nowhere",
  "security/findings?q=app7.example.test/page/4007",
  "dashboard",
  "dashboard?days=365",
];

for (const open of [sqlite, postgres]) {
  test(`many findings on ${open.name}`, async () => {
    const [database, figures] = [await open(), new Figures()];
    try {
      const first = await startParapet(database.settings);
      const scan = await (await Api.signIn(first.url)).scan(first.shop);
      await first.stop();
      for (const [from, to] of [
        [0, 10_000],
        [10_000, 1_000_000],
      ] as const) {
        grow(database, from, to, ORIGINS);
        const [parapet, counting] = await timed(() => startParapet(database.settings));
        figures.add(`${String(to)}: a start that has to count them (ms)`, counting);
        database.settle();
        const api = await Api.signIn(parapet.url);
        const get = (route: string) => fetch(`${api.url}/api/v1/${route}`, { headers: api.headers });
        const posture = (await (await get("dashboard")).json()) as { open: Record<string, number> };
        const counted = Object.values(posture.open).reduce((sum, count) => sum + count);
        expect(counted).toBe(Number(database.run("SELECT count(*) FROM findings WHERE status = 'open'")));
        const page = (path: string) =>
          fetch(api.url + path, { headers: { Cookie: `svc_access=${api.token}` }, redirect: "error" });
        const asks = [
          ...ROUTES.map((route) => [route, () => get(route)] as const),
          ["the home page", () => page("/")] as const,
          ["a scan's page", () => page(`/scans/${scan.id}`)] as const,
        ];
        for (const [name, ask] of asks) {
          for (let run = 0, spent = 0; run < RUNS && spent < 5000; run++) {
            const [response, took] = await timed(async () => {
              const response = await ask();
              await response.arrayBuffer();
              return response;
            });
            expect(response.status).toBe(200);
            figures.add(`${String(to)}: ${name} (ms)`, took);
            spent += took;
          }
        }
        await parapet.stop();
      }
    } finally {
      figures.print();
      database.remove();
    }
  });
}
