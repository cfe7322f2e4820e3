// The steps and parts of the dashboard that many tests use.

import { expect, type Locator, type Page } from "@playwright/test";

import type { Intercept } from "./fixtures";
import { ADMIN, type Account } from "./parapet";

/** Waits until the WebAssembly has taken the page over. */
export async function interactive(page: Page): Promise<void> {
  await expect(page.locator("[data-interactive]")).toBeAttached();
}

export async function visit(page: Page, url: string): Promise<void> {
  await page.goto(url);
  await interactive(page);
}

export async function submitSignIn(page: Page, account: Account = ADMIN): Promise<void> {
  await page.getByLabel("E-mail").fill(account.email);
  await page.getByLabel("Password").fill(account.password);
  await page.getByRole("button", { name: "Sign in" }).click();
}

/** Returns a check that the page has not been loaded again since. */
export function noReload(page: Page): () => void {
  let loads = 0;
  page.on("request", (request) => (loads += Number(request.isNavigationRequest())));
  return () => {
    expect(loads, "page loads").toBe(0);
  };
}

export const title = (page: Page): Locator => page.getByRole("heading", { level: 1 });
export const card = (page: Page, name: string): Locator => page.getByRole("region", { name, exact: true });
export const scanStatus = (page: Page): Locator => page.getByRole("status", { name: "Scan status" });
export const connection = (page: Page): Locator => page.getByRole("status", { name: "Connection" });
export const findingRows = (page: Page): Locator => page.locator(".findings tbody tr");
export const navigation = (page: Page, name: string): Locator =>
  page.getByRole("navigation", { name: "Main" }).getByRole("link", { name });

/** A page, or a part of one. */
type Scope = Page | Locator;

export const field = (scope: Scope, label: string): Locator =>
  scope.getByRole("textbox", { name: label, exact: true });
export const group = (scope: Scope, name: string): Locator => scope.getByRole("group", { name, exact: true });
export const choose = (scope: Scope, name: string): Promise<void> =>
  scope.getByRole("radio", { name: new RegExp(`^${name}`) }).check();
export const press = (scope: Scope, name: string): Promise<void> =>
  scope.getByRole("button", { name, exact: true }).click();
export const follow = (scope: Scope, name: string): Promise<void> =>
  scope.getByRole("link", { name, exact: true }).click();
export const start = (page: Page): Promise<void> => press(page, "Start scan");

/** Types into several fields, by their labels. */
export async function fill(scope: Scope, values: Record<string, string>): Promise<void> {
  for (const [label, value] of Object.entries(values)) await field(scope, label).fill(value);
}

export const fact = (page: Page, term: string): Locator =>
  page.locator(".facts > div", { has: page.getByText(term, { exact: true }) }).locator("dd");

export async function openSetting(page: Page, name: string): Promise<void> {
  await navigation(page, "Settings").click();
  await follow(page.getByRole("main"), name);
}

/** Holds the next change to findings until `meanwhile` is done. It is aborted if that returns `"abort"`. */
export async function beforeNextChange(
  intercept: Intercept,
  meanwhile: () => Promise<unknown>,
): Promise<void> {
  let isDone = false;
  await intercept("**/graphql", async (route) => {
    if (isDone || !route.request().postData()?.includes("changeFindings")) return route.fallback();
    isDone = true;
    return (await meanwhile()) === "abort" ? route.abort() : route.continue();
  });
}
