// A session outlives its access token, and survives links from other sites, without a new sign-in.

import type { BrowserContext } from "@playwright/test";

import { interactive, navigation, noReload, title, visit } from "../harness/dashboard";
import { expect, signedIn as test } from "../harness/fixtures";
import { serve } from "../harness/targets";

/** The access cookie lasts as long as its token, so this is what the browser does after two hours. */
const expire = (context: BrowserContext) => context.clearCookies({ name: "svc_access" });

/** The statuses of the refreshes from now on. */
function refreshes(context: BrowserContext): number[] {
  const statuses: number[] = [];
  context.on("response", (response) => {
    if (response.url().endsWith("/auth/refresh")) statuses.push(response.status());
  });
  return statuses;
}

test("a deep link opens after the access token has expired", async ({ page, context }) => {
  const seen = refreshes(context);
  await expire(context);
  await visit(page, "/findings?severity=low#content");
  await expect(page).toHaveURL("/findings?severity=low#content");
  await expect(title(page)).toHaveText("Findings");
  expect(seen).toEqual([200]);
});

test("a link on another site opens without signing in or refreshing", async ({ page, context, parapet }) => {
  const seen = refreshes(context);
  const chat = await serve((_, response) => {
    response
      .setHeader("Content-Type", "text/html")
      .end(`<a href="${parapet.url}/settings/api-keys">Keys</a>`);
  });
  await page.goto(chat.url.replace("127.0.0.1", "localhost"));
  const passedThrough = page.waitForRequest(/\/resume\?/);
  await page.getByRole("link").click();
  await passedThrough;
  await expect(title(page)).toHaveText("API keys");
  expect(seen).toEqual([]);
  await chat.close();
});

test("two tabs that wake together share one refresh", async ({ page, context, intercept }) => {
  const tabs = [page, await context.newPage()];
  const seen = refreshes(context);
  // The first refresh is held until the other tab is queueing for the lock.
  await intercept("**/auth/refresh", async (route) => {
    const tab = route.request().frame();
    await expect
      .poll(() => tab.evaluate(async () => (await navigator.locks.query()).pending?.length))
      .toBe(1);
    await route.continue();
  });
  await expire(context);
  await Promise.all(tabs.map((tab) => visit(tab, "/scans")));
  for (const tab of tabs) await expect(title(tab)).toHaveText("Scans");
  expect(seen).toEqual([200]);
});

test("a call that finds the token expired refreshes and is repeated", async ({ page, context }) => {
  await visit(page, "/settings/api-keys");
  const stayed = noReload(page);
  const seen = refreshes(context);
  await page.getByLabel("Name").fill("Nightly");
  await expire(context);
  await page.getByRole("button", { name: "Create key" }).click();
  await expect(page.getByRole("row", { name: /Nightly/ })).toHaveCount(1);
  expect(seen).toEqual([200]);
  stayed();
});

test("a session that has ended leads to the sign-in page, with the way back", async ({ page, context }) => {
  await visit(page, "/scans");
  await context.clearCookies();
  await navigation(page, "Findings").click();
  await expect(page).toHaveURL("/sign-in?next=%2Ffindings");
});

test("an outage during a refresh is not taken for being signed out", async ({
  page,
  context,
  intercept,
  expectedComplaints,
}) => {
  expectedComplaints.push(/status of 503/);
  await expire(context);
  await intercept("**/auth/refresh", (route) => route.fulfill({ status: 503 }), { times: 1 });
  await page.goto("/findings");
  await expect(page.getByText("You have not been signed out")).toBeVisible();
  await page.getByRole("link", { name: "Try again" }).click();
  await interactive(page);
  await expect(page).toHaveURL("/findings");
});
