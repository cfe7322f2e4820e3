// The ways to sign in to a target, the test of a login, and other users.

import type { Locator, Page } from "@playwright/test";

import { choose, field, fill, group, press, start, visit } from "../harness/dashboard";
import { expect, signedIn as test } from "../harness/fixtures";
import { PASSWORD, tokenOf } from "../harness/notes";
import { expectUsableInEveryLook } from "../harness/usable";

const result = (scope: Page | Locator) => scope.getByRole("status", { name: "Login test" });

test("a login is tested step by step before any quota is spent", async ({ page, parapet }) => {
  await visit(page, "/targets/new");
  await choose(page, "Login form");
  await fill(page, { "Login page": "/login", Username: "robin", Password: "not the password" });
  await press(page, "Test login");
  await expect(field(page, "URL")).toHaveAccessibleDescription(/^Enter the URL to sign in to/);

  await field(page, "URL").fill(parapet.shop);
  await press(page, "Test login");
  await expect(result(page)).toContainText("Not signed in");
  await expect(result(page)).toContainText("give what else it wants as further fields");
  await expect(result(page)).not.toContainText(/login_[a-z]/);
  await field(page, "Password").fill("Glaze-and-fire-42");
  await press(page, "Test login");
  await expect(result(page)).toContainText("The login works.");
  await expect(result(page).getByRole("list")).toContainText(`POST ${parapet.shop}login answered`);
  await expect(result(page)).not.toContainText("Glaze-and-fire-42");
  await expectUsableInEveryLook(page);

  await press(page, "Save target");
  await page.getByRole("link", { name: "Scan", exact: true }).click();
  await expect(page.getByText("0 of 1000 scans used today")).toBeVisible();
  await press(page, "Test login");
  await expect(result(page)).toContainText("The login works.");
});

test("a JSON login with a one-time code, Basic and an OAuth client each sign in", async ({ page, notes }) => {
  const signsIn = async () => {
    await press(page, "Test login");
    await expect(result(page)).toContainText("The login works.");
  };
  await visit(page, `/scans/new?target=${notes.url}`);
  await choose(page, "JSON login");
  await fill(page, { "Login page": "/session", Username: "alice", Password: PASSWORD });
  const fold = page.getByText("One-time codes, field names and more");
  await fold.click();
  await fill(page, {
    "One-time code secret": "not base 32!",
    "One-time code field": "pin",
    "Username field": "who",
    "Further fields": "realm=shop",
  });
  await fold.click();
  await press(page, "Test login");
  await expect(field(page, "One-time code secret")).toBeFocused();
  await field(page, "One-time code secret").fill("JBSWY3DPEHPK3PXPJBSWY3DPEHPK3PXP");
  await signsIn();
  expect(notes.seen).toContainEqual(
    expect.stringMatching(/^POST \/session (?=.*"who":"alice")(?=.*"realm":"shop")(?=.*"pin":"\d{6}")/),
  );

  await choose(page, "Basic");
  await expect(field(page, "Login page")).toBeHidden();
  await signsIn();

  await choose(page, "OAuth client");
  await fill(page, {
    "Client ID": "bob",
    "Client secret": PASSWORD,
    "Token endpoint": "/oauth/token",
    Scopes: "notes",
  });
  await signsIn();
  expect(notes.seen).toContainEqual(expect.stringMatching(/^POST \/oauth\/token .*scope=notes/));
});

test("a browser login is asked for as one", async ({ page, notes }) => {
  await visit(page, `/scans/new?target=${notes.url}`);
  await choose(page, "Browser login");
  await fill(page, { "Login page": "/session", Username: "alice", Password: PASSWORD });
  const sent = page.waitForRequest("**/graphql");
  await press(page, "Test login");
  expect((await sent).postData()).toContain('"loginType":"BROWSER"');
  await expect(result(page).or(page.locator(".trial .problem")).filter({ hasText: /./ })).toBeVisible();
});

test("an error finds its user after one above has been removed", async ({ page, notes }) => {
  await visit(page, `/scans/new?target=${notes.url}`);
  await choose(page, "Token");
  await field(page, "Bearer token").fill(tokenOf("alice"));
  await press(page, "Add a user");
  await press(page, "Add a user");
  const second = group(page, "Other user 2");
  await second.getByLabel("Signs in with").selectOption("Header");
  await fill(second, { "Header name": "Not a name", "Header value": `Bearer ${tokenOf("bob")}` });
  await expectUsableInEveryLook(page);
  await press(group(page, "Other user 1"), "Remove");

  const remaining = group(page, "Other user 1");
  for (const send of [() => start(page), () => press(remaining, "Test login")]) {
    await send();
    await expect(field(remaining, "Header name")).toBeFocused();
    await expect(field(remaining, "Header name")).toHaveAccessibleDescription(
      /^It is not a valid HTTP header name/,
    );
  }
  await field(remaining, "Header name").fill("Authorization");
  await press(remaining, "Test login");
  await expect(result(remaining)).toContainText("The login works.");

  await field(remaining, "Header value").fill(`Bearer ${tokenOf("alice")}`);
  await start(page);
  await expect(remaining).toContainText("It is the same user as an earlier one.");
});
