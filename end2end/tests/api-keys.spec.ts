// API keys, from the dashboard to a CI job.

import { visit } from "../harness/dashboard";
import { expect, signedIn as test } from "../harness/fixtures";
import { shell } from "../harness/shell";

test("a new key gates a build with the command shown, until it is revoked", async ({ page, parapet }) => {
  await visit(page, "/settings/api-keys");
  await page.getByLabel("Name").fill("Deploy pipeline");
  await page.getByRole("button", { name: "Create key" }).click();
  const key = await page.getByRole("figure", { name: "API key" }).locator("code").innerText();
  const command = await page.getByRole("figure", { name: "Fail a build" }).locator("code").innerText();
  const gate = (target: string) => shell(command.replace(parapet.shop, target), { PARAPET_API_KEY: key });

  const weak = await gate(parapet.shop);
  expect(weak.output).toMatch(/Reproduce: curl .*^FAIL: \d+ findings at or above high/ms);
  expect(weak.status).toBe(1);
  const repaired = await gate(parapet.twin);
  expect(repaired.output).toContain("PASS: The scan completed");
  expect(repaired.status).toBe(0);

  await page.getByRole("button", { name: "I have stored the key" }).click();
  await expect(page.getByRole("main")).not.toContainText(key);
  await visit(page, "/settings/api-keys");
  expect(await page.content()).not.toContain(key);

  const row = page.getByRole("row", { name: /Deploy pipeline/ });
  await row.getByRole("button", { name: "Revoke" }).click();
  await page.getByRole("button", { name: "Keep key" }).click();
  expect((await gate(parapet.twin)).status).toBe(0);

  await row.getByRole("button", { name: "Revoke" }).click();
  await page.getByRole("button", { name: "Revoke key" }).click();
  await expect(row).toContainText("Revoked");
  const refused = await gate(parapet.twin);
  expect(refused.output).toBe("Invalid API key\nfalse\n");
  expect(refused.status).toBe(1);
});

test("a key gets the scopes that were ticked, and needs at least one", async ({ page }) => {
  await visit(page, "/settings/api-keys");
  await page.getByLabel("Name").fill("Reporting");
  await page.getByRole("checkbox", { name: "scan:run" }).uncheck();
  await page.getByRole("button", { name: "Create key" }).click();
  await expect(page.getByRole("group", { name: "Scopes" })).toContainText("Choose at least one scope.");

  await page.getByRole("checkbox", { name: "scan:read" }).check();
  await page.getByRole("checkbox", { name: "reports:read" }).check();
  await page.getByRole("button", { name: "Create key" }).click();
  await expect(page.getByRole("row", { name: /Reporting/ }).locator(".chip")).toHaveText([
    "scan:read",
    "reports:read",
  ]);
  await expect(page.getByRole("figure", { name: "Fail a build" })).toHaveCount(0);
});

test("a key can be given a day on which it expires", async ({ page }) => {
  await visit(page, "/settings/api-keys");
  await page.getByLabel("Name").fill("Trial");
  for (const [day, answer] of [
    ["soon", "Expected a date such as"],
    ["2001-02-03", "Must be in the future"],
    ["2199-02-03", "3 Feb 2199"],
  ] as const) {
    await page.getByLabel("Expires on").fill(day);
    await page.getByRole("button", { name: "Create key" }).click();
    await expect(page.getByRole("main")).toContainText(answer);
  }
});

test("a refusal for the user's role is explained in place", async ({ page, intercept }) => {
  await visit(page, "/settings");
  const errors = [{ message: "This needs the admin role.", extensions: { code: "forbidden" } }];
  await intercept("**/graphql", (route) => route.fulfill({ json: { data: null, errors } }));
  await page.getByRole("link", { name: "API keys" }).click();
  await expect(page.getByRole("heading", { name: "Managing API keys needs the admin role" })).toBeVisible();
  await expect(page.getByRole("button", { name: "Create key" })).toHaveCount(0);
});
