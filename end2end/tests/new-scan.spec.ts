// The form that starts a scan.

import { Api } from "../harness/api";
import {
  card,
  choose,
  field,
  interactive,
  scanStatus,
  start,
  submitSignIn,
  title,
  visit,
} from "../harness/dashboard";
import { expect, signedIn, test } from "../harness/fixtures";
import { serve } from "../harness/targets";

signedIn(
  "a practice target is one click away, and the depth is the one chosen",
  async ({ page, parapet }) => {
    await visit(page, "/scans/new");
    await expect(page.getByText("0 of 1000 scans used today")).toBeVisible();
    await page.getByRole("button", { name: "Repaired twin" }).click();
    await choose(page, "Quick");
    await start(page);
    await expect(title(page)).toContainText(parapet.twin);
    await expect(page.getByText("Quick scan", { exact: true })).toBeVisible();
    await expect(scanStatus(page)).toHaveText("Completed");
  },
);

signedIn("an error stands at its field, and what was typed stays", async ({ page, parapet }) => {
  await visit(page, "/scans/new");
  await field(page, "Target").fill("ftp://127.0.0.1/");
  await choose(page, "Login form");
  await field(page, "Login page").fill("ftp://127.0.0.1/login");
  await field(page, "Username").fill("tester");
  await start(page);
  await expect(field(page, "Password")).toHaveAccessibleDescription("Enter the password.");

  await field(page, "Password").fill("a password for the target");
  await start(page);
  await expect(field(page, "Target")).toHaveAttribute("aria-invalid", "true");
  await expect(field(page, "Target")).toBeFocused();

  await field(page, "Target").fill(parapet.shop);
  await start(page);
  await expect(field(page, "Login page")).toHaveAttribute("aria-invalid", "true");
  await expect(field(page, "Login page")).toHaveAccessibleDescription(/^[A-Z].*http/);
  await expect(field(page, "Target")).not.toHaveAttribute("aria-invalid");
  await expect(field(page, "Password")).toHaveValue("a password for the target");
});

signedIn("only the chosen form of credentials reaches the target", async ({ page, valve }) => {
  valve.open();
  await visit(page, `/scans/new?depth=quick&target=${valve.url}`);
  await choose(page, "Token");
  await field(page, "Bearer token").fill("abandoned");
  await choose(page, "Header");
  await field(page, "Header name").fill("X-Team");
  await field(page, "Header value").fill("chosen-value");
  await start(page);
  await expect(card(page, "Coverage")).toBeVisible();
  expect(valve.seen.map(({ headers }) => headers["x-team"])).toContain("chosen-value");
  expect(valve.seen.filter(({ headers }) => headers.authorization)).toEqual([]);
});

signedIn("a token and a form login each reach the target", async ({ page }) => {
  const received: string[] = [];
  const site = await serve((request, response) => {
    received.push(request.headers.authorization ?? "");
    request.on("data", (body: Buffer) => received.push(body.toString()));
    const form =
      '<form method="post" action="/login"><input name="who"><input name="word" type="password"></form>';
    response.setHeader("Content-Type", "text/html").end(request.url === "/login" ? form : "<p>Home</p>");
  });
  await visit(page, `/scans/new?depth=quick&target=${site.url}`);
  await choose(page, "Token");
  await field(page, "Bearer token").fill("the-token");
  await start(page);
  await page.getByRole("link", { name: "Edit and run" }).click();
  expect(received).toContain("Bearer the-token");

  // Running it again must not quietly go without credentials.
  await start(page);
  await expect(page.getByText("The original signed in.")).toBeVisible();
  await choose(page, "Login form");
  await field(page, "Login page").fill(`${site.url}login`);
  await field(page, "Username").fill("tester");
  await field(page, "Password").fill("the-password");
  await start(page);
  await expect(card(page, "Coverage")).toBeVisible();
  expect(received).toContain("who=tester&word=the-password");

  await page.goBack();
  await expect(field(page, "Target")).toHaveValue(site.url);
  await page.getByRole("link", { name: "Scans" }).first().click();
  await expect(page.getByText("Quick scan, with credentials")).toHaveCount(2);
  await site.close();
});

signedIn("what is typed before the WebAssembly has loaded is kept", async ({ page, parapet, intercept }) => {
  let load: () => void = () => undefined;
  const allowed = new Promise<void>((resolve) => (load = resolve));
  await intercept("**/*.wasm", (route) => allowed.then(() => route.continue()));
  await page.goto("/scans/new", { waitUntil: "commit" });
  await field(page, "Target").fill(parapet.twin);
  await choose(page, "Quick");
  await expect(page.getByRole("button", { name: "Start scan" })).toBeDisabled();
  load();
  await start(page);
  await expect(title(page)).toContainText(parapet.twin);
  await expect(page.getByText("Quick scan", { exact: true })).toBeVisible();
});

test("a quota that is used up is explained", async ({ page, parapet }) => {
  const owner = { email: "owner@example.com", password: "another long passphrase" };
  parapet.createOrganisation("free", owner);
  const api = await Api.signIn(parapet.url, owner);
  for (let count = 0; count < 5; count++) await api.startScan(parapet.twin, "QUICK");
  await page.goto(`/scans/new?target=${encodeURIComponent(parapet.twin)}`);
  await submitSignIn(page, owner);
  await interactive(page);
  await expect(page.getByText("5 of 5 scans used today on the Free plan")).toBeVisible();
  await start(page);
  await expect(page.locator(".form-footer .problem")).toContainText(/quota|scans/i);
});
