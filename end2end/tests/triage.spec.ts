// Deciding on findings, retesting them, and managing scans.

import { findingOf } from "../harness/api";
import { card, findingRows, interactive, scanStatus, title, visit, fact, press } from "../harness/dashboard";
import { expect, signedIn as test } from "../harness/fixtures";
import { ADMIN } from "../harness/parapet";

test("a finding is triaged, repaired, retested and fixed", async ({ page, parapet, valve, api }) => {
  valve.open();
  const finding = findingOf(await api.scan(valve.url), /sql/);
  await visit(page, `/findings/${finding.id}`);

  await page.getByLabel("Assign to").selectOption(ADMIN.email);
  await page.getByLabel("New severity").selectOption("High");
  await press(page, "Apply");
  await expect(page.getByLabel("Reason")).toHaveAccessibleDescription(/Say why the severity differs/);
  await page.getByLabel("Reason").fill("The table holds no customer data");
  await press(page, "Apply");
  await expect(fact(page, "Assignee")).toHaveText(ADMIN.email);
  await page.getByLabel("Add a comment").fill("<b>Fix</b> is in review");
  await press(page, "Comment");
  await expect(card(page, "History")).toContainText("<b>Fix</b> is in review");
  await expect(card(page, "History")).toContainText("set the severity to high");

  await press(page, "Retest");
  await expect(page.getByText("The vulnerability is still present")).toBeVisible();
  valve.switchTo(parapet.twin);
  await press(page, "Retest");
  await expect(page.getByText("The vulnerability is fixed")).toBeVisible();
  await expect(fact(page, "Status")).toHaveText("Fixed");

  await page.getByLabel("Assign to").selectOption("Nobody");
  await page.getByLabel("New severity").selectOption("As the scanner found it");
  await press(page, "Apply");
  await expect(card(page, "History")).toContainText("restored the scanner's severity");
  await expect(fact(page, "Assignee")).toHaveCount(0);
});

test("a search is kept in the URL, and its results are changed together", async ({ page, parapet, api }) => {
  await api.scan(parapet.shop);
  await visit(page, "/findings");
  await page.getByRole("searchbox").fill("sql injection");
  await press(page, "Filter");
  await expect(page).toHaveURL(/q=sql/);
  await page.reload();
  await interactive(page);
  await expect(page.getByRole("searchbox")).toHaveValue("sql injection");
  await expect(findingRows(page)).toHaveCount(2);

  for (const box of await findingRows(page).getByRole("checkbox").all()) await box.check();
  await page.getByText("2 findings selected").click();
  await page.getByLabel("New status").selectOption("Accepted");
  await page.getByLabel("Reason").fill("Until the rewrite");
  await press(page, "Apply");
  await expect(page.getByText("No findings match")).toBeVisible();
  await page.getByRole("search").getByRole("combobox", { name: "Status" }).selectOption("Any");
  await press(page, "Filter");
  await expect(findingRows(page)).toHaveText([/Accepted/, /Accepted/]);
});

test("a scan is run again, compared with the one before, and deleted", async ({
  page,
  parapet,
  valve,
  api,
}) => {
  valve.open();
  const first = await api.scan(valve.url);
  await visit(page, `/scans/${first.id}/changes`);
  await expect(page.getByText("Nothing to compare with")).toBeVisible();

  valve.switchTo(parapet.twin);
  await visit(page, `/scans/${first.id}`);
  await press(page, "Run again");
  await expect(page).not.toHaveURL(new RegExp(first.id));
  await expect(findingRows(page)).toHaveCount(1);
  await expect(scanStatus(page)).toHaveText("Completed");
  await page.getByRole("link", { name: "Changes" }).click();
  await expect(card(page, "Fixed").locator("tbody tr")).toHaveCount(first.findings.nodes.length - 1);
  await expect(card(page, "Unchanged")).toContainText("Served over plain HTTP");

  await page.getByRole("link", { name: "the earlier scan" }).click();
  await press(page, "Delete");
  await press(page, "Delete scan");
  await expect(title(page)).toHaveText("Scans");
  await expect(page.locator("tbody tr")).toHaveCount(1);
  await page.getByRole("combobox", { name: "Status" }).selectOption("Failed");
  await press(page, "Filter");
  await expect(page.getByText("No scans match")).toBeVisible();
});

test("the triage policy is saved", async ({ page, api }) => {
  await visit(page, "/settings/triage");
  await page.getByLabel("Critical").fill("0");
  await press(page, "Save");
  await expect(page.getByLabel("Critical")).toHaveAccessibleDescription(/from 1 to 3650/);
  await page.getByLabel("Critical").fill(" 3");
  await page.getByRole("checkbox").check();
  await press(page, "Save");
  await expect(page.getByText("Saved.")).toBeVisible();
  expect(await api.graphql("{ triagePolicy { criticalDays highDays onlyAdminsAccept } }")).toEqual({
    triagePolicy: { criticalDays: 3, highDays: 30, onlyAdminsAccept: true },
  });
  await page.getByLabel("High").fill("-1");
  await expect(page.getByText("Unsaved changes")).toBeVisible();
  await expect(page.getByText("Saved.")).toBeHidden();
  await page.getByLabel("Low", { exact: true }).fill("soon");
  await press(page, "Save");
  await expect(page.getByLabel("High")).toHaveAccessibleDescription("Must be from 1 to 3650.");
  await expect(page.getByLabel("Low", { exact: true })).toHaveAccessibleDescription("Enter a whole number.");
  await expect(page.getByLabel("High")).toBeFocused();
});
