// What a scan may write and where it may go, and its journal of what it did.

import {
  card,
  choose,
  field,
  fill,
  follow,
  group,
  press,
  scanStatus,
  start,
  visit,
} from "../harness/dashboard";
import { expect, signedIn } from "../harness/fixtures";
import { HOSTILE, LONG_URL, reportOf } from "../harness/results";
import { expectUsableInEveryLook } from "../harness/usable";

signedIn("a target's writes and exclusions bind the scans that the form starts", async ({ page, valve }) => {
  valve.open();
  await visit(page, "/targets/new");
  await fill(page, { URL: valve.url, "Never these paths": "^/search" });
  await choose(page, "No writes");
  await page.getByText("With a certificate that is not valid").click();
  await field(page, "Certificate fingerprints").fill(Array<string>(32).fill("AB").join(":"));
  await press(page, "Save target");
  await expect(field(page, "Never these paths")).toHaveAccessibleDescription(/regular expression/);
  await field(page, "Never these paths").fill("/search\nPOST /checkout");
  await press(page, "Save target");
  await expect(page.locator(".facts")).toContainText("/search, POST /checkout");
  await expect(page.locator(".facts")).toContainText("ab".repeat(32));

  await follow(page, "Scan");
  await choose(page, "Create and edit");
  await page.getByText("Include or exclude paths").click();
  await field(page, "Never these paths").fill("/login");
  await start(page);
  await expect(group(page, "Writes")).toContainText("more than the target");
  await expectUsableInEveryLook(page);
  await choose(page, "As the target allows");
  await start(page);
  await expect(scanStatus(page)).toHaveText("Completed");
  await expect(page.getByText("Writes: none")).toBeVisible();
  await expect(card(page, "Writes")).toContainText("No write was sent.");
  expect(valve.seen.length).toBeGreaterThan(5);
  expect(valve.seen.filter(({ url }) => /^\/(search|login)/.test(url ?? ""))).toEqual([]);

  // Editing must not quietly drop the scan's exclusions.
  await follow(page, "Edit and run");
  await expect(page.getByRole("radio", { name: /^No writes/ })).toBeChecked();
  await expect(field(page, "Never these paths")).toHaveValue("/login");
});

signedIn("a playbook keeps its writes when it is edited", async ({ page, api }) => {
  const id = await api.createPlaybook({ name: "Editing", writes: "EDIT" });
  await visit(page, `/playbooks/${id}/edit`);
  await field(page, "Name").fill("Renamed");
  await press(page, "Save playbook");
  await expect(page.locator(".facts")).toContainText("Create and edit");
});

signedIn("what remains comes first and as text, and the journal has the rest", async ({ page, api }) => {
  const write = (state: string, more: object = {}) => ({
    id: 1,
    method: "POST",
    url: "https://shop.test/reviews",
    kind: "create",
    state,
    status: 200,
    marker: `${state}-marker`,
    ...more,
  });
  const journal = [
    ...Array.from({ length: 45 }, () => write("removed")),
    ...Array.from({ length: 12 }, () => write("remains", { note: "It has no delete control." })),
    write("changed", { kind: "edit", url: LONG_URL, note: HOSTILE, object_url: "javascript:alert(1)" }),
  ];
  const report = reportOf([]);
  const coverage = { ...report.coverage, left_alone: { create: 0, edit: 3, destructive: 0 } };
  await visit(page, `/scans/${await api.upload({ ...report, coverage, writes: "create", journal })}`);

  await expect(page.locator(".notice[data-tone=warning]")).toContainText("13 writes could not be undone");
  const writes = card(page, "Writes");
  const rows = writes.locator("tbody tr");
  await expect(rows.first()).toContainText("<script>alert(1)</script>");
  await expect(rows.nth(1)).toContainText("remains-marker");
  await expect(rows.nth(1)).toContainText("It has no delete control.");
  await expect(writes).toContainText("The journal has 2 more.");
  await expect(writes).toContainText("3 that edit (Writes set to “Create and edit” tests them)");
  await expect(writes.locator("[data-tone=good], tbody a")).toHaveCount(0);
  await expectUsableInEveryLook(page);

  await follow(page, "The whole journal");
  await expect(rows).toHaveCount(50);
  await follow(page, "Next page");
  await expect(rows).toHaveCount(8);
  await expectUsableInEveryLook(page);
  await follow(page, "Remains");
  await expect(rows).toHaveCount(12);
});
