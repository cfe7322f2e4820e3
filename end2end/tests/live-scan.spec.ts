// Following a scan while it runs.

import type { WebSocketRoute } from "@playwright/test";

import {
  card,
  connection,
  findingRows,
  interactive,
  noReload,
  scanStatus,
  submitSignIn,
  visit,
} from "../harness/dashboard";
import { expect, signedIn, test } from "../harness/fixtures";
import { serve } from "../harness/targets";

test("a user signs in, starts a scan, and sees a finding before the scan ends", async ({
  page,
  valve,
  api,
}) => {
  await page.goto("/");
  await submitSignIn(page);
  await interactive(page);
  const stayed = noReload(page);
  await page.getByRole("link", { name: "Start the first scan" }).click();
  await page.getByLabel("Target", { exact: true }).fill(valve.url);
  await page.getByRole("button", { name: "Start scan" }).click();
  await expect(connection(page)).toHaveText("Live");
  await expect(card(page, "Findings")).toContainText("Nothing yet");

  valve.openHalfway();
  await expect(findingRows(page).first()).toBeInViewport();
  await expect(card(page, "Summary")).toContainText(/[1-9]\d* findings? so far/);
  await expect(card(page, "Progress").getByRole("listitem").filter({ hasText: "Crawl" })).toContainText(
    "Done",
  );
  await expect(scanStatus(page)).toHaveText("Running");

  valve.open();
  await expect(scanStatus(page)).toHaveText("Completed");
  const scan = await api.outcome(page.url().split("/").at(-1) ?? "");
  await expect(findingRows(page).locator(".severity")).toHaveText(
    scan.findings.nodes.map(({ severity }) => new RegExp(severity, "i")),
  );
  await expect(page.locator(".gauge")).toHaveText(String(scan.riskScore));
  await expect(card(page, "Attack chains").getByRole("link").first()).toBeVisible();
  await card(page, "Coverage")
    .getByText(/Not tested: .* skipped/)
    .click();
  await expect(card(page, "Coverage").getByRole("columnheader", { name: "Outcome" })).toBeVisible();
  stayed();
});

signedIn(
  "a broken connection resumes, past an expired token, with no gap or repeat",
  async ({ page, context, valve, api, intercept }) => {
    const sockets: WebSocketRoute[] = [];
    const eventIds: string[] = [];
    let mend: () => void = () => undefined;
    const mended = new Promise<void>((resolve) => (mend = resolve));
    await page.routeWebSocket(/graphql/, (socket) => {
      sockets.push(socket);
      socket.connectToServer().onMessage((message) => {
        const { payload } = JSON.parse(message.toString()) as {
          payload?: { data?: { scanEvents: { id: string } } };
        };
        if (payload?.data) eventIds.push(payload.data.scanEvents.id);
        socket.send(message);
      });
    });
    await intercept("**/auth/refresh", (route) => mended.then(() => route.continue()));

    const id = await api.startScan(valve.url);
    await visit(page, `/scans/${id}`);
    await expect(card(page, "Progress")).toContainText("Running");
    await context.clearCookies({ name: "svc_access" });
    await sockets[0]?.close();
    await expect(connection(page)).toHaveText("Reconnecting…");

    valve.open();
    const scan = await api.outcome(id);
    mend();
    await expect(scanStatus(page)).toHaveText("Completed");
    await expect(findingRows(page)).toHaveCount(scan.findings.nodes.length);
    const log = await (
      await fetch(`${api.url}/api/v1/security/scans/${id}/events`, { headers: api.headers })
    ).text();
    await expect
      .poll(() => eventIds)
      .toEqual([...log.matchAll(/^id: ?(.+)$/gm)].map(([, eventId]) => eventId));
    expect(sockets).toHaveLength(2);
  },
);

signedIn("a running scan is cancelled after a confirmation", async ({ page, valve, api }) => {
  await visit(page, `/scans/${await api.startScan(valve.url)}`);
  await expect(scanStatus(page)).toHaveText("Running");
  await page.getByRole("button", { name: "Cancel scan" }).click();
  await page.getByRole("dialog").getByRole("button", { name: "Cancel scan" }).click();
  await expect(scanStatus(page)).toHaveText("Cancelled");

  await page.getByRole("link", { name: "Edit and run" }).click();
  await expect(page.getByLabel("Target", { exact: true })).toHaveValue(valve.url);
});

signedIn("the scan of a target that is down says so, and does not look clean", async ({ page, api }) => {
  const gone = await serve(() => undefined);
  await gone.close();
  await visit(page, `/scans/${await api.startScan(gone.url)}`);
  await expect(scanStatus(page)).toHaveText("Incomplete");
  await expect(page.locator(".gauge")).toHaveText("–");
  await expect(page.locator(".notice")).toContainText(/reach|connect/i);
  await expect(card(page, "Findings")).toContainText("The target may still be vulnerable");
});

signedIn("the list of scans keeps up with one that is running", async ({ page, valve, api }) => {
  await api.startScan(valve.url);
  await visit(page, "/scans");
  const stayed = noReload(page);
  const row = page.getByRole("row", { name: valve.url });
  await expect(row).toContainText("Running");
  valve.open();
  await expect(row).toContainText("Completed");
  stayed();
});

signedIn("the list of scans has pages", async ({ page, parapet, api }) => {
  await api.startScan(parapet.shop, "QUICK");
  for (let count = 0; count < 25; count++) await api.startScan(parapet.twin, "QUICK");
  await visit(page, "/scans");
  const links = page.getByRole("table").getByRole("link");
  await expect(links).toHaveCount(25);
  await page.getByRole("link", { name: "Next page" }).click();
  await expect(links).toHaveText([parapet.shop]);
  await page.getByRole("link", { name: "First page" }).click();
  await expect(links).toHaveCount(25);
});
