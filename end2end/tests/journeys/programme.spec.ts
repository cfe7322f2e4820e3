// A security team's month: applications, two teams, other tools' files, a ticket and the report.

import { readFile } from "node:fs/promises";

import type { Page } from "@playwright/test";

import type { Api } from "../../harness/api";
import {
  card,
  field,
  fill,
  findingRows,
  follow,
  navigation,
  press,
  title,
  visit,
} from "../../harness/dashboard";
import { expect, signedIn as test } from "../../harness/fixtures";
import { ADMIN } from "../../harness/parapet";
import { serve } from "../../harness/targets";

function sarif(tool: string, files: string[]): object {
  const results = files.map((uri) => ({
    ruleId: "sqli",
    level: "error",
    message: { text: `Query built in ${uri}` },
    locations: [{ physicalLocation: { artifactLocation: { uri }, region: { startLine: 7 } } }],
  }));
  const driver = { name: tool, rules: [{ id: "sqli", properties: { tags: ["CWE-89"] } }] };
  return { version: "2.1.0", runs: [{ tool: { driver }, results }] };
}

async function chooseFile(page: Page, file: object): Promise<void> {
  const buffer = Buffer.from(JSON.stringify(file));
  await page.getByLabel("File").setInputFiles({ name: "results.sarif", mimeType: "text/plain", buffer });
}

/** A stand-in for GitHub with one issue. */
async function startTracker() {
  const issue = { html_url: "https://github.test/acme/shop/issues/7", state: "open" };
  const github = await serve((request, response) => {
    if (request.method === "PATCH") issue.state = "closed";
    response.end(JSON.stringify(request.url?.includes("?") ? [] : issue));
  });
  return { issue, github };
}

test("from the first import to a closed ticket and the month's report", async ({ page, parapet, api }) => {
  const { issue, github } = await startTracker();
  await visit(page, "/applications");
  for (const [Name, Targets] of [
    ["Blog", parapet.twin],
    ["Shop", parapet.shop],
  ] as const) {
    await navigation(page, "Applications").click();
    await follow(page, "New application");
    await fill(page, { Name, Targets });
    await page.getByLabel("Owner").selectOption(ADMIN.email);
    await press(page, "Save application");
    await expect(title(page)).toHaveText(Name);
  }
  const shop = page.url();
  await api.scan(parapet.twin);
  const actions = [{ type: "github", url: github.url, repository: "acme/shop", token: "t" }];
  await api.rest("/triggers", {
    name: "Tickets",
    application: "Shop",
    event: "finding.new",
    condition: "finding.url == 'db.py:7'",
    actions,
  });

  await follow(page, "Import");
  await chooseFile(page, sarif("Lint", ["db.py", "tests/a.py"]));
  await press(page, "Preview");
  await expect(page.getByText("2 findings to add")).toBeVisible();
  await press(page, "Import");
  await expect(page.getByText("2 findings added")).toBeVisible();
  await chooseFile(page, sarif("Flow", ["db.py", "wrong.py"]));
  await press(page, "Import");
  await expect(page.getByText("Found by another tool too: 1.")).toBeVisible();
  await press(card(page, "Earlier imports").getByRole("row", { name: "flow" }), "Undo");
  await press(page, "Undo import");
  await expect(card(page, "Earlier imports")).toContainText("Undone");

  await visit(page, "/findings/rules");
  const Until = new Date(Date.now() + 30 * 86_400_000).toISOString().slice(0, 10);
  await fill(page, { "URL or path starts with": "tests/", Until, Reason: "Test code" });
  await press(page, "Add rule");
  await expect(page.getByRole("row", { name: "Test code" })).toContainText("1 finding");
  await expect(field(page, "Reason")).toBeEmpty();

  await visit(page, shop);
  await page.getByRole("link", { name: /^Open/ }).click();
  await expect(findingRows(page)).toHaveText([new RegExp(`db.py.*${ADMIN.email}`)]);
  await findingRows(page).getByRole("link").click();
  await expect(title(page)).toHaveText("Query built in db.py");
  const finding = page.url();
  const tickets = async () =>
    (await api.rest<{ items: { is_closed: boolean }[] }>(`/security${new URL(finding).pathname}/tickets`))
      .items;
  await expect.poll(tickets).toHaveLength(1);

  await visit(page, shop);
  await follow(page, "Import");
  await chooseFile(page, sarif("Lint", ["tests/a.py"]));
  await page.getByRole("checkbox", { name: "Close what is missing" }).check();
  await press(page, "Import");
  await expect(page.getByText("Fixed: 1.")).toBeVisible();
  await expect.poll(tickets).toMatchObject([{ is_closed: true }]);
  await visit(page, finding);
  await expect(card(page, "Tickets")).toContainText("Closed");
  expect(issue.state).toBe("closed");

  await navigation(page, "Reports").click();
  await card(page, "For management").getByLabel("Format").selectOption("HTML");
  const download = page.waitForEvent("download");
  await press(page, "Download the report");
  const report = await readFile(await (await download).path(), "utf8");
  for (const words of ["Shop", "Blog", "3 new, 0 reopened and 1 fixed", "Never scanned."])
    expect(report).toContain(words);
  await github.close();
});

test("the same month through GraphQL, with three applications and two teams", async ({
  parapet,
  api,
  notes,
}) => {
  const { issue, github } = await startTracker();
  const targets = { Shop: parapet.shop, Blog: parapet.twin, Notes: notes.url };
  const create = "mutation($input: CreateApplicationInput!) { createApplication(input: $input) { id } }";
  for (const [name, url] of Object.entries(targets))
    await api.graphql(create, { input: { name, targets: [url] } });
  const team = async (email: string, applications: string[]) => {
    const member = await api.addMember({ email, password: "a staple of their own" }, "ANALYST");
    const { me } = await member.graphql<{ me: { id: string } }>("{ me { id } }");
    const limit =
      "mutation($id: ID!, $applications: [String!]) { setMemberApplications(id: $id, applications: $applications) { id } }";
    await api.graphql(limit, { id: me.id, applications });
    return member;
  };
  const [sales, content] = [
    await team("sales@example.com", ["Shop"]),
    await team("content@example.com", ["Blog", "Notes"]),
  ];
  const actions = [{ type: "GITHUB", url: github.url, repository: "acme/shop", token: "t" }];
  await sales.graphql("mutation($input: CreateTriggerInput!) { createTrigger(input: $input) { id } }", {
    input: {
      name: "Tickets",
      application: "Shop",
      event: "FINDING_NEW",
      condition: "finding.url == 'db.py:7'",
      actions,
    },
  });

  const mutation = `mutation($file: String!, $application: String) {
    importFindings(file: $file, application: $application, closeMissing: true) { added merged fixed } }`;
  const send = async (member: Api, application: string, tool: string, files: string[]) => {
    const file = JSON.stringify(sarif(tool, files));
    return (await member.graphql<{ importFindings: object }>(mutation, { file, application })).importFindings;
  };
  for (const [name, url] of Object.entries(targets)) {
    const member = name === "Shop" ? sales : content;
    await member.scan(url, "QUICK");
    expect(await send(member, name, "Lint", ["db.py"])).toEqual({ added: 1, merged: 0, fixed: 0 });
    expect(await send(member, name, "Audit", ["db.py", "api.py"])).toEqual({ added: 1, merged: 1, fixed: 0 });
  }
  const search = '{ findings(filter: {search: "db.py"}) { totalCount nodes { id } } }';
  const { findings } = await sales.graphql<{ findings: { totalCount: number; nodes: { id: string }[] } }>(
    search,
  );
  expect(findings.totalCount).toBe(1);
  expect(await content.graphql(search)).toMatchObject({ findings: { totalCount: 2 } });

  const tickets = () =>
    sales.graphql("query($id: ID!) { findingTickets(id: $id) { isClosed } }", findings.nodes[0]);
  await expect.poll(tickets).toEqual({ findingTickets: [{ isClosed: false }] });
  expect(await send(sales, "Shop", "Lint", [])).toMatchObject({ fixed: 0 });
  expect(await send(sales, "Shop", "Audit", ["api.py"])).toMatchObject({ fixed: 1 });
  await expect.poll(tickets).toEqual({ findingTickets: [{ isClosed: true }] });
  expect(issue.state).toBe("closed");

  const { portfolioFile } = await api.graphql<{ portfolioFile: { base64: string } }>(
    "{ portfolioFile(format: HTML) { base64 } }",
  );
  const report = Buffer.from(portfolioFile.base64, "base64").toString();
  for (const words of [...Object.keys(targets), "and 1 fixed"]) expect(report).toContain(words);
});

test("a member who is limited to one application sees only that one", async ({ page, api, parapet }) => {
  for (const [name, target] of [
    ["Shop", parapet.shop],
    ["Blog", parapet.twin],
  ] as const) {
    await api.rest("/security/applications", { name, targets: [target] });
    await api.scan(target);
  }
  await visit(page, "/settings/members");
  await field(page, "E-mail").fill("dev@example.com");
  await page.getByRole("checkbox", { name: "Blog" }).check();
  await press(page, "Create invitation");
  const token = await page.getByRole("figure", { name: "Invitation link" }).locator("code").innerText();
  await expect(
    await page.request.post("/api/v1/auth/invitations/accept", {
      data: { token, password: "a password of their own" },
    }),
  ).toBeOK();

  for (const address of ["/", "/applications", "/findings", "/scans", "/targets", "/reports"]) {
    await visit(page, address);
    await expect(page.getByRole("main")).toContainText(
      address === "/applications" ? "Blog" : new URL(parapet.twin).host,
    );
    await expect(page.getByRole("main")).not.toContainText(new RegExp(`Shop|${new URL(parapet.shop).host}`));
  }
});

test("an entered finding is edited and deleted", async ({ page, api }) => {
  const { id } = await api.rest("/security/findings", {
    title: "Typo",
    severity: "low",
    description: "One\nTwo",
  });
  await visit(page, `/findings/${id}`);
  await follow(page, "Edit");
  await field(page, "Title").fill("Vouchers can be used twice");
  await press(page, "Save finding");
  await expect(card(page, "History").getByRole("listitem").first()).toContainText(/edited its title \d/);
  await press(page, "Delete");
  await press(page, "Delete finding");
  await expect(title(page)).toHaveText("Findings");
  await expect(findingRows(page)).toHaveCount(0);
});
