// What a page says about filters, severities, rules, keys, dates and downloads is so.

import { findingOf } from "../harness/api";
import { card, findingRows, follow, press, visit } from "../harness/dashboard";
import { expect, signedIn as test } from "../harness/fixtures";
import { serve } from "../harness/targets";

test("the filter boxes show what is applied after Clear and Back", async ({ page, api }) => {
  await api.enter("Open redirect");
  await visit(page, "/findings");
  const [search, source] = [page.getByRole("searchbox"), page.getByLabel("Source")];
  await search.fill("nowhere");
  await source.selectOption("ZAP");
  await press(page, "Filter");
  await follow(page, "Clear");
  await expect(search).toBeEmpty();
  await expect(source).toHaveValue("");
  await page.goBack();
  await expect(search).toHaveValue("nowhere");
  await page.goBack();
  await expect(search).toBeEmpty();
});

test("a scan's table has a finding's current severity", async ({ page, api, parapet }) => {
  const scan = await api.scan(parapet.shop);
  const { id } = findingOf(scan, /sql/);
  await api.patch(`/security/findings/${id}`, { severity: "low", reason: "No data" });
  await visit(page, `/scans/${scan.id}`);
  await expect(findingRows(page).filter({ has: page.locator(`[href*="${id}"]`) })).toContainText("Low");
});

test("a failing rule, an expired key and an overdue finding stand out", async ({ page, api }) => {
  const receiver = await serve((_, response) => response.writeHead(410).end());
  await api.rest("/triggers", {
    name: "Tell",
    event: "finding.new",
    actions: [{ type: "webhook", url: receiver.url }],
  });
  await api.enter("Open redirect");
  await visit(page, "/triggers");
  await expect(page.getByRole("row", { name: "Tell" })).toContainText("Failing");
  await receiver.close();

  const day = 86_400_000;
  await api.rest("/orgs/1/api-keys", {
    name: "Trial",
    scopes: ["scan:run"],
    expires_at: new Date(Date.now() + day),
  });
  await page.clock.setFixedTime(Date.now() + 60 * day);
  await visit(page, "/settings/api-keys");
  await expect(page.getByRole("row", { name: "Trial" })).toContainText("Expired");
  await visit(page, "/findings");
  await expect(findingRows(page)).toContainText("Overdue");
});

test("a download renews the session, and a refusal is shown in place", async ({
  page,
  expectedComplaints,
}) => {
  expectedComplaints.push(/status of 422/);
  await visit(page, "/reports");
  const sheet = card(page, "For an auditor");
  await sheet.getByLabel("First day").fill("2026-02-01");
  await sheet.getByLabel("Last day").fill("2026-01-01");
  await press(sheet, "Download the CSV");
  await expect(sheet.getByRole("alert")).toContainText(/^(First|Last) day: /);

  await sheet.getByLabel("Last day").fill("2026-03-01");
  await page.context().clearCookies({ name: "svc_access" });
  const [download] = await Promise.all([page.waitForEvent("download"), press(sheet, "Download the CSV")]);
  expect(download.suggestedFilename()).toMatch(/\.csv$/);
  await expect(sheet.getByRole("alert")).toHaveCount(0);
});
