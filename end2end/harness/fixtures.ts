// What every test is given: its own server, and a check for errors in the browser.

import { test as base, expect, type BrowserContext } from "@playwright/test";

import { Api } from "./api";
import { INSECURE_HOST } from "./chromium";
import { startNotes, type Notes } from "./notes";
import { ADMIN, startParapet, type Parapet } from "./parapet";
import { valveBefore, type Valve } from "./targets";

export type Intercept = BrowserContext["route"];

interface Fixtures {
  /** Environment variables for the server. */
  settings: Record<string, string>;
  parapet: Parapet;
  /** A session of the admin's, apart from the browser's. */
  api: Api;
  /** The practice shop, behind a proxy that can hold requests back. */
  valve: Valve;
  /** A small API with a description. */
  notes: Notes;
  /** Handles the browser's matching requests, starting with the very next one. */
  intercept: Intercept;
  /** The console messages that a test provokes on purpose. Any other fails it. */
  expectedComplaints: RegExp[];
}

export const test = base.extend<Fixtures>({
  settings: [{}, { option: true }],

  parapet: async ({ settings }, use, info) => {
    const parapet = await startParapet(settings);
    await use(parapet);
    await parapet.stop();
    if (info.status !== info.expectedStatus) await info.attach("server log", { body: parapet.log() });
    expect(parapet.log()).not.toContain("panicked");
  },

  baseURL: async ({ parapet }, use) => {
    await use(parapet.url);
  },

  api: async ({ parapet }, use) => {
    await use(await Api.signIn(parapet.url));
  },

  valve: async ({ parapet }, use) => {
    const valve = await valveBefore(parapet.shop);
    await use(valve);
    await valve.close();
  },

  // eslint-disable-next-line no-empty-pattern -- Playwright reads a fixture's needs from this pattern
  notes: async ({}, use) => {
    const notes = await startNotes();
    await use(notes);
    await notes.close();
  },

  // A loaded page can still send requests directly for a moment after its first route is added. This route matches
  // nothing, but turns interception on before any page loads.
  intercept: async ({ context }, use) => {
    await context.route("unused:", (route) => route.fallback());
    await use(context.route.bind(context));
  },

  // The browser logs every 401, and a 401 is how a page learns that it has to refresh or sign in.
  // eslint-disable-next-line no-empty-pattern -- Playwright reads a fixture's needs from this pattern
  expectedComplaints: async ({}, use) => {
    await use([/status of 401/]);
  },

  context: async ({ context, expectedComplaints }, use) => {
    const complaints = watch(context);
    await use(context);
    expect(complaints.filter((text) => !expectedComplaints.some((expected) => expected.test(text)))).toEqual(
      [],
    );
  },
});

/** Collects console errors (CSP violations and panics among them), alerts and requests to the outside. */
function watch(context: BrowserContext): string[] {
  const complaints: string[] = [];
  context.on("console", (message) => {
    if (["error", "warning"].includes(message.type()))
      complaints.push(`${message.text()} ${message.location().url}`);
  });
  context.on("weberror", (error) => complaints.push(`uncaught: ${error.error().message}`));
  context.on("dialog", (dialog) => {
    complaints.push(`dialog: ${dialog.message()}`);
    void dialog.dismiss();
  });
  context.on("request", (request) => {
    const { protocol, hostname } = new URL(request.url());
    const local = ["127.0.0.1", "localhost", INSECURE_HOST].includes(hostname);
    if (protocol.startsWith("http") && !local) complaints.push(`outside request: ${request.url()}`);
  });
  return complaints;
}

/** For tests that begin signed in as the admin. */
export const signedIn = test.extend({
  page: async ({ page }, use) => {
    await expect(await page.request.post("/api/v1/auth/login", { data: ADMIN })).toBeOK();
    await use(page);
  },
});

export { expect };
