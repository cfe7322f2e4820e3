// Lists that keep up by themselves, and the keys and links that lead through them.

import { card, findingRows, follow, noReload, press, visit } from "../harness/dashboard";
import { expect, signedIn as test } from "../harness/fixtures";
import { ADMIN } from "../harness/parapet";
import { expectUsableInEveryLook } from "../harness/usable";

test("open lists show a scan that someone else starts", async ({ context, page, parapet, api }) => {
  const lists = ["/", "/scans", "/findings", "/reports"];
  const tabs = [page, ...(await Promise.all(lists.slice(1).map(() => context.newPage())))];
  for (const [index, tab] of tabs.entries()) await visit(tab, lists[index] ?? "");
  const stayed = tabs.map(noReload);
  await api.scan(parapet.shop, "QUICK");
  for (const tab of tabs)
    await expect(tab.locator("tbody").first()).toContainText(new URL(parapet.shop).host);
  for (const check of stayed) check();
});

test("a change by someone else keeps the focus, the selection and what is typed", async ({ page, api }) => {
  const { id } = await api.rest("/security/findings", { title: "First", severity: "low" });
  await visit(page, "/findings?status=any");
  await page.keyboard.type("jx?");
  await page.getByText("1 finding selected").click();
  await page.getByLabel("Reason").fill("Half a thought");
  await findingRows(page).getByRole("link").focus();
  await api.rest("/security/findings", { title: "Second", severity: "high" });
  await api.rest("/security/findings/bulk", { ids: [id], change: { assignee: ADMIN.email } });

  await expect(findingRows(page)).toHaveText([/Second/, /First.*admin@example.com/]);
  await expect(page.getByRole("link", { name: "First" })).toBeFocused();
  await expect(page.getByRole("checkbox", { name: "Select First" })).toBeChecked();
  await expect(page.getByLabel("Reason")).toHaveValue("Half a thought");
  await expect(page.getByText("Previous finding")).toBeVisible();
  await expectUsableInEveryLook(page);

  // Their decision unticks it, so that it is overwritten only on purpose.
  await api.rest("/security/findings/bulk", { ids: [id], change: { status: "false_positive" } });
  await expect(findingRows(page).last()).toContainText("False positive");
  await expect(page.getByRole("checkbox", { name: "Select First" })).not.toBeChecked();
  await expect(page.getByLabel("Reason")).toHaveValue("Half a thought");
  await page.getByRole("checkbox", { name: "Select First" }).check();
  await press(page, "Reopen");
  await expect(findingRows(page).last()).not.toContainText("False positive");
  await expect(page.getByRole("checkbox", { name: "Select First" })).not.toBeChecked();
  await page.keyboard.type("/from");
  await expect(page.getByRole("searchbox")).toHaveValue("from");
});

test("a day of the chart leads to what was found on it", async ({ page, api }) => {
  await api.rest("/security/findings", { title: "Today's", severity: "low" });
  await visit(page, "/");
  await card(page, "Risk over time").getByRole("link", { name: /1 new/ }).click();
  await expect(findingRows(page)).toHaveText([/Today's/]);
  await visit(page, "/findings?found_until=2020-01-01");
  await expect(page.getByText("No findings match")).toBeVisible();
  await follow(page, "Remove filter Found until: 2020-01-01");
  await expect(findingRows(page)).toHaveCount(1);
});
