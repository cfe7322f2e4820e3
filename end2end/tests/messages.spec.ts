// A form shows all that is wrong with it at once, at its fields and in its own words.

import { choose, field, fill, press, visit } from "../harness/dashboard";
import { expect, signedIn as test } from "../harness/fixtures";

test("every field that the server refuses has its message, and the first has the focus", async ({ page }) => {
  await visit(page, "/targets/new");
  await fill(page, { URL: "ftp://shop.test", Tags: 'a"b', "Further origins": "https://api.test/v1" });
  await press(page, "Save target");
  await expect(field(page, "URL")).toHaveAccessibleDescription(/http/);
  await expect(field(page, "Tags")).toHaveAccessibleDescription(/^A tag cannot hold/);
  await expect(field(page, "Further origins")).toHaveAccessibleDescription(/^An origin has no path/);
  await expect(field(page, "URL")).toBeFocused();

  await fill(page, { URL: "https://shop.test", Tags: "" });
  await press(page, "Save target");
  await expect(page.locator("[aria-invalid=true]")).toHaveCount(1);
});

test("a message uses the form's labels, and never a parser's words", async ({ page }) => {
  await visit(page, "/playbooks/new");
  await fill(page, { Name: "Ours", "Requests a second": "99999999999", "Time budget in minutes": "1.5" });
  await press(page, "Save playbook");
  await expect(field(page, "Requests a second")).toHaveAccessibleDescription(/^This number is too large/);
  await expect(field(page, "Time budget in minutes")).toHaveAccessibleDescription(/^Enter a whole number/);

  await fill(page, { "Requests a second": "", "Time budget in minutes": "" });
  await choose(page, "No writes");
  await page.getByLabel("Allow destructive requests").check();
  await press(page, "Save playbook");
  await expect(page.getByText("contradicts “Allow destructive requests”")).toBeVisible();
});
