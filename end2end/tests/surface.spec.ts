// Watching a domain, and what intelligence makes of it.

import type http from "node:http";

import type { Page } from "@playwright/test";

import { card, field, fill, follow, navigation, press, scanStatus, title, visit } from "../harness/dashboard";
import { expect, signedIn } from "../harness/fixtures";
import { startSurface, type Surface } from "../harness/surface";
import { expectUsableInEveryLook } from "../harness/usable";

const MARKUP = "<img src=x onerror=alert(1)>";
const zone = (...labels: string[]) => labels.map((label) => `${label}.example.test A 127.0.0.1`);

/** Every host trusts all of its neighbours, and has an old library. */
const site: http.RequestListener = ({ url, headers: { origin } }, response) => {
  response.setHeader("Content-Type", "text/html").setHeader("Server", "nginx/1.18.0");
  if (origin?.endsWith(".example.test"))
    response
      .setHeader("Access-Control-Allow-Origin", origin)
      .setHeader("Access-Control-Allow-Credentials", "true");
  if (url?.split("?")[0] !== "/") response.statusCode = 404;
  response.end(
    `<title>${MARKUP}</title><script src="/jquery-3.4.0.js"></script><h1>Welcome</h1><p>Some text.</p>`,
  );
};

const test = signedIn.extend<{ surface: Surface }>({
  // eslint-disable-next-line no-empty-pattern -- Playwright reads a fixture's needs from this pattern
  surface: async ({}, use) => {
    const surface = await startSurface(site);
    await use(surface);
    await surface.close();
  },
  settings: async ({ surface }, use) => {
    await use(surface.settings);
  },
});

const tab = (page: Page, name: string) =>
  follow(page.getByRole("main").getByRole("navigation").first(), name);
const newestRun = (page: Page) => card(page, "Runs").getByRole("row").nth(1);

test("a domain is added and proven, and its changes lead to a scan", async ({ page, surface }) => {
  test.slow();
  await surface.publish(zone("www", "old"));
  await visit(page, "/asm");
  await fill(page, { "Domains to add": "example.test\nco.uk" });
  await press(page, "Add domains");
  await expect(field(page, "Domains to add")).toHaveAccessibleDescription(/Line 2: co.uk is a public suffix/);
  await fill(page, { "Domains to add": "" });
  const buffer = Buffer.from("\ufeffOwner,Domain\r\nWeb,Example.test\r\n", "utf16le");
  await page.getByLabel("Or a file").setInputFiles({ name: "domains.csv", mimeType: "text/csv", buffer });
  await press(page, "Add domains");
  await expect(page.getByRole("row", { name: /example.test/ })).toContainText("Completed");
  await expectUsableInEveryLook(page);

  await follow(page, "example.test");
  const record = await page.getByRole("figure", { name: "DNS record" }).locator("code").innerText();
  surface.logged = 502;
  await surface.publish([
    ...zone("www", "api"),
    "blog.example.test CNAME gone.test",
    `_parapet.example.test TXT "${record}"`,
  ]);
  await press(page, "Verify");
  await expect(card(page, "Ownership")).toContainText("Proven");
  await press(page, "Refresh now");
  await expect(newestRun(page)).toContainText("The certificate log failed. It returned 502");
  await expectUsableInEveryLook(page);

  await follow(page, "View changes");
  await expect(page.locator("tbody tr")).toHaveCount(3);
  await expect(page.getByRole("row", { name: /blog.example.test/ })).toContainText(
    "gone.test, which does not exist",
  );
  await expectUsableInEveryLook(page);
  await tab(page, "Assets");
  await expect(page.getByRole("row", { name: /old.example.test/ })).toContainText("Gone");
  await expectUsableInEveryLook(page);
  await page.getByLabel("Search").fill("api");
  await press(page, "Filter");
  await expect(page.locator("tbody tr")).toHaveCount(1);
  await follow(page, "api.example.test");
  await expect(card(page, "Open ports")).toContainText(MARKUP);
  await expectUsableInEveryLook(page);
  await press(page, "Make a target and scan");
  await expect(scanStatus(page)).toHaveText("Completed");

  await navigation(page, "Attack surface").click();
  await follow(page, "example.test");
  await press(page, "Delete");
  await press(page, "Delete domain");
  await expect(page.getByRole("heading", { name: "No domains yet" })).toBeVisible();
});

test("a domain's page follows its proof, and an asset leads to its own findings alone", async ({
  page,
  api,
  surface,
}) => {
  await surface.publish(zone("www"));
  const { id } = await api.rest("/asm/domains", { name: "example.test" });
  await visit(page, `/asm/domains/${id}`);
  const record = await page.getByRole("figure", { name: "DNS record" }).locator("code").innerText();
  await surface.publish([...zone("www"), `_parapet.example.test TXT "${record}"`]);
  await api.rest(`/asm/domains/${id}/verify`, {});
  await expect(card(page, "Ownership").getByText("Proven", { exact: true })).toBeVisible();

  await api.enter("On the asset", { url: "https://www.example.test/" });
  await api.enter("On a longer name", { url: "https://old-www.example.test.net/" });
  await visit(page, "/asm/assets");
  await follow(page, "www.example.test");
  await follow(page.getByRole("main"), "Findings");
  await expect(page.getByRole("link", { name: "On the asset" })).toBeVisible();
  await expect(page.getByRole("link", { name: "On a longer name" })).toHaveCount(0);
});

test("an interval that is too large is answered with its range", async ({ page, api }) => {
  const { id } = await api.rest("/asm/domains", { name: "example.test", every_hours: 0 });
  await visit(page, `/asm/domains/${id}`);
  const hours = field(page, "Hours between runs");
  await hours.fill("99999999999");
  await hours.press("Enter");
  await expect(hours).toHaveAccessibleDescription(/^Must be from 0 to 168/);
});

test("intelligence joins scans with the inventory, and leads to the findings", async ({
  page,
  api,
  surface,
}) => {
  test.slow();
  await surface.publish([...zone("www", "api", "staging"), "blog.example.test CNAME gone.test"]);
  await api.rest("/asm/domains", { name: "example.test" });
  for (const host of ["www", "api"])
    await api.scan(`http://${host}.example.test:${surface.settings.PARAPET_ASM_PORTS}/`);
  await expect
    .poll(() => api.rest("/asm/domains"))
    .toMatchObject({ items: [{ last_run: { status: "completed" } }] });

  await visit(page, "/intelligence");
  const first = page.getByRole("article").first();
  await expect(first).toContainText("A CNAME points to a name that does not exist");
  await expect(first).toContainText("+15It is a link of a critical chain");
  await expectUsableInEveryLook(page);

  await tab(page, "Attack chains");
  await expect(first.getByRole("listitem").first()).toContainText(
    "Cheapest link to break. Delete the DNS record.",
  );
  await expectUsableInEveryLook(page);
  await tab(page, "Components");
  await expect(page.getByRole("row", { name: /jquery 3.4.0/ })).toContainText(
    "CVE-2020-11023, fixed in 3.5.0",
  );
  await expectUsableInEveryLook(page);
  await tab(page, "Correlations");
  await expect(page.getByRole("article").filter({ hasText: "Never scanned" })).toContainText(
    "staging.example.test",
  );
  await expectUsableInEveryLook(page);
  await follow(first, "Triage together");
  await expect(title(page)).toHaveText("Findings");
  await expect(page.locator("tbody tr")).toHaveText([/jquery 3.4.0/, /jquery 3.4.0/]);
});
