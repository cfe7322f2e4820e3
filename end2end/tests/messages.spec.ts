// A form shows all that is wrong with it at once, at its fields and in its own words.

import type { Locator } from "@playwright/test";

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
  await expect(field(page, "Requests a second")).toHaveAccessibleDescription(/^Must be from 1 to \d+/);
  await expect(field(page, "Time budget in minutes")).toHaveAccessibleDescription(/^Enter a whole number/);

  await fill(page, { "Requests a second": "", "Time budget in minutes": "" });
  await choose(page, "No writes");
  await page.getByLabel("Allow destructive requests").check();
  await press(page, "Save playbook");
  await expect(page.getByText("contradicts “Allow destructive requests”")).toBeVisible();
});

const MIXED_ERRORS: {
  path: string;
  button: string;
  typed: Record<string, string>;
  errors: Record<string, RegExp>;
}[] = [
  {
    path: "/playbooks/new",
    button: "Save playbook",
    typed: { Target: "ftp://nope", "Time budget in minutes": "99999" },
    errors: {
      Name: /^Give the playbook a name/,
      Target: /http/,
      "Time budget in minutes": /^Must be from 1 to 1440/,
    },
  },
  {
    path: "/findings/rules",
    button: "Add rule",
    typed: { CWE: "79", Until: "2001-01-01" },
    errors: { Until: /^Must lie in the future/, Reason: /^Say why/ },
  },
  {
    path: "/findings/rules",
    button: "Add rule",
    typed: { CWE: "abc", Until: "2100-01-01", Reason: "Known" },
    errors: { CWE: /^Enter a whole number/, Until: /^Must lie within ten years/ },
  },
  {
    path: "/settings/triage",
    button: "Save",
    typed: { Critical: "0", High: "abc", Medium: "9999" },
    errors: { Critical: /^Must be from 1 to/, High: /^Enter a whole number/, Medium: /^Must be from 1 to/ },
  },
];

for (const { path, button, typed, errors } of MIXED_ERRORS) {
  test(`${path} shows the errors in ${Object.keys(errors).join(", ")} together`, async ({ page }) => {
    await visit(page, path);
    await fill(page, typed);
    await press(page, button);
    for (const [label, message] of Object.entries(errors)) {
      await expect(field(page, label)).toHaveAccessibleDescription(message);
    }
    const invalid = page.locator("[aria-invalid=true]");
    await expect(invalid).toHaveCount(Object.keys(errors).length);
    await expect(invalid.first()).toBeFocused();
  });
}

test("a form is not saved when only the browser finds an error", async ({ page, api }) => {
  const before = await api.rest("/security/playbooks");
  await visit(page, "/playbooks/new");
  await fill(page, { Name: "Ours", "Time budget in minutes": "soon" });
  await press(page, "Save playbook");
  await expect(field(page, "Time budget in minutes")).toHaveAccessibleDescription(/^Enter a whole number/);
  expect(await api.rest("/security/playbooks")).toEqual(before);
});

test("correcting a finding shows its errors at their fields", async ({ page, api }) => {
  await visit(page, `${await api.enter("Open redirect")}/edit`);
  await fill(page, { Title: "", Method: "B A D" });
  await field(page, "Method").press("Enter");
  await expect(field(page, "Title")).toHaveAccessibleDescription(/^Give the finding a title/);
  await expect(field(page, "Method")).toHaveAccessibleDescription(/^Expected an HTTP method/);
  await expect(page.locator("form .problem")).toBeEmpty();
});

test("a menu and a name that is taken show their errors too", async ({ page, api }) => {
  await visit(page, "/triggers/new");
  await page.getByLabel("Kind").selectOption("assign");
  await field(page, "Name").press("Enter");
  await expect(page.getByRole("combobox", { name: "Assignee" })).toHaveAccessibleDescription(
    "This is required.",
  );
  const borderOf = (control: Locator) => control.evaluate((it) => getComputedStyle(it).borderColor);
  expect(await borderOf(page.getByRole("combobox", { name: "Assignee" }))).toBe(
    await borderOf(page.locator("input[aria-invalid=true]").first()),
  );

  await api.graphql('mutation { createApplication(input: {name: "Shop"}) { id } }');
  await visit(page, "/applications/new");
  await fill(page, { Name: "Shop" });
  await field(page, "Name").press("Enter");
  await expect(field(page, "Name")).toHaveAccessibleDescription(/^There is already an application/);
});

test("an error about the credentials as a whole is at the sign-in method", async ({ page, api }) => {
  await api.graphql(
    'mutation { createTarget(input: {url: "http://127.0.0.1:9/app", auth: {token: "t"}}) { id } }',
  );
  await visit(page, "/api-scanner?target=http://127.0.0.1:9/");
  await choose(page, "Paste");
  await fill(page, { "Description text": '{"openapi": "3.1.0", "paths": {"/pets": {"get": {}}}}' });
  await press(page, "Start scan");
  const section = page.getByRole("group", { name: "Signing in to the target" });
  await expect(section).toBeFocused();
  await expect(section).toContainText("Credentials are saved for");
});

test("a URL that is taken and each bad line of a list are shown together", async ({ page, api }) => {
  await api.graphql('mutation { createTarget(input: {url: "https://shop.test/"}) { id } }');
  await visit(page, "/targets/new");
  await fill(page, {
    URL: "https://shop.test",
    "Further origins": "ftp://x, https://a.test, https://b.test/v1",
  });
  await press(page, "Save target");
  await expect(field(page, "URL")).toHaveAccessibleDescription(/^https:\/\/shop\.test\/ is already/);
  await expect(field(page, "Further origins")).toHaveAccessibleDescription(
    /^Entry 1: .* Entry 3: an origin has no path/,
  );
});

test("a missing description is reported once, at the chosen source", async ({ page }) => {
  await visit(page, "/api-scanner?target=ftp://x");
  await press(page, "Start scan");
  await expect(field(page, "Description URL")).toHaveAccessibleDescription(/^Enter the description's URL/);
  await expect(page.locator("[aria-invalid=true]")).toHaveCount(2);
  await expect(page.locator("form .problem:not(:empty)")).toHaveCount(0);
});
