// Single sign-on in the browser, against `oidc-provider`.

import type { Page } from "@playwright/test";

import type { Api } from "../harness/api";
import { card, interactive, submitSignIn, title, visit } from "../harness/dashboard";
import { expect, test as base } from "../harness/fixtures";
import { ADMIN } from "../harness/parapet";
import { CLIENT, startProvider, type IdentityProvider } from "../harness/provider";

const test = base.extend<{ provider: IdentityProvider }>({
  provider: async ({ parapet }, use) => {
    const provider = await startProvider(`${parapet.url}/api/v1/auth/sso/callback`);
    await use(provider);
    await provider.stop();
  },
});

async function setUp(api: Api, { issuer }: IdentityProvider): Promise<void> {
  const client = { clientId: CLIENT.id, clientSecret: CLIENT.secret };
  const input = { issuer, ...client, allowedDomains: ["example.com"], defaultRole: "VIEWER" };
  await api.graphql("mutation($input: SsoInput!) { setSso(input: $input) { issuer } }", { input });
}

async function start(page: Page, whose: string): Promise<void> {
  await page.getByLabel("Work e-mail or organisation number").fill(whose);
  await page.getByRole("button", { name: "Continue" }).click();
}

async function atProvider(page: Page, account: string, answer = "Allow"): Promise<void> {
  await page.getByLabel("Account", { exact: true }).fill(account);
  await page.getByRole("button", { name: answer }).click();
}

test("an admin sets it up, and a colleague arrives with their group's role", async ({ page, provider }) => {
  await page.goto("/settings/sso");
  await submitSignIn(page);
  await interactive(page);
  await expect(card(page, "At your provider")).toContainText("/api/v1/auth/sso/callback");
  await page.getByLabel("Issuer").fill(`${provider.issuer}/elsewhere`);
  await page.getByLabel("Allowed e-mail domains").fill("@Example.com, example.org");
  await page.getByLabel("Client ID").fill(CLIENT.id);
  await page.getByLabel("Client secret").fill(CLIENT.secret);
  await page.getByRole("button", { name: "Add a group" }).click();
  await page.getByLabel("Name of group 1").fill("security");
  await page.getByLabel("Role of group 1").selectOption("Analyst");
  await page.getByRole("button", { name: "Save" }).click();
  await expect(page.getByLabel("Issuer")).toHaveAccessibleDescription(/returned 404/);
  await page.getByLabel("Issuer").fill(`${provider.issuer}/.well-known/openid-configuration`);
  await page.getByRole("button", { name: "Save" }).click();
  await expect(card(page, "Finding your provider")).toContainText("_parapet-sso.example.org");
  await expect(page.getByText("Saved.")).toBeVisible();
  await expect(page.getByLabel("Client secret")).toHaveValue("");
  await expect(page.getByLabel("Name of group 1")).toHaveValue("security");

  provider.groups.set("qa", ["staff", "security"]);
  for (const round of ["with the first key", "with the next"]) {
    await page.context().clearCookies();
    await page.goto("/findings?severity=high");
    await page.getByRole("link", { name: "Sign in with SSO" }).click();
    await start(page, " 1 ");
    await atProvider(page, "qa");
    await expect(page, round).toHaveURL("/findings?severity=high");
    await expect(page.locator(".identity")).toContainText(/qa@example.com\s*Analyst/);
    provider.rotateKey();
  }
  await visit(page, "/settings/sso");
  await expect(card(page, "Your account")).toContainText("Connected as qa@example.com");
  await expect(page.getByText("Setting up single sign-on needs the admin role.")).toBeVisible();
});

test("once it is required, a password only leads to the provider", async ({
  page,
  api,
  provider,
  expectedComplaints,
}) => {
  expectedComplaints.push(/status of 403/);
  await setUp(api, provider);
  const member = { email: "dev@example.com", password: "a password of long standing" };
  const { createInvitation } = await api.graphql<{ createInvitation: { url: string } }>(
    'mutation { createInvitation(input: {email: "dev@example.com", role: ANALYST}) { url } }',
  );
  const data = { token: createInvitation.url, password: member.password };
  await expect(await page.request.post("/api/v1/auth/invitations/accept", { data })).toBeOK();
  await expect(await page.request.post("/api/v1/auth/login", { data: ADMIN })).toBeOK();

  await visit(page, "/settings/sso");
  await page.getByLabel("Require single sign-on").check();
  await page.getByRole("button", { name: "Save" }).click();
  await expect(page.getByText("sign in through the provider yourself first")).toBeVisible();
  await page.getByRole("button", { name: "Connect" }).click();
  await atProvider(page, "boss");
  await expect(card(page, "Your account")).toContainText("Connected as boss@example.com");
  await interactive(page);
  await page.getByLabel("Require single sign-on").check();
  await page.getByRole("button", { name: "Save" }).click();
  await expect(page.getByText("Saved.")).toBeVisible();

  await page.getByLabel("Client secret").fill("mistyped");
  await page.getByRole("button", { name: "Save" }).click();
  await expect(card(page, "Pending change")).toContainText("new secret");

  await page.context().clearCookies();
  await page.goto("/sign-in");
  await submitSignIn(page, member);
  await atProvider(page, "dev");
  await expect(page.locator(".identity")).toContainText(/dev@example.com\s*Analyst/);
});

test("each failure ends on a page that names it", async ({ page, api, provider, expectedComplaints }) => {
  expectedComplaints.push(/status of (404|409|503)/);
  await setUp(api, provider);
  const problem = page.getByRole("alert");
  await page.goto("/sign-in/sso");
  await start(page, "qa@example.com");
  await expect(problem).toContainText("No organisation has proven example.com");
  await start(page, "1");
  await atProvider(page, "qa", "Deny");
  await expect(problem).toContainText("access_denied");
  await start(page, "1");
  await atProvider(page, "admin");
  await expect(problem).toContainText(`${ADMIN.email} already has an account`);
  await page.reload();
  await expect(problem).toContainText("was used already");
  await provider.stop();
  await start(page, "1");
  await expect(problem).toContainText("The identity provider is unavailable.");
  await page.goto("/scans");
  await expect(title(page)).toHaveText("Sign in");
});

test("it can be removed again", async ({ page, api, provider }) => {
  await setUp(api, provider);
  await expect(await page.request.post("/api/v1/auth/login", { data: ADMIN })).toBeOK();
  await visit(page, "/settings/sso");
  await page.getByRole("button", { name: "Remove single sign-on" }).click();
  await page.getByRole("dialog").getByRole("button", { name: "Remove" }).click();
  await expect(card(page, "Finding your provider")).toHaveCount(0);
  await expect(page.getByLabel("Issuer")).toHaveValue("");
});

test("a smaller plan is told which one it needs", async ({ page, parapet }) => {
  const admin = { email: "second@example.com", password: ADMIN.password };
  parapet.createOrganisation("pro", admin);
  await page.goto("/settings/sso");
  await submitSignIn(page, admin);
  await expect(page.getByRole("main")).toContainText("Single sign-on needs the enterprise plan.");
});

test("once it is required, an invitation leads to the provider", async ({ page, api, provider }) => {
  await setUp(api, provider);
  await expect(await page.request.post("/api/v1/auth/login", { data: ADMIN })).toBeOK();
  await visit(page, "/settings/sso");
  await page.getByRole("button", { name: "Connect" }).click();
  await atProvider(page, "boss");
  await expect(card(page, "Your account")).toContainText("Connected as");
  await interactive(page);
  await page.getByLabel("Require single sign-on").check();
  await page.getByRole("button", { name: "Save" }).click();
  await expect(page.getByText("Saved.")).toBeVisible();
  await visit(page, "/settings/members");
  await page.getByLabel("E-mail").fill("dev@example.com");
  await page.getByRole("button", { name: "Create invitation" }).click();
  const link = await page.getByRole("figure", { name: "Invitation link" }).locator("code").innerText();

  await page.context().clearCookies();
  await page.goto(link);
  await page.getByRole("button", { name: "Continue with single sign-on" }).click();
  await atProvider(page, "dev");
  await expect(page.locator(".identity")).toContainText("dev@example.com");
  await visit(page, "/settings");
  await expect(card(page, "Signing in").getByRole("link")).toHaveText([/Single sign-on/]);
  await visit(page, "/settings/password");
  await expect(page.getByRole("heading", { name: "Your account has no password" })).toBeVisible();
});
