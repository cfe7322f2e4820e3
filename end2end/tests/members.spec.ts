// Inviting, changing and removing members, their passwords, and the organisation's records.

import { readFile } from "node:fs/promises";

import type { Page } from "@playwright/test";

import { card, openSetting, press, submitSignIn, title, visit } from "../harness/dashboard";
import { expect, signedIn as test } from "../harness/fixtures";
import { ADMIN } from "../harness/parapet";

const MEMBER = { email: "qa@example.com", password: "a staple of their own" };

const linkShown = (page: Page, name: string) =>
  page.getByRole("figure", { name }).locator("code").innerText();

async function choosePassword(page: Page, password: string, again = password): Promise<void> {
  await page.getByLabel("Choose a password").fill(password);
  await page.getByLabel("The password, again").fill(again);
  await page.getByRole("button").click();
}

test("an invited member joins with the link, once", async ({ page, context, expectedComplaints }) => {
  expectedComplaints.push(/status of (404|422)/);
  await visit(page, "/settings/members");
  await page.getByLabel("E-mail").fill("qa");
  await page.getByRole("button", { name: "Create invitation" }).click();
  await expect(page.getByRole("form", { name: "Invite a member" })).toContainText(
    "Expected an e-mail address",
  );
  await page.getByLabel("E-mail").fill(MEMBER.email);
  await page.getByRole("radio", { name: "Analyst" }).check();
  await page.getByRole("button", { name: "Create invitation" }).click();
  const link = await linkShown(page, "Invitation link");
  await expect(card(page, "Open invitations")).toContainText(MEMBER.email);

  await context.clearCookies();
  const requested: string[] = [];
  page.on("request", (request) => requested.push(request.url()));
  await page.goto(link);
  await expect(page.getByText(/You are invited to .+ as qa@example.com/)).toBeVisible();
  await choosePassword(page, MEMBER.password, "a slip of the finger");
  await expect(page.getByRole("alert")).toHaveText("The two passwords differ.");
  await choosePassword(page, "short");
  await expect(page.getByRole("alert")).toContainText("The password must be 8 to 256");
  await choosePassword(page, MEMBER.password);
  await openSetting(page, "Members");
  await expect(page.getByRole("row", { name: MEMBER.email })).toContainText(/You.*Analyst/);
  await expect(page.getByRole("main")).toContainText("needs the admin role");
  await expect(page.getByRole("main").getByRole("button")).toHaveCount(0);
  expect(requested.join()).not.toContain(new URL(link).hash.slice(1));

  await page.goto(link);
  await expect(page.getByRole("alert")).toContainText("unknown, used or expired");
  await expect(page.getByLabel("Choose a password")).toBeHidden();
});

test("the menu follows the user's role without a reload", async ({ page, api }) => {
  const colleague = await api.addMember(MEMBER);
  const { me } = await colleague.graphql<{ me: { id: string } }>("{ me { id } }");
  const own = await api.graphql<{ me: { id: string } }>("{ me { id } }");
  const setRole = (id: string, role: string) =>
    `mutation { setMemberRole(id: "${id}", role: ${role}) { id } }`;
  await api.graphql(setRole(me.id, "ADMIN"));
  await visit(page, "/settings/members");
  const row = page.getByRole("row", { name: ADMIN.email });
  await row.getByRole("combobox").selectOption("Analyst");
  await row.getByRole("button", { name: "Save" }).click();
  await press(page, "Change role");
  const menu = page.getByRole("banner");
  await expect(menu).toContainText("Analyst ·");
  await expect(menu.getByRole("link", { name: "API scan" })).toBeVisible();

  await colleague.graphql(setRole(own.me.id, "VIEWER"));
  await menu.getByRole("link", { name: "Findings" }).click();
  await expect(menu).toContainText("Viewer ·");
  await expect(menu.getByRole("link", { name: "API scan" })).toHaveCount(0);
  await expect(menu.getByRole("link", { name: "Findings" })).toHaveAttribute("aria-current", "page");
});

test("an admin changes a role and removes a member, and the records show it", async ({ page, api }) => {
  const member = await api.addMember(MEMBER);
  await visit(page, "/settings/members");
  const own = page.getByRole("row", { name: ADMIN.email });
  await own.getByRole("combobox").selectOption("Viewer");
  await own.getByRole("button", { name: "Save" }).click();
  await press(page, "Change role");
  await expect(own).toContainText("An organisation needs an admin.");

  const row = page.getByRole("row", { name: MEMBER.email });
  await row.getByRole("combobox").selectOption("Analyst");
  await row.getByRole("button", { name: "Save" }).click();
  await expect(row).toContainText("Saved.");
  await expect(own).toContainText("Unsaved changes");
  await expect(row.getByRole("combobox")).toHaveValue("Analyst");
  expect(await member.graphql("{ me { role } }")).toEqual({ me: { role: "ANALYST" } });
  await row.getByRole("button", { name: "Remove" }).click();
  await page.getByRole("button", { name: "Remove member" }).click();
  await expect(row).toHaveCount(0);

  await openSetting(page, "Audit log");
  await page.getByRole("searchbox").fill("qa@ role");
  await press(page, "Filter");
  await expect(page.locator("tbody tr")).toHaveCount(1);
  await page.getByRole("link", { name: "Member role changed" }).click();
  await expect(page.locator("tbody tr")).toHaveText([/qa@example.com: viewer to analyst/]);
  await openSetting(page, "Plan and data");
  const download = page.waitForEvent("download");
  await page.getByRole("link", { name: "Download the export" }).click();
  const exported: unknown = JSON.parse(await readFile(await (await download).path(), "utf8"));
  expect(exported).toMatchObject({ users: [{ email: ADMIN.email }] });
});

test("a member resets their password by link, then changes it", async ({ page, api }) => {
  await api.addMember(MEMBER);
  await visit(page, "/settings/members");
  await page.getByRole("row", { name: MEMBER.email }).getByRole("button", { name: "Reset password" }).click();
  await page.getByRole("button", { name: "Make link" }).click();
  await page.goto(await linkShown(page, "Reset link"));
  await choosePassword(page, "the second password");
  await expect(page.getByRole("banner")).toContainText(MEMBER.email);

  await visit(page, "/settings/password");
  await page.getByLabel("Current password").fill(MEMBER.password);
  await page.getByLabel("New password", { exact: true }).fill("the third password");
  await page.getByLabel("New password, again").fill("the third password");
  await page.getByRole("button", { name: "Change password" }).click();
  await expect(page.getByRole("main")).toContainText("This is not your password.");
  await page.getByLabel("Current password").fill("the second password");
  await page.getByRole("button", { name: "Change password" }).click();
  await page.getByRole("link", { name: "Sign in again" }).click();
  await expect(title(page)).toHaveText("Sign in");
  await submitSignIn(page, { ...MEMBER, password: "the third password" });
  await expect(page.getByRole("banner")).toContainText(MEMBER.email);
});

test("a viewer is told why a page has no actions, also on a phone", async ({ page, api, parapet }) => {
  const scan = await api.scan(parapet.shop);
  await api.addMember(MEMBER);
  await expect(await page.request.post("/api/v1/auth/login", { data: MEMBER })).toBeOK();
  await page.setViewportSize({ width: 360, height: 740 });
  for (const address of ["/targets", "/scans", `/scans/${scan.id}`, "/playbooks/production", "/triggers"]) {
    await visit(page, address);
    await expect(page.locator(".page-header")).toContainText("An admin can make you an analyst.");
    await expect(page.locator(".page-header").getByRole("button")).toHaveCount(0);
  }
  await visit(page, "/findings");
  await expect(page.getByRole("link", { name: /Import|New finding/ })).toHaveCount(0);
  await visit(page, "/settings");
  await expect(page.getByRole("link", { name: /API keys|Audit log/ })).toHaveCount(0);
});

test("only those who may use them get the API scan and the link to the keys", async ({ page, api }) => {
  const apiScan = page.getByRole("navigation", { name: "Main" }).getByRole("link", { name: "API scan" });
  const keys = page.getByRole("link", { name: "API key", exact: true });
  await visit(page, "/triggers/ci-gate");
  await expect(apiScan).toBeVisible();
  await expect(keys).toBeVisible();
  await api.addMember(MEMBER);
  await expect(await page.request.post("/api/v1/auth/login", { data: MEMBER })).toBeOK();
  await visit(page, "/triggers/ci-gate");
  await expect(page.getByText("API key from an admin")).toBeVisible();
  await expect(apiScan).toHaveCount(0);
  await expect(keys).toHaveCount(0);
});

test("two roles that are changed together are both saved", async ({ page, api }) => {
  const other = { ...MEMBER, email: "lead@example.com" };
  const sessions = [await api.addMember(MEMBER, "ANALYST"), await api.addMember(other, "ADMIN")];
  await visit(page, "/settings/members");
  const [first, second] = [
    page.getByRole("row", { name: MEMBER.email }),
    page.getByRole("row", { name: other.email }),
  ];
  for (const row of [first, second]) await row.getByRole("combobox").selectOption("Viewer");
  const shown = await first.elementHandle();
  await press(first, "Save");
  await expect.poll(() => shown.evaluate((row) => row.isConnected)).toBe(false);
  await expect(first.getByRole("button", { name: "Save", exact: true })).toBeFocused();
  await press(second, "Save");
  await expect(page.getByRole("dialog")).toContainText(
    "invitations and reset links that they issued stop working",
  );
  await press(page, "Change role");
  await expect(second).toContainText("Saved.");
  for (const session of sessions)
    expect(await session.graphql("{ me { role } }")).toEqual({ me: { role: "VIEWER" } });
});
