// What a page says about filters, severities, rules, keys, dates and downloads is so.

import { Api, findingOf } from "../harness/api";
import { card, fact, findingRows, follow, navigation, press, visit } from "../harness/dashboard";
import { expect, signedIn as test } from "../harness/fixtures";
import { ADMIN } from "../harness/parapet";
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

test("a download that the plan lacks is refused in place", async ({ page, parapet, expectedComplaints }) => {
  expectedComplaints.push(/status of 403/);
  const account = { ...ADMIN, email: "free@example.com" };
  parapet.createOrganisation("free", account);
  const scan = await (await Api.signIn(parapet.url, account)).scan(parapet.twin, "QUICK");
  await expect(await page.request.post("/api/v1/auth/login", { data: account })).toBeOK();
  await visit(page, `/scans/${scan.id}`);
  await follow(card(page, "Report"), "PCI DSS");
  await expect(card(page, "Report").getByRole("alert")).toContainText(/plan/);
  await expect(page).toHaveURL(`/scans/${scan.id}`);
});

test("a next run is never shown in the past", async ({ page, api, parapet }) => {
  const id = await api.createSchedule({ playbookId: "production", target: parapet.twin, cron: "0 3 1 1 *" });
  await page.clock.setFixedTime(Date.now() + 400 * 86_400_000);
  await visit(page, `/schedules/${id}`);
  await expect(fact(page, "Next run")).toHaveText("Due now");
});

test("a menu has every application, however many pages they fill", async ({ page, api }) => {
  test.slow();
  for (let number = 1; number <= 201; number++)
    await api.rest("/security/applications", { name: `Site ${String(number)}` });
  await visit(page, "/findings");
  const options = page.getByRole("search").getByLabel("Application").getByRole("option", { name: /^Site/ });
  await expect(options).toHaveCount(201);
  await navigation(page, "Scans").click();
  await navigation(page, "Findings").click();
  await expect(options).toHaveCount(201);
});

test("an import's preview goes when its choices change", async ({ page }) => {
  await visit(page, "/findings/import");
  const buffer = Buffer.from(
    JSON.stringify({ findings: [{ title: "Old library", severity: "Low", description: "Update it" }] }),
  );
  await page
    .getByLabel("File")
    .setInputFiles({ name: "findings.json", mimeType: "application/json", buffer });
  await press(page, "Preview");
  await expect(page.getByText("Preview: nothing has changed")).toBeVisible();
  await page.getByLabel("Close what is missing").check();
  await expect(page.getByText("Preview: nothing has changed")).toBeHidden();
});
