// What holds for every page: readable without scripts, accessible, fitting a phone, and strictly served.

import { findingOf, type Api } from "../harness/api";
import { navigation, submitSignIn, title, visit, openSetting } from "../harness/dashboard";
import { expect, signedIn, test } from "../harness/fixtures";
import { ADMIN } from "../harness/parapet";
import { startProvider } from "../harness/provider";
import { HOSTILE, LONG_URL, hostileFinding, reportOf } from "../harness/results";
import { expectUsable, looks } from "../harness/usable";

/** The URL of each page, and something that it can only show once it has its data. */
async function everyPage(api: Api, shop: string): Promise<[string, string][]> {
  const scan = await api.scan(shop);
  const finding = findingOf(scan, /sql/);
  await api.graphql('mutation { createApiKey(input: {name: "Nightly build", scopes: [SCAN_RUN]}) { key } }');
  await api.graphql('mutation { createInvitation(input: {email: "qa@example.com", role: VIEWER}) { url } }');
  const { createTarget: target } = await api.graphql<{ createTarget: { id: string } }>(
    'mutation { createTarget(input: {url: "shop.test", tags: ["payments"], auth: {token: "t"}}) { id } }',
  );
  const provider = await startProvider(`${api.url}/api/v1/auth/sso/callback`);
  await api.graphql(`mutation { setSso(input: {issuer: "${provider.issuer}", clientId: "parapet", clientSecret: "s",
    allowedDomains: ["example.com"], groupRoles: [{group: "security", role: ANALYST}]}) { issuer } }`);
  await provider.stop();
  const playbook = await api.createPlaybook({
    name: "Nightly",
    target: shop,
    checks: [finding.check],
    exclude: ["/logout"],
    auth: { token: "t" },
    otherUsers: [{ token: "u" }],
    customChecks: [{ name: "Admin is open", path: "/admin", status: [403], remediation: "Close it." }],
  });
  const schedule = await api.createSchedule({
    playbookId: playbook,
    cron: "0 3 29 2 *",
    timeZone: "Asia/Tokyo",
  });
  const actions = [{ type: "tag", tags: ["triage"] }];
  const rule = await api.rest("/triggers", {
    name: "Mark them",
    event: "finding.new",
    condition: "finding.cwe == 0",
    actions,
  });
  // Each of its actions loads a menu of its own.
  const idle = await api.rest("/triggers", {
    name: "Hand over",
    event: "finding.new",
    enabled: false,
    actions: [
      { type: "assign", assignee: ADMIN.email },
      { type: "run_playbook", playbook },
    ],
  });
  const entered = await api.rest("/security/findings", { title: HOSTILE, severity: "low", url: LONG_URL });
  const preview = await api.upload(reportOf([hostileFinding()]));
  const application = await api.rest("/security/applications", {
    name: "Web shop",
    targets: [shop],
    repositories: ["acme/shop"],
  });
  await api.rest("/security/triage-rules", {
    url: "tests/",
    status: "false_positive",
    reason: "Test data",
    ends_at: new Date(Date.now() + 86_400_000),
  });
  await api.rest("/security/findings/import?repository=acme/shop", []);
  return [
    ["/applications", "Web shop"],
    ["/applications/new", "who gets new findings"],
    [`/applications/${application.id}`, "Last verdict"],
    [`/applications/${application.id}/edit`, "acme/shop"],
    ["/findings/rules", "Test data"],
    [`/findings/${entered.id}/edit`, "Save finding"],
    ["/", "https://shop.test/"],
    ["/targets", "payments"],
    ["/targets/new", "Further origins"],
    [`/targets/${target.id}`, "_parapet.shop.test"],
    [`/targets/${target.id}/edit`, "Unless the origin changes"],
    ["/scans", shop],
    ["/scans/new", "2 of 1000 scans"],
    [`/scans/${scan.id}`, finding.title],
    [`/scans/${scan.id}/journal?state=changed`, "No matching writes"],
    [`/scans/${scan.id}/changes?base=${scan.id}`, finding.title],
    [`/scans/${scan.id}/ledger?q=track`, "/track"],
    ["/schedules", "Asia/Tokyo"],
    ["/settings", "Audit log"],
    ["/api-scanner", "2 of 1000 scans"],
    ["/playbooks", "Asia/Tokyo"],
    ["/playbooks/new", "Custom checks"],
    ["/playbooks/import", "Credentials are added afterwards"],
    [`/playbooks/${playbook}`, "Admin is open"],
    [`/playbooks/${playbook}/edit`, "This playbook has 1 other user."],
    [`/playbooks/${playbook}/run`, "Run “Nightly”"],
    [`/schedules/${schedule}`, "28 Feb"],
    ["/findings", finding.title],
    ["/settings/triage", "Days to fix"],
    [`/findings/${finding.id}`, "curl "],
    ["/findings/new", "Only the title is required"],
    ["/findings/import", "twice adds nothing"],
    [`/findings/${entered.id}`, "entered it"],
    [`/scans/${preview}`, "A CI runner"],
    ["/asm", "No domains yet"],
    ["/asm/assets", "No assets here"],
    ["/asm/changes", "No changes"],
    ["/intelligence", "Its severity is critical"],
    ["/intelligence/correlations", "No correlations"],
    ["/intelligence/attack-chains", "Cheapest link to break"],
    ["/intelligence/components", "Search"],
    ["/reports", shop],
    ["/compliance", "PCI DSS"],
    ["/compliance/owasp-top-10", "Cannot be tested from outside"],
    ["/triggers", "Tag with triage"],
    ["/triggers/new", "Signing secret"],
    [`/triggers/${rule.id}`, "跨站脚本"],
    [`/triggers/${rule.id}/edit`, "Separated by commas"],
    [`/triggers/${idle.id}/edit`, "Choose a member"],
    ["/triggers/ci-gate", "preview of https://shop.test/"],
    ["/checks", "Server-side request forgery"],
    ["/settings/api-keys", "Nightly build"],
    ["/settings/members", "qa@example.com"],
    ["/settings/sso", "_parapet-sso.example.com"],
    ["/settings/plan", "of 1000 scans"],
    ["/settings/audit-log", "API key created"],
    ["/settings/password", "Current password"],
  ];
}

for (const look of looks) {
  test.describe(`${look.colorScheme}, ${String(look.viewport.width)} pixels wide`, () => {
    test.use(look);

    test("every page hydrates, fits and passes axe", async ({ page, parapet, api }) => {
      test.slow();
      for (const address of ["/join", "/reset-password"]) {
        await page.goto(address);
        await expect(page.getByRole("alert")).toContainText("This link is incomplete.");
        await expectUsable(page);
      }
      await page.goto("/api/v1/auth/sso/callback");
      await expect(page.getByRole("alert")).toContainText("You are not signed in");
      await expectUsable(page);
      await page.goto("/sign-in");
      await expect(page.getByRole("button", { name: "Sign in" })).toBeEnabled();
      await expectUsable(page);
      await submitSignIn(page);
      await expect(title(page)).toHaveText("Overview");
      for (const [address, content] of await everyPage(api, parapet.shop)) {
        await visit(page, address);
        await expect(page.getByRole("main")).toContainText(content);
        await expectUsable(page);
      }
    });
  });
}

signedIn.describe("without scripts", () => {
  signedIn.use({ javaScriptEnabled: false });

  signedIn("every page can be read", async ({ page, parapet, api }) => {
    signedIn.slow();
    for (const [address, content] of await everyPage(api, parapet.shop)) {
      await page.goto(address);
      await expect(page.getByRole("main")).toContainText(content);
    }
  });
});

signedIn("an unknown URL is a 404 with a link to another page", async ({ page, expectedComplaints }) => {
  expectedComplaints.push(/status of 404/);
  for (const address of ["/nowhere", "/scans/unknown", "/findings/0198c0de-0000-7000-8000-000000000000"]) {
    expect((await page.goto(address))?.status(), address).toBe(404);
    await expect(title(page)).toHaveText("Nothing here");
    await page.getByRole("link", { name: "Go to the overview" }).click();
    await expect(title(page)).toHaveText("Overview");
  }
});

signedIn(
  "a page that cannot load says so, and can try again",
  async ({ page, intercept, expectedComplaints }) => {
    expectedComplaints.push(/ERR_FAILED/);
    await visit(page, "/scans");
    let isDown = true;
    await intercept("**/graphql", (route) => (isDown ? route.abort() : route.continue()));
    await navigation(page, "Findings").click();
    await expect(page.getByRole("alert")).toContainText("Parapet cannot be reached");
    isDown = false;
    await page.getByRole("button", { name: "Try again" }).click();
    await expect(page.getByRole("heading", { name: "No open findings" })).toBeVisible();
  },
);

signedIn(
  "pages have a strict policy with a fresh nonce, and assets are cached for good",
  async ({ page }) => {
    const [first, second] = [await page.request.get("/scans"), await page.request.get("/scans")];
    const policy = first.headers()["content-security-policy"];
    expect(policy).toMatch(/^default-src 'none'; script-src 'self' 'nonce-/);
    expect(policy).not.toMatch(/'unsafe-/);
    expect(second.headers()["content-security-policy"]).not.toBe(policy);
    expect(first.headers()["cache-control"]).toBe("no-store");

    const wasm = /\/assets\/\w+\/\w+\.wasm/.exec(await first.text())?.[0] ?? "";
    const packed = await page.request.get(wasm, { headers: { "Accept-Encoding": "br" } });
    expect(packed.headers()).toMatchObject({ "content-encoding": "br", "content-type": "application/wasm" });
    expect(packed.headers()["cache-control"]).toContain("immutable");
    expect(Number(packed.headers()["content-length"])).toBeLessThan(1_000_000);
    expect((await page.request.get(wasm.replace(/assets\/\w+/, "assets/0123"))).status()).toBe(404);
  },
);

signedIn("the API reference renders from Parapet alone", async ({ page }) => {
  await visit(page, "/scans");
  await openSetting(page, "API reference");
  // A long list of operations is drawn as it is scrolled to.
  const unseen = new Set(["/api/v1/pentest/scan-stream", "/api/v1/webhook/scan"]);
  await expect(page.getByText("/api/v1/auth/login")).toBeVisible();
  await expect
    .poll(
      async () => {
        for (const path of unseen) if (await page.getByText(path).first().isVisible()) unseen.delete(path);
        await page.mouse.wheel(0, 600);
        return [...unseen];
      },
      { intervals: [100] },
    )
    .toEqual([]);
});
