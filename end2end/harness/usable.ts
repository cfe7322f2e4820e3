// What every view has to pass: axe-core, no empty card, and fitting the window.

import { expect, type Page } from "@playwright/test";
import axe from "axe-core";

export const looks = [
  { colorScheme: "light", viewport: { width: 1360, height: 860 } },
  { colorScheme: "dark", viewport: { width: 360, height: 740 } },
] as const;

export async function expectUsable(page: Page): Promise<void> {
  await page.evaluate(axe.source);
  const { violations } = await page.evaluate<axe.AxeResults>("axe.run({ preload: false })");
  const found = violations.map(({ id, nodes }) => `${id}: ${nodes.map(({ html }) => html).join(" ")}`);
  expect.soft(found, page.url()).toEqual([]);
  const blank = page.locator(".card:visible:not(.skeleton), .card-body:visible").filter({ hasNotText: /\S/ });
  expect.soft(await blank.count(), `${page.url()} has an empty card`).toBe(0);
  const overflow = await page.evaluate(() => document.documentElement.scrollWidth - innerWidth);
  expect.soft(overflow, `${page.url()} scrolls sideways`).toBeLessThanOrEqual(0);
}

/** For a view that takes some steps to reach, and so is opened only once for all of its checks. */
export async function expectUsableInEveryLook(page: Page): Promise<void> {
  for (const { colorScheme, viewport } of looks.toReversed()) {
    await page.emulateMedia({ colorScheme, reducedMotion: "reduce" });
    await page.setViewportSize(viewport);
    await expectUsable(page);
  }
}
