// Finding a page, a target, a scan or a line of a ledger.

import { field, follow, navigation, press, title, visit } from "../harness/dashboard";
import { expect, signedIn as test } from "../harness/fixtures";
import { expectUsable } from "../harness/usable";

test("the navigation fits a laptop, and is a menu on a phone", async ({ page }) => {
  await page.setViewportSize({ width: 1280, height: 800 });
  await visit(page, "/");
  for (const entry of await page.getByRole("banner").locator("a, #sign-out").all()) {
    await expect(entry).toBeInViewport({ ratio: 1 });
  }

  await page.setViewportSize({ width: 360, height: 740 });
  await expect(navigation(page, "Schedules")).toBeHidden();
  await press(page, "Menu");
  await expectUsable(page);
  await navigation(page, "Schedules").click();
  await expect(title(page)).toHaveText("Schedules");
  await expect(navigation(page, "Schedules")).toBeHidden();
});

test("targets are searched in their list and where one is chosen", async ({ page, api }) => {
  for (const name of ["payments", "blog"])
    await api.rest("/security/targets", { url: `https://${name}.test/` });
  await visit(page, "/targets");
  await page.getByRole("searchbox").fill("ment");
  await page.keyboard.press("Enter");
  await expect(page.locator("tbody tr")).toHaveText([/payments/]);
  await expect(page.getByRole("searchbox")).toBeFocused();

  await visit(page, "/playbooks/new");
  await field(page, "Target").fill("log");
  await press(page, "https://blog.test/");
  await expect(field(page, "Target")).toHaveValue("https://blog.test/");
});

test("a scan is found by part of its URL, and its ledger is paged and searched", async ({
  page,
  api,
  parapet,
}) => {
  await api.scan(parapet.twin, "QUICK");
  await api.scan(parapet.shop);
  await visit(page, "/scans");
  await page.getByRole("searchbox").fill(new URL(parapet.shop).port);
  await press(page, "Filter");
  const rows = page.locator("tbody tr");
  await expect(rows).toHaveCount(1);
  await follow(rows, parapet.shop);
  await follow(page, "Search the whole ledger");
  await expect(rows).toHaveCount(50);
  await follow(page, "Next page");
  await expect(page.getByRole("link", { name: "First page" })).toBeVisible();
  await page.getByRole("searchbox").fill("/track sql");
  await press(page, "Filter");
  await expect(rows.filter({ hasNotText: "/track" })).toHaveCount(0);
  await expect(rows.first()).toContainText("Tested");
});
