// Signing in and out.

import { INSECURE_HOST } from "../harness/chromium";
import { interactive, submitSignIn, title } from "../harness/dashboard";
import { expect, signedIn, test } from "../harness/fixtures";
import { ADMIN } from "../harness/parapet";

test("a stranger signs in and arrives where the link pointed", async ({ page }) => {
  await page.goto("/findings?severity=high");
  await expect(title(page)).toHaveText("Sign in");
  await submitSignIn(page);
  await expect(page).toHaveURL("/findings?severity=high");
  await expect(page.getByRole("banner").getByText(ADMIN.email)).toBeVisible();
  await interactive(page);
  const readable = await page.evaluate(() => [document.cookie, localStorage.length, sessionStorage.length]);
  expect(readable, "what scripts can see of the session").toEqual(["", 0, 0]);
});

test("a wrong password is refused in place, and the right one then works", async ({ page }) => {
  await page.goto("/sign-in");
  await submitSignIn(page, { ...ADMIN, password: "not the password" });
  await expect(page.getByLabel("Password")).toHaveAccessibleDescription(/password/i);
  await expect(page.getByLabel("E-mail")).toHaveValue(ADMIN.email);
  await expect(page).toHaveURL("/sign-in");
  await submitSignIn(page);
  await expect(title(page)).toHaveText("Overview");
});

test("too many attempts are answered with how long to wait", async ({ page, expectedComplaints }) => {
  expectedComplaints.push(/status of 429/);
  const wrong = { ...ADMIN, password: "not the password" };
  let status = 401;
  while (status === 401) status = (await page.request.post("/api/v1/auth/login", { data: wrong })).status();
  await page.goto("/sign-in");
  await submitSignIn(page, wrong);
  await expect(page.getByLabel("Password")).toHaveAccessibleDescription(/Try again in \d+ seconds?/);
});

for (const next of ["//other.test/", "https://other.test/", "/\\other.test", "javascript:alert(1)"]) {
  test(`signing in does not go on to ${next}`, async ({ page }) => {
    await page.goto(`/resume?next=${encodeURIComponent(next)}`);
    await submitSignIn(page);
    await expect(page).toHaveURL("/");
  });
}

signedIn("signing out ends the session on the server, not only in the browser", async ({ page, context }) => {
  await page.goto("/scans");
  await interactive(page);
  const cookies = await context.cookies();
  await page.getByRole("button", { name: "Sign out" }).click();
  await expect(title(page)).toHaveText("Sign in");
  expect(await context.cookies()).toEqual([]);

  await context.addCookies(cookies);
  await page.goto("/scans");
  await expect(title(page)).toHaveText("Sign in");
});

test.describe("without scripts", () => {
  test.use({ javaScriptEnabled: false });

  test("the form cannot put a password in a URL", async ({ page }) => {
    await page.goto("/sign-in");
    await page.getByLabel("E-mail").fill(ADMIN.email);
    await page.getByLabel("Password").fill(ADMIN.password);
    await page.getByLabel("Password").press("Enter");
    await expect(page.locator("form")).toHaveAttribute("method", "post");
    await expect(page.getByRole("button", { name: "Sign in" })).toBeDisabled();
    await expect(page).toHaveURL("/sign-in");
  });
});

test.describe("with Secure cookies", () => {
  test.use({
    settings: { PARAPET_ENV: "staging", SECRET_KEY: "a secret key of more than thirty-two bytes" },
  });

  test("plain HTTP is explained before a password is sent", async ({ page, parapet }) => {
    await page.goto(parapet.url.replace("127.0.0.1", INSECURE_HOST));
    await expect(page.getByText("Signing in needs HTTPS")).toBeVisible();
    await expect(page.getByRole("button", { name: "Sign in" })).toBeDisabled();
  });

  test("an address that the browser trusts still signs in", async ({ page }) => {
    await page.goto("/sign-in");
    await expect(page.getByRole("button", { name: "Sign in" })).toBeEnabled();
    await expect(page.getByText("Signing in needs HTTPS")).toBeHidden();
    await submitSignIn(page);
    await expect(title(page)).toHaveText("Overview");
  });
});
