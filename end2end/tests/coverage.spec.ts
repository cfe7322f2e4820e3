// The coverage figure, reduced reach, expectations, and what must not look tested.

import { findingOf } from "../harness/api";
import {
  card,
  choose,
  field,
  fill,
  follow,
  press,
  scanStatus,
  start,
  title,
  visit,
} from "../harness/dashboard";
import { expect, signedIn as test } from "../harness/fixtures";
import { tokenOf } from "../harness/notes";
import { freePort, serve } from "../harness/targets";
import { expectUsableInEveryLook } from "../harness/usable";

const PAGES = ["news", "choir", "bells", "hall", "garden"];
const EDIT_FORM =
  "<form method=post action=/profile><input name=motto value='Ring on'>" +
  "<input type=hidden name=user_id value=7><button>Save</button></form>";

/** A site whose first page links to `state.linked` of its other pages, and whose `.env` is `state.env`. */
async function parish() {
  const state = { linked: PAGES.length, env: "" };
  const site = await serve((request, response) => {
    const name = request.url?.slice(1).split("?")[0] ?? "";
    const links = PAGES.slice(0, state.linked).map((page) => `<a href="/${page}?year=2030">More</a>`);
    const pages: Record<string, string> = {
      "": links.join("") + EDIT_FORM,
      ".env": state.env,
    };
    const body = PAGES.includes(name) ? `<p>All about the ${name}` : pages[name];
    response.writeHead(body ? 200 : 404, { "Content-Type": "text/html" }).end(body);
  });
  return { ...site, state };
}

test("a scan says how much it tested, and one that reaches far less is accepted in one step", async ({
  page,
  api,
}) => {
  const site = await parish();
  await visit(page, `/scans/${(await api.scan(site.url)).id}`);
  await expect(card(page, "Summary")).toContainText("5 of 7 inputs tested");
  await expect(card(page, "Coverage").getByRole("row").nth(1)).toContainText(
    /2.*change existing.*Writes set to “Create and edit”/,
  );
  await expect(card(page, "Coverage")).toContainText("Writes set to “Create and edit” would test it.");
  await expect(page.locator("main")).not.toContainText("writes: edit");

  site.state.linked = 1;
  await visit(page, `/scans/${(await api.scan(site.url)).id}`);
  await expect(scanStatus(page)).toHaveText("Incomplete");
  await expect(page.getByText(/Missing: GET \/bells/)).toBeVisible();
  await expectUsableInEveryLook(page);
  await press(page, "Accept as the new normal");
  await press(page, "Accept reach");
  await expect(page.getByText("Its reach has been accepted")).toBeVisible();
  await press(page, "Run again");
  await expect(scanStatus(page)).toHaveText("Completed");

  await visit(page, "/scans");
  await expect(page.locator("tbody tr")).toContainText([/1 of 3 inputs/, /1 of 3 inputs/, /5 of 7 inputs/]);
  await site.close();
});

test("a target's expectations are checked as they are saved, and its scans are held to them", async ({
  page,
}) => {
  const site = await parish();
  await visit(page, "/targets/new");
  await fill(page, { URL: site.url, "Page that shows the login": "/me" });
  await press(page, "Save target");
  await expect(field(page, "Text on that page")).toHaveAccessibleDescription(/Give the text/);
  await fill(page, {
    "Page that shows the login": "",
    "Paths that must be tested": "/hall\n/crypt",
    "Minimum share of inputs tested": "50",
  });
  await press(page, "Save target");
  await expect(page.locator(".facts")).toContainText("/hall, /crypt tested; 50% of inputs tested");

  await follow(page, "Scan");
  await start(page);
  await expect(scanStatus(page)).toHaveText("Incomplete");
  await expect(page.getByText("/crypt was not reached")).toBeVisible();
  await expect(page.getByRole("button", { name: "Accept as the new normal" })).toHaveCount(0);
  await site.close();
});

test("a first scan that could not connect is not shown as done, or as no risk", async ({ page, api }) => {
  await api.scan(`http://127.0.0.1:${await freePort()}/`);
  await visit(page, "/");
  await expect(card(page, "Get started").getByRole("listitem").first()).not.toContainText("Done");
  await expect(card(page, "Risk over time")).toContainText("No completed scan to score");
  await expect(card(page, "The latest scan did not complete")).toContainText(/Incomplete.*unreachable/);
  await expectUsableInEveryLook(page);
});

test("a finding that no retest can decide is closed with a reason", async ({ page, api }) => {
  const site = await parish();
  site.state.env = "DB_PASSWORD=hunter2hunter2\nAPP_KEY=abcdef\n";
  await visit(page, `/findings/${findingOf(await api.scan(site.url), /exposed-env/).id}`);
  site.state.env = "<p>We will be back shortly";
  await press(page, "Retest");
  await expect(page.getByText(/which is no refusal/)).toBeVisible();

  await visit(page, `/scans/${(await api.scan(site.url)).id}`);
  const stillOpen = card(page, "Still open on this target");
  await expect(stillOpen).toContainText(/Critical.*\/\.env.*which is no refusal/);
  await expectUsableInEveryLook(page);
  await stillOpen.getByRole("link").click();

  await page.getByLabel("New status").selectOption("Fixed");
  await press(page, "Apply");
  await expect(page.getByLabel("Reason")).toHaveAttribute("aria-invalid", "true");
  await page.getByLabel("Reason").fill("Moved out of the web root");
  await press(page, "Apply");
  await expect(card(page, "History")).toContainText("Moved out of the web root");
  await site.close();
});

test("a scan's other users are not dropped unasked when it is edited, or a playbook is run as someone else", async ({
  page,
  api,
  notes,
}) => {
  const users = {
    auth: { token: tokenOf("alice") },
    other_users: [{ token: tokenOf("bob") }],
  };
  const scan = await api.rest("/security/scans", {
    target: notes.url,
    ...users,
  });
  await api.outcome(scan.id);
  const playbook = await api.rest("/security/playbooks", {
    name: "Two",
    target: notes.url,
    ...users,
  });

  for (const [address, link] of [
    [`/scans/${scan.id}`, "Edit and run"],
    [`/playbooks/${playbook.id}`, "Run"],
  ] as const) {
    await visit(page, address);
    await follow(page, link);
    await choose(page, "Token");
    await fill(page, { "Bearer token": tokenOf("alice") });
    await start(page);
    await expect(page.getByText("Add the other users, or choose to scan without them.")).toBeVisible();
    await page.getByRole("checkbox", { name: /^Scan without the other users/ }).check();
    await start(page);
    await expect(title(page)).toHaveText(notes.url);
  }
});
